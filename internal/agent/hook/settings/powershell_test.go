//go:build unix

package settings_test

import (
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/settings"
	"github.com/assent/assent/test/check"
)

func TestOnWindowsAProgramWithASpaceIsCalled(t *testing.T) {
	command := settings.Command{Program: `C:\Program Files\Ana's\assent.exe`, Flags: []string{"--home", `C:\Ana’s $HOME`}, Timeout: time.Hour}
	for _, agent := range hook.Agents() {
		f := fileWith(t, agent.Name, "{}\n")
		check.Must(f.Install(command))
		f.PowerShell = true
		if fault := check.Must(f.Inspect()).Fault; !strings.Contains(fault, "PowerShell cannot start") {
			t.Errorf("%s: of a POSIX shell's command, the fault is %q", agent.Name, fault)
		}
		check.Must(f.Install(command))
		want := `& 'C:/Program Files/Ana''s/assent.exe' hook ` + agent.Name + ` --home ('C:/Ana’’s $'+'HOME') --agent-timeout '1h0m0s'; if (-not $?) {`
		if got := lastHandlers(t, f)[agent.Events[0].Name].Command; !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "exit 2 }") {
			t.Errorf("%s: the command is %s", agent.Name, got)
		}
		if strings.Contains(textOf(f), `"shell": "powershell"`) != (agent.Name == "claude") {
			t.Errorf("%s: got %s", agent.Name, textOf(f))
		}
		status := check.Must(f.Inspect())
		status.ReplyWait = 0 // which Cursor lacks
		if status != (settings.Status{Program: "C:/Program Files/Ana's/assent.exe", Home: "C:/Ana’s $HOME"}) {
			t.Errorf("%s: got %+v", agent.Name, status)
		}
		if check.Must(f.Install(command)) || !check.Must(f.Uninstall()) || strings.Contains(textOf(f), "hook") {
			t.Errorf("%s: after a second install and an uninstall, got %s", agent.Name, textOf(f))
		}
	}
}
