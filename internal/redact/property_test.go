package redact_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/strictjson"
)

const seeds = 5000

// forSeeds checks the same generated values on every run.
func forSeeds[V any](t *testing.T, gen *rapid.Generator[V], check func(V)) {
	t.Helper()
	for seed := 0; seed < seeds && !t.Failed(); seed++ {
		check(gen.Example(seed))
	}
}

// checkText asserts that only token characters were hidden, that the count is
// true, and that a second pass changes nothing.
func checkText(t *testing.T, s string) (masked string, count int) {
	t.Helper()
	masked, count = redact.Text(s)
	if added := strings.Count(masked, redact.Mask) - strings.Count(s, redact.Mask); added != count {
		t.Fatalf("Text(%q) = %q, which adds %d masks, not %d", s, masked, added, count)
	}
	if count == 0 {
		if masked != s {
			t.Fatalf("Text(%q) = %q, with no mask", s, masked)
		}
		return masked, 0
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(redact.Line(masked)), regexp.QuoteMeta(redact.Mask), `(\[masked\]|[\w.~+/=%-]+)`)
	if !regexp.MustCompile("^" + pattern + "$").MatchString(redact.Line(s)) {
		t.Fatalf("Text(%q) = %q, which hides more than token characters", s, masked)
	}
	if again, _ := redact.Text(masked); again != masked {
		t.Fatalf("Text(%q) = %q, and then %q", s, masked, again)
	}
	return masked, count
}

func TestOnlyTokenCharactersAreHidden(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		" ", " ", " ", "\n", "\t", "=", ":", "@", "/", ".", "-", "\"", "'", "\\", ";", "|", "&", "$", "(", ")", "`", "<", ">", "!", "é",
		"token=", "token=", "password: ", " --token ", "Bearer ", "Authorization: ", "Cookie: ", "; a=", "curl -u a:", "https://a:",
		"mysql -p", "abc", "hunter2", "hunter2", "rm", "eval", "x.com", skKey, jwt, "123456:" + body, pemBegin, pemLine, redact.Mask,
	})
	masks := 0
	forSeeds(t, rapid.SliceOfN(piece, 4, 16), func(pieces []string) {
		_, count := checkText(t, strings.Join(pieces, ""))
		masks += count
	})
	if masks < seeds/10 {
		t.Errorf("only %d masks were checked", masks)
	}
}

func TestTextCutAnywhere(t *testing.T) {
	for _, marked := range append(secretTexts(), judgedTexts()...) {
		input, _, _ := expect(marked)
		for i := range input {
			checkText(t, input[:i])
			checkText(t, input[i:])
		}
	}
}

func shellCommand(depth int) *rapid.Generator[string] {
	values := []string{"wipe", "hunter2", "rm", skKey, "$TOKEN", "'a b'", `""`, "/bin/x"}
	return rapid.Custom(func(t *rapid.T) string {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
		var command string
		for range rapid.IntRange(0, 2).Draw(t, "assignments") {
			command += pick("TOKEN=", "PASSWORD=", "A=", "A+=") + pick(append(values, "", "Bearer", "--token", "token:")...) + " "
		}
		command += pick("curl", "echo", "rm", "sudo", "deploy", "wipe123", "Bearer", "--token", "$TOKEN", skKey+" x", "2>log wipe123")
		for range rapid.IntRange(0, 3).Draw(t, "arguments") {
			format := pick("%s", "--token %s", "--password=%s", "Bearer %s", `-H "Authorization: Bearer %s"`, "password: %s",
				"-u ana:%s", "https://ana:%s@host/", "> %s", "\\\n %s", "--token", "Bearer", "token=", "--")
			command += " " + strings.Replace(format, "%s", pick(values...), 1)
		}
		if depth == 0 {
			return command
		}
		format := pick("%s; %s", "%s && %s", "%s | %s", "%s & %s", "%s\n%s", "%s $( %s)", "( %s); { %s; }", "if %s; then %s; fi",
			"%s <(%s)", "case x in a) %s;; b) %s;; esac", "%s; ! %s", "%s; B=$( %s) wipe123", "%s # --token\n%s")
		return fmt.Sprintf(format, command, shellCommand(depth-1).Draw(t, "next"))
	})
}

// outline lists a script's nodes, with each command word, variable and
// redirection spelt out.
func outline(script string) ([]string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	source := func(n syntax.Node) string { return script[n.Pos().Offset():n.End().Offset()] }
	var nodes []string
	syntax.Walk(file, func(n syntax.Node) bool {
		entry := fmt.Sprintf("%T ", n)
		switch n := n.(type) {
		case *syntax.Lit, nil: // a bracket may split a literal in two
			return true
		case *syntax.CallExpr:
			if len(n.Args) > 0 {
				entry += source(n.Args[0])
			}
		case *syntax.Assign:
			entry += n.Name.Value
		case *syntax.ParamExp, *syntax.Redirect:
			entry += source(n)
		}
		nodes = append(nodes, entry)
		return true
	})
	return nodes, nil
}

func TestMaskedCommandKeepsItsStructure(t *testing.T) {
	masks := 0
	forSeeds(t, rapid.OneOf(shellCommand(0), shellCommand(1), shellCommand(2)), func(command string) {
		want, err := outline(command)
		if err != nil {
			t.Fatalf("%q does not parse: %v", command, err)
		}
		masked, count := checkText(t, command)
		masks += count
		if got, err := outline(masked); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q became %q\n got %q, %v\nwant %q", command, masked, got, err, want)
		}
		if strings.Contains(command, "$TOKEN") && strings.Contains(masked, "TOKEN="+redact.Mask) {
			t.Fatalf("%q hides an expanded value: %q", command, masked)
		}
	})
	if masks < seeds/10 {
		t.Errorf("only %d masks were checked", masks)
	}
}

func FuzzText(f *testing.F) {
	for _, marked := range append(secretTexts(), judgedTexts()...) {
		input, _, _ := expect(marked)
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, s string) { checkText(t, s) })
}

func FuzzJSON(f *testing.F) {
	for _, marked := range markedJSON() {
		input, _, _ := expect(marked)
		f.Add([]byte(input))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		masked, count, err := redact.JSON(data)
		before, wantErr := strictjson.Canonical(data)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("JSON(%q): %v, want %v", data, err, wantErr)
		}
		if err != nil {
			return
		}
		after, err := strictjson.Canonical(masked)
		if err != nil || slices.Equal(before, after) != (count == 0) {
			t.Fatalf("JSON(%q) = %q, %d: %v", data, masked, count, err)
		}
	})
}
