package redact_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/strictjson"
)

const seeds = 3000

// forSeeds checks the same generated values on every run.
func forSeeds[V any](t *testing.T, gen *rapid.Generator[V], check func(V)) {
	t.Helper()
	for seed := 0; seed < seeds && !t.Failed(); seed++ {
		check(gen.Example(seed))
	}
}

// checkCovering asserts that masked is s with some pieces of its lines replaced by masks.
func checkCovering(t *testing.T, s, masked string, count int) {
	t.Helper()
	added := strings.Count(masked, "[masked") - strings.Count(s, "[masked")
	if added < count || (count == 0) != (masked == s) || utf8.ValidString(s) && !utf8.ValidString(masked) {
		t.Fatalf("%q became %q, with a count of %d", s, masked, count)
	}
	if strings.Count(masked, "\n") != strings.Count(s, "\n") {
		t.Fatalf("%q became %q, which hides a line break", s, masked)
	}
	kept := anyMask.Split(masked, -1)
	rest, isKept := strings.CutPrefix(s, kept[0])
	for _, piece := range kept[1:] {
		if isKept {
			_, rest, isKept = strings.Cut(rest, piece)
		}
	}
	if !isKept || !strings.HasSuffix(s, kept[len(kept)-1]) {
		t.Fatalf("%q became %q, which changes more than what it masks", s, masked)
	}
}

// outline lists a script's nodes, with each program, variable and redirection's file spelt out.
func outline(script string) ([]string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	literal := func(w *syntax.Word) string {
		var text strings.Builder
		for _, part := range w.Parts {
			switch part := part.(type) {
			case *syntax.Lit:
				text.WriteString(part.Value)
			case *syntax.SglQuoted:
				text.WriteString(part.Value)
			case *syntax.DblQuoted:
				text.WriteString((&syntax.Word{Parts: part.Parts}).Lit())
			}
		}
		return text.String()
	}
	var nodes []string
	syntax.Walk(file, func(n syntax.Node) bool {
		entry := fmt.Sprintf("%T ", n)
		switch n := n.(type) {
		case *syntax.Lit, nil: // a bracket may split a literal in two
			return true
		case *syntax.CallExpr:
			if len(n.Args) > 0 {
				entry += literal(n.Args[0])
			}
		case *syntax.Assign:
			if n.Name != nil {
				entry += n.Name.Value
			}
		case *syntax.ParamExp:
			if n.Short && strings.ContainsAny(n.Param.Value, "0123456789") { // may be the rest of a password
				return false
			}
		case *syntax.Redirect:
			if n.Op != syntax.WordHdoc {
				entry += literal(n.Word)
			}
		}
		nodes = append(nodes, entry)
		return true
	})
	return nodes, nil
}

// checkCommand asserts that a masked command has the same programs, files and structure.
func checkCommand(t *testing.T, command string) (count int) {
	t.Helper()
	masked, count := maskCommand(t, command)
	checkCovering(t, command, masked, count)
	want, err := outline(command)
	if err != nil || count == 0 || strings.ContainsAny(command, "\r\x00") || anyMask.MatchString(command) { // shells read the first two otherwise
		return count
	}
	got, err := outline(anyMask.ReplaceAllString(masked, "%"))
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("%q became %q\n got %q, %v\nwant %q", command, masked, got, err, want)
	}
	return count
}

func checkEveryReading(t *testing.T, s string) (count int) {
	t.Helper()
	masked, count := redact.Text(s)
	checkCovering(t, s, masked, count)
	if !utf8.ValidString(s) {
		return count
	}
	for _, path := range []string{".env", ".envrc", ".netrc", ".pgpass", "a.key", "a.py", "a.yml"} {
		masked, count := maskFile(t, path, s)
		checkCovering(t, s, masked, count)
	}
	return checkCommand(t, s)
}

