package console

import (
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/test/check"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func TestPlainWordsStayPlain(t *testing.T) {
	check.Equal(t, CommandLine([]string{"git", "push", "--force-with-lease=main", "done", "a b", ""}),
		"git push --force-with-lease=main done 'a b' ''")
	check.Equal(t, CommandLine([]string{"A=b", "c"}), "'A=b' c")
}

func TestACommandLineReadsBackAsItsArguments(t *testing.T) {
	odd := []string{"if", "A=b", "", "it's", `"`, `\`, "$HOME", "`id`", "$(id)", "*", "~", "{a,b}", "#", "!", "a;b", ">", "a\nb", "\x1b[2J", "\xff1", "é"}
	for _, first := range odd {
		argv := append([]string{first}, odd...)
		file, err := syntax.NewParser().Parse(strings.NewReader(CommandLine(argv)), "")
		if err != nil || len(file.Stmts) != 1 {
			t.Fatalf("%s: %v", CommandLine(argv), err)
		}
		if got, err := expand.Fields(nil, file.Stmts[0].Cmd.(*syntax.CallExpr).Args...); !slices.Equal(got, argv) {
			t.Errorf("%s\nreads back as %q, %v", CommandLine(argv), got, err)
		}
	}
}
