//go:build unix

package launcher_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/test/check"
)

// echoingLauncher is an agent's real launcher, with a program that prints what it is given.
func echoingLauncher(t *testing.T, agent string) string {
	path := filepath.Join(t.TempDir(), "Ana's $HOME", launcher.FileName)
	check.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
	check.NoError(t, os.WriteFile(path, []byte(launcher.Script(agent, []string{"printf", "%.0s%s"})), 0o700))
	return path
}

func TestARewrittenCommandStaysText(t *testing.T) {
	path := echoingLauncher(t, "gemini")
	pieces := []string{
		"'", `"`, `\`, "\n", "\r\n", " ", ";", "(", ")", "$(echo out)", "`echo out`", "echo out", "’", "#", "!", "<<E", "E", "done", "a=b", "&", "*", "\t",
	}
	random := rand.New(rand.NewPCG(1, 2))
	commands := []string{"", "echo a\n)\necho out\n(true", `"done" x; "a=b" c`, launcher.Wrap(path, "echo out", true).String()}
	for range 60 {
		var command strings.Builder
		for range 1 + random.IntN(8) {
			command.WriteString(pieces[random.IntN(len(pieces))])
		}
		commands = append(commands, command.String())
	}
	for _, command := range commands {
		wrapped := launcher.Wrap(path, command, true)
		// Gemini puts a command in parentheses, with more after them.
		output, err := exec.CommandContext(t.Context(), "bash", "-c", "(\n"+wrapped.String()+"\n)\nexit $?").CombinedOutput()
		if err != nil || string(output) != wrapped.Argument() {
			t.Errorf("for %q the launcher got %q (%v)", command, output, err)
		}
		if back, isWrapped := launcher.Unwrap(path, wrapped.String()); !isWrapped || back != wrapped {
			t.Errorf("%q was read back as %+v", command, back)
		}
	}
}

func TestNoPartRunsWhenTheLauncherIsGone(t *testing.T) {
	wrapped := launcher.Wrap(filepath.Join(t.TempDir(), launcher.FileName), "echo ran", true)
	output, err := exec.CommandContext(t.Context(), "bash", "-O", "execfail", "-c", wrapped.String()).Output()
	if err == nil || len(output) > 0 {
		t.Errorf("got %q and %v", output, err)
	}
}

func TestWhatOnlyResemblesARewrittenCommandIsNotUnwrapped(t *testing.T) {
	const path = "/a/" + launcher.FileName
	genuine := launcher.Wrap(path, "ls", false).String()
	for _, text := range []string{genuine + " >/etc/x", genuine + " & id", genuine + "; exit 126; id", strings.Replace(genuine, "/a/", "/b/", 1), "exec ls"} {
		if _, isWrapped := launcher.Unwrap(path, text); isWrapped {
			t.Errorf("%q was unwrapped", text)
		}
	}
}

func TestClaudesLauncherLetsOnlyHelpersPast(t *testing.T) {
	path := echoingLauncher(t, "claude")
	const report = " && pwd -P >| /dev/null"
	for _, c := range []struct {
		env      []string
		script   string
		isHelper bool
	}{
		{[]string{"CLAUDE_PROJECT_DIR=/p", "AI_AGENT=claude_harness"}, "printf ran", true},
		{[]string{"CLAUDE_PROJECT_DIR=/p"}, "printf ran", true},
		{[]string{"AI_AGENT=claude_harness"}, "printf ran", false},
		{[]string{"CLAUDE_PROJECT_DIR=/p", "AI_AGENT=claude_agent"}, "printf ran", false},
		{[]string{"CLAUDE_PROJECT_DIR=/p", "AI_AGENT=claude_harness"}, "printf ran" + report, false},
	} {
		cmd := exec.CommandContext(t.Context(), path, c.script)
		cmd.Env = append([]string{"PATH=/usr/bin:/bin"}, c.env...)
		output, err := cmd.Output()
		check.NoError(t, err)
		if ran := string(output) == "ran"; ran != c.isHelper {
			t.Errorf("with %q, %q gave %q", c.env, c.script, output)
		}
	}
}

func TestClaudesScriptIsTakenApartAtItsOwnEval(t *testing.T) {
	for work, command := range map[string]string{
		`source /s.sh || true && { 'eval' 'x' || :; } && eval 'echo '"'"'a'"'"' | cat' < /dev/null`: `echo 'a' | cat`,
		`true && eval ls`: "ls",
		`true && eval 'evil && eval '"'"'approved'"'"' && pwd -P >| /x'`: `evil && eval 'approved' && pwd -P >| /x`,
		`true && eval approved; evil`:                                    "",
	} {
		want := launcher.ClaudeScript{Command: command, Work: work, CwdFile: "/t m/cwd"}
		if got := launcher.ReadClaudeScript(work + " && pwd -P >| '/t m/cwd'"); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	const noReport = `eval 'x && pwd -P >| /home/user/.bashrc #'`
	if got := launcher.ReadClaudeScript(noReport); got != (launcher.ClaudeScript{Work: noReport}) {
		t.Errorf("a report inside the command was taken for Claude's: %+v", got)
	}
}

func TestATicketServesOnceAndNotForEver(t *testing.T) {
	home := t.TempDir()
	tickets, outside := launcher.TicketsIn(home), launcher.Ticket{Root: "/my shop", AgentPath: "/my shop/bin:/usr/bin", Outside: true}
	check.NoError(t, tickets.Put("a", outside))
	if _, found := tickets.Take("b"); found {
		t.Error("another key found the ticket")
	}
	if got, _ := tickets.Take("a"); got != outside {
		t.Errorf("got %+v", got)
	}
	if _, found := tickets.Take("a"); found {
		t.Error("the ticket served twice")
	}

	check.NoError(t, tickets.Put("a", outside))
	files, err := filepath.Glob(filepath.Join(home, "tickets", "*"))
	check.NoError(t, err)
	for _, file := range files {
		check.NoError(t, os.Chtimes(file, time.Time{}, time.Now().Add(-25*time.Hour)))
	}
	if _, found := tickets.Read("a"); found {
		t.Error("an old ticket served")
	}
	check.NoError(t, tickets.Put("b", outside))
	if left, _ := filepath.Glob(filepath.Join(home, "tickets", "*")); len(left) != len(files) {
		t.Errorf("the old ticket was not swept away: %q", left)
	}
}