func TestMasksChangeNothingElse(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		" ", " ", " ", "\n", "\t", "=", ":", "@", "/", ".", "-", "\"", "'", "\\", ";", "|", "&", "$", "(", ")", "`", "<", ">", "!", "é", "#", "{", ",",
		"password=", "password=", "password: ", " --password ", "Bearer ", "Authorization: ", "Cookie: ", "; a=", "curl -u a:", "https://a:", "@tcp(",
		"mysql -p", "abc", "hunter2", "hunter2", "rm", "eval", "x.com", skKey, jwt, "123456:" + body, pemBegin, pemLine, redact.Mask, "echo ", " >.env",
	})
	masks := 0
	forSeeds(t, rapid.SliceOfN(piece, 4, 16), func(pieces []string) { masks += checkEveryReading(t, strings.Join(pieces, "")) })
	if masks < seeds/20 {
		t.Errorf("only %d masks were checked", masks)
	}
}

func TestCommandsCutAnywhere(t *testing.T) {
	for _, marked := range markedCommands() {
		input, _ := expect(marked)
		for i := range input {
			checkCommand(t, input[:i])
		}
	}
}

func shellCommand(depth int) *rapid.Generator[string] {
	values := []string{"wipe", "hunter2", "rm", skKey, "$TOKEN", "'a b'", `""`, "/bin/x", `'a;B'"$x"c`, `a\&B`}
	return rapid.Custom(func(t *rapid.T) string {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
		var command string
		for range rapid.IntRange(0, 2).Draw(t, "assignments") {
			command += pick("TOKEN=", "PASSWORD=", "A=", "A+=") + pick(append(values, "", "Bearer", "--token", "token:")...) + " "
		}
		command += pick("curl", "echo", "rm", "sudo", "mysql", "redis-cli", "sh -c", "wipe123", "Bearer", "--token", "$TOKEN", skKey+" x", "2>log wipe123")
		for range rapid.IntRange(0, 3).Draw(t, "arguments") {
			format := pick("%s", "--token %s", "--password=%s", "Bearer %s", `-H "Authorization: Bearer "%s`, "password: %s", "-p%s", "-a %s",
				"-u ana:%s", "https://ana:%s@host/", "> %s", "A=%s >> .env", "<<< %s", "\\\n %s", "--password", "Bearer", "token=", "--")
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

func TestMaskedCommandKeepsItsStructure(t *testing.T) {
	masks := 0
	forSeeds(t, rapid.OneOf(shellCommand(0), shellCommand(1), shellCommand(2)), func(command string) {
		if _, err := outline(command); err != nil {
			t.Fatalf("%q does not parse: %v", command, err)
		}
		masks += checkCommand(t, command)
	})
	if masks < seeds/10 {
		t.Errorf("only %d masks were checked", masks)
	}
}

// TestAMaskNeverHidesAProgramAHostOrAPath tries every way to put a value in a variable with every
// way to pass it on and to use it.
func TestAMaskNeverHidesAProgramAHostOrAPath(t *testing.T) {
	stores := []string{
		"PASSWORD=%s; ", "export PASSWORD='%s'\n", `PASSWORD=$(echo %s); `, "echo PASSWORD=%s > .env; . .env; ", "cat > .env <<E\nPASSWORD=%s\nE\n",
		"f() { PASSWORD=%s; }; f; ", `: ${PASSWORD:=%s}; `, `declare "PASSWORD=%s"; `,
	}
	copies := []string{"V=$PASSWORD; ", `A="$PASSWORD"; V=${A}; `, `V=$(echo $PASSWORD); `, `read V <<< $PASSWORD; `, `for V in $PASSWORD; do :; done; `,
		`V=${B:-$PASSWORD}; `, `printf -v V %s $PASSWORD; `, `V=($PASSWORD); `}
	uses := []string{
		"$V data", `"$V"`, "sudo -u root $V", "env A=1 $V", "timeout 5 $V", `sh -c "$V data"`, `sh -c '$V data'`, `eval $V`, "echo $V | sh", "sh <<< $V", "$(echo $V)",
		"ssh box $V", "x; if $V; then :; fi", "source $V", "bash $V", "python $V", "curl $V", "curl https://$V/a", "x ana@$V", "x $V.evil.test", "ssh $V", "nc $V 80",
		"rm -rf $V", `cat "$V"`, "x > $V", "x < $V", "x /srv/$V", "x $V/a", "cd $V", "echo $V | xargs rm", "x $(rm $V)",
	}
	for _, store := range stores {
		unused, _ := maskCommand(t, fmt.Sprintf(store, sampleKey))
		if strings.Contains(unused, sampleKey) {
			t.Errorf("%q is not masked even when nothing uses it", unused)
		}
		for _, copied := range copies {
			for _, use := range uses {
				command := fmt.Sprintf(store, sampleKey) + copied + use
				if masked, _ := maskCommand(t, command); masked != command {
					t.Errorf("%q is shown as %q", command, masked)
				}
			}
		}
	}
}

// TestAFileOfSecretsKeepsItsCommands puts commands among settings, in files that a shell may read.
func TestAFileOfSecretsKeepsItsCommands(t *testing.T) {
	line := rapid.SampledFrom([]string{
		"A=" + sampleKey, "export PASSWORD='a b'", "# A=" + sampleKey, "", "wipe data", "wipe", "PASSWORD=x1y2z3 wipe data", "PASSWORD=x1y2z3;wipe",
		"PASSWORD=x1y2z3|wipe", "PASSWORD=$(wipe)", "PASSWORD=\"`wipe`\"", "PASSWORD= wipe", "PASSWORD='a' wipe", "PASSWORD=<(wipe)", "./wipe2", "x --password $(wipe)",
		"B=wipe\n$B", "PASSWORD=x1y2z3>wipe", "password: x; wipe", `A="` + "\n" + `PASSWORD="x wipe data"a"`,
	})
	masks := 0
	forSeeds(t, rapid.SliceOfN(line, 1, 5), func(lines []string) {
		content := strings.Join(lines, "\n")
		for _, path := range []string{".env", ".envrc", ".ssh/rc"} {
			masked, count := maskFile(t, path, content)
			masks += count
			if strings.Count(masked, "wipe") != strings.Count(content, "wipe") {
				t.Errorf("in %s, %q is shown as %q", path, content, masked)
			}
		}
	})
	if masks < seeds {
		t.Errorf("only %d masks were checked", masks)
	}
}

// TestRandomSecretsAreMasked puts other keys and passwords in the place of those in the tables. A
// short password may read as a word by chance, so a few may be missed where a name proves little.
func TestRandomSecretsAreMasked(t *testing.T) {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	random := rand.New(rand.NewPCG(1, 2))
	placeholder := regexp.MustCompile("«(KEY|PW)»")
	for _, kind := range []struct {
		alphabet     string
		length       int
		missesPer100 int
	}{{alphanumeric, 24, 0}, {"0123456789abcdef", 32, 0}, {alphanumeric[:26] + "0123456789", 20, 0}, {alphanumeric, 12, 2}} {
		tries, misses := 0, 0
		for _, marked := range slices.Repeat(markedCommands(), 10) {
			value := make([]byte, kind.length)
			for i := range value {
				value[i] = kind.alphabet[random.IntN(len(kind.alphabet))]
			}
			if !placeholder.MatchString(marked) || kind.length < 16 && strings.Contains(marked, "«KEY»") {
				continue
			}
			input, _ := expect(placeholder.ReplaceAllString(marked, string(value)))
			masked, _ := maskCommand(t, input)
			tries++
			if strings.Contains(masked, string(value)) {
				misses++
				t.Log(masked)
			}
		}
		if tries == 0 || misses*100 > tries*kind.missesPer100 {
			t.Errorf("%d of %d values of %d characters were shown", misses, tries, kind.length)
		}
	}
}

// FuzzText reads its input as words, as a command, and as each kind of file.
func FuzzText(f *testing.F) {
	samples := slices.Concat(markedTexts(), markedCommands())
	for _, path := range []string{"/shop/.env", ".netrc", "secrets.yaml", "credentials.json", "compose.yml"} {
		samples = append(samples, markedFiles()[path]...)
	}
	for _, marked := range samples {
		input, _ := expect(marked)
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, s string) { checkEveryReading(t, s) })
}

func FuzzJSON(f *testing.F) {
	for _, marked := range markedJSON() {
		input, _ := expect(marked)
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
