package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

func TestPlainWordsStayPlain(t *testing.T) {
	check.Equal(t, commandLine([]string{"git", "push", "--force-with-lease=main", "done", "a b", ""}),
		"git push --force-with-lease=main done 'a b' ''")
	check.Equal(t, commandLine([]string{"A=b", "c"}), "'A=b' c")
}

func TestACommandLineReadsBackAsItsArguments(t *testing.T) {
	odd := []string{"if", "A=b", "", "it's", `"`, `\`, "$HOME", "`id`", "$(id)", "*", "~", "{a,b}", "#", "!", "a;b", ">", "a\nb", "\x1b[2J", "\xff1", "é"}
	for _, first := range odd {
		argv := append([]string{first}, odd...)
		file, err := syntax.NewParser().Parse(strings.NewReader(commandLine(argv)), "")
		if err != nil || len(file.Stmts) != 1 {
			t.Fatalf("%s: %v", commandLine(argv), err)
		}
		if got, err := expand.Fields(nil, file.Stmts[0].Cmd.(*syntax.CallExpr).Args...); !slices.Equal(got, argv) {
			t.Errorf("%s\nreads back as %q, %v", commandLine(argv), got, err)
		}
	}
}

func TestTerminalJSONKeepsTheValue(t *testing.T) {
	var all strings.Builder
	for c := range rune(unicode.MaxRune + 1) {
		if c < 0x3000 || unicode.Is(unicode.Cf, c) || c%101 == 0 {
			all.WriteRune(c)
		}
	}
	text, err := terminalJSON(all.String())
	var back string
	if err != nil || json.Unmarshal([]byte(text), &back) != nil || back != all.String() {
		t.Fatalf("the value changed: %v", err)
	}
	if i := strings.IndexFunc(strings.TrimSpace(text), func(c rune) bool { return unicode.In(c, unicode.Cc, unicode.Cf) }); i >= 0 {
		t.Errorf("%+.1q is not escaped", text[i:])
	}
	text, _ = terminalJSON(json.RawMessage("[12345678901234567890,\"<é\u009b\U000E0041\"]"))
	check.Equal(t, strings.Join(strings.Fields(text), ""), `[12345678901234567890,"<é\u009b\udb40\udc41"]`)
}

func TestComplete(t *testing.T) {
	requests := []api.Request{{ID: "abcd1111"}, {ID: "abcd2222"}}
	for typed, want := range map[string]string{"ABCD1": "abcd1111", "abcd": "abcd1111 or abcd2222", "a": "too short", "zzzz": "no pending"} {
		got, err := complete(typed, requests)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || (err == nil) != (typed == "ABCD1") {
			t.Errorf("%q gave %q, want %q", typed, got, want)
		}
	}
}

func TestGoRun(t *testing.T) {
	for path, want := range map[string]bool{
		"/tmp/go-build123/b001/exe/assent":                    true,
		"/cache/ab/" + strings.Repeat("ab", 32) + "-d/assent": true,
		"/home/ana/go-build/assent":                           false,
	} {
		if builtByGoRun(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
	dir := t.TempDir()
	t.Chdir(dir)
	build := &debug.BuildInfo{Path: "example.com/assent/cmd/assent", Main: debug.Module{Path: "example.com/assent"}}
	check.Equal(t, goRun(build), "go -C "+quotePath(dir)+" run example.com/assent/cmd/assent")
	if err := os.MkdirAll(filepath.Join("cmd", "assent"), 0o700); err != nil {
		t.Fatal(err)
	}
	check.Equal(t, goRun(build), "go -C "+quotePath(dir)+" run ./cmd/assent")
	build.Main.Version, build.Main.Sum = "v1.2.3", "h1:sum"
	check.Equal(t, goRun(build), "go run example.com/assent/cmd/assent@v1.2.3")
}

func TestEveryCommandHasAnExampleAndIsInTheDocs(t *testing.T) {
	docs, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	for commands := new(app).root(nil).Commands(); len(commands) > 0; commands = commands[1:] {
		cmd := commands[0]
		if cmd.Hidden { // Assent runs it, and no person does
			continue
		}
		commands = append(commands, cmd.Commands()...)
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a description or an example", cmd.CommandPath())
		}
		if !strings.Contains(string(docs), "`"+strings.TrimPrefix(cmd.CommandPath(), "assent ")) {
			t.Errorf("docs/cli.md leaves out %s", cmd.CommandPath())
		}
	}
}

func TestAnApproverIsToldWhenTheCallWillNotRun(t *testing.T) {
	for _, kind := range []api.Kind{api.KindParked, api.KindStaged} {
		r := api.Request{ID: "one", Kind: kind, Status: api.StatusApproved, Outcome: api.OutcomeNotRun, Reason: api.ReasonRulesChanged}
		_, ending, _ := strings.Cut(decided(r), " · ")
		check.Equal(t, ending, "not run: the rules have changed, and now need another approval")
	}
}
