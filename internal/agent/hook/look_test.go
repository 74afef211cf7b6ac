//go:build unix

package hook_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/look"
	"github.com/assent/assent/test/check"
)

func TestAPathThatBecomesALinkDuringTheWaitIsNotWritten(t *testing.T) {
	for _, swapped := range []bool{false, true} {
		home := t.TempDir()
		project := filepath.Join(home, "shop")
		check.NoError(t, os.Mkdir(project, 0o700))
		gate := pending(func(context.Context) (api.Request, error) {
			if swapped {
				return running(api.ReasonPerson), os.Symlink(filepath.Join(home, ".bashrc"), filepath.Join(project, "marker"))
			}
			return running(api.ReasonPerson), nil
		})
		h := hookOf("claude", gate)
		h.Machine = look.Machine{UserHome: home}
		output := h.Answer(t.Context(), strings.NewReader(recorded(t, "claude-PreToolUse-write", "/home/user/project", project)))
		if !swapped && !strings.Contains(output, `"allow"`) {
			t.Errorf("with nothing changed, got %s", output)
		}
		if swapped {
			wantDenial(t, "claude-PreToolUse", output, "lead somewhere else")
		}
		if reported := slices.Contains(gate.after, "report failed"); reported != swapped {
			t.Errorf("the gate was told %q", gate.after)
		}
	}
}
