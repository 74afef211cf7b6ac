//go:build unix

package settings_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/internal/agent/hook/settings"
	"github.com/assent/assent/test/check"
)

func sandboxed() settings.Command {
	c := usual()
	c.Launch = []string{"--home", "/h"}
	return c
}

func wantOnlySettings(t *testing.T, f settings.File) {
	t.Helper()
	if files := check.Must(os.ReadDir(filepath.Dir(f.Path))); len(files) != 1 {
		t.Errorf("beside the settings are %v", files)
	}
}

func TestUninstallUndoesAllThatTheSandboxAdded(t *testing.T) {
	for _, agent := range []string{"claude", "codex", "gemini"} {
		for _, text := range []string{"{}\n", "{\r\n\t\"env\": {\r\n\t\t\"A\": \"é\"\r\n\t},\r\n\t\"sandbox\": {\"enabled\": false}\r\n}", `{"env":{"A":"1"}}`} {
			f := fileWith(t, agent, text)
			check.Must(f.Install(sandboxed()))
			if status := check.Must(f.Inspect()); status.Launcher != f.Launcher() || status.LauncherFault != "" {
				t.Errorf("%s: installed as %+v", agent, status)
			}
			if check.Must(f.Install(sandboxed())) {
				t.Errorf("%s: a second install changed something", agent)
			}
			check.Must(f.Uninstall())
			if textOf(f) != text {
				t.Errorf("%s: got %q, want %q", agent, textOf(f), text)
			}
			wantOnlySettings(t, f)
		}
	}
}

func TestInstallingWithoutTheSandboxTakesItOut(t *testing.T) {
	f, plain := fileWith(t, "claude", "{}"), fileWith(t, "claude", "{}")
	check.Must(f.Install(sandboxed()))
	check.Must(f.Install(usual()))
	check.Must(plain.Install(usual()))
	if textOf(f) != textOf(plain) {
		t.Errorf("got %s, want %s", textOf(f), textOf(plain))
	}
	wantOnlySettings(t, f)
}

func TestTheUsersOwnPrefixOrSandboxIsLeftAlone(t *testing.T) {
	for _, text := range []string{`{"env":{"CLAUDE_CODE_SHELL_PREFIX":"/bin/log"}}`, `{"sandbox":{"enabled":true}}`} {
		f := fileWith(t, "claude", text)
		if _, err := f.Install(sandboxed()); err == nil || !strings.Contains(err.Error(), "--no-sandbox") || textOf(f) != text {
			t.Errorf("got %v and %s", err, textOf(f))
		}
		wantOnlySettings(t, f)
		check.Must(f.Install(usual()))
		check.Must(f.Uninstall())
		if textOf(f) != text {
			t.Errorf("got %s, want %s", textOf(f), text)
		}
	}
}

func TestAMissingPieceOfTheSandboxIsNamed(t *testing.T) {
	for agent, piece := range map[string]func(string) string{"gemini": filepath.Clean, "codex": launcher.CodexRuleFile} {
		f := fileWith(t, agent, "{}")
		check.Must(f.Install(sandboxed()))
		check.NoError(t, os.Remove(piece(f.Launcher())))
		if fault := check.Must(f.Inspect()).LauncherFault; !strings.Contains(fault, piece(f.Launcher())) {
			t.Errorf("%s: the fault is %q", agent, fault)
		}
	}
}
