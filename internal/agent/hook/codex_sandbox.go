package hook

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook/launcher"
)

// routeCodex rewrites a command to suit Codex's own sandbox. Ours cannot start inside that one, and
// then the command fails, so a mode that is misread or unknown lets nothing run unconfined.
func routeCodex(s *Sandbox, p *payload, event api.HookEvent, call *shellCall) error {
	turn := readCodexTurn(lenientField[string](p, "transcript_path"), lenientField[string](p, "turn_id"), event.CallID)
	call.leave = call.leave || turn.Escalates
	call.wrapped = new(launcher.Wrap(s.Launcher, call.command, true))
	switch turn.Sandbox {
	case "", "danger-full-access", "external-sandbox":
		return nil
	case "workspace-write":
		return replaceCodexSandbox(s, turn, event.Root, call)
	}
	return codexModeFault("Codex is in its " + turn.Sandbox + " mode")
}

// replaceCodexSandbox has the launcher's rule take a command out of Codex's sandbox, and into ours.
// Limits that someone has added to Codex's are not ours to lift.
func replaceCodexSandbox(s *Sandbox, turn codexTurn, root string, call *shellCall) error {
	if turn.Profile != "" {
		return codexModeFault("Codex has the permission profile " + turn.Profile)
	}
	for _, name := range []string{"requirements.toml", "managed_config.toml"} {
		if _, err := os.Stat(filepath.Join(codexSystem, name)); err == nil {
			return errors.New("an administrator manages Codex's own sandbox, and Assent's cannot start inside it")
		}
	}
	if !launcher.HasCodexRule(s.Launcher) {
		return fmt.Errorf("%s is gone or changed; run `assent hook install codex` again", launcher.CodexRuleFile(s.Launcher))
	}
	restrictions, err := codexRestrictions(s.CodexHome, root)
	if err != nil {
		return fmt.Errorf("%w; start Codex with `-s danger-full-access`, where Assent need not read it", err)
	}
	// The rule applies only to a command with no other parts. So they are shown only when Codex will
	// then refuse the command, or prompt for it.
	call.wrapped.ShowParts = isRestricted(call.command, restrictions)
	call.wrapsApproved = !call.wrapped.ShowParts
	return nil
}

func codexModeFault(cause string) error {
	return fmt.Errorf("%s, in which Assent's sandbox cannot start; start Codex with `-s workspace-write`", cause)
}
