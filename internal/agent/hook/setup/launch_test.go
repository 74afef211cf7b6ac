//go:build linux

package setup_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/internal/agent/hook/setup"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/test/check"
)

func TestTheOriginalOfAnEditedCommandIsNotLaunched(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	t.Chdir(project)
	t.Setenv("CLAUDE_CODE_SESSION_ID", "s1")
	check.NoError(t, launcher.TicketsIn(home).Put(launcher.ClaudeKey("s1", project, "touch marker"), launcher.Ticket{Barred: true}))
	claude, _ := hook.Named("claude")
	err := setup.Launch(claude, config.Home(home), "", "eval 'touch marker' && pwd -P >| "+filepath.Join(project, "cwd"))
	if made := check.Must(filepath.Glob("*")); err == nil || !strings.Contains(err.Error(), "a person edited it") || len(made) > 0 {
		t.Errorf("got %v, and the files %q", err, made)
	}
}
