package hook

import (
	"strings"
	"time"

	"github.com/assent/assent/api"
)

func codex() Agent {
	return Agent{
		Name: "codex", Title: "Codex CLI", DefaultTimeout: 10 * time.Minute,
		Events: []Event{{"PreToolUse", api.HookCall}, {"PermissionRequest", api.HookPrompt}, {"PostToolUse", api.HookResult}},
		call:   codexCall, root: codexRoot, report: codexReport, speak: speakCodex,
	}
}

func codexCall(p *payload) api.HookEvent {
	event := p.event()
	event.Prompts = field[string](p, "permission_mode") == "default" // every approval policy but "never"
	return event
}

// codexRoot goes by where the hook runs, since a shell call's cwd is the model's choice.
func codexRoot(h Hook, p *payload) string {
	if field[string](p, "tool_name") != "Bash" {
		return ""
	}
	return h.Dir
}

func codexReport(p *payload) api.Report {
	switch tool := field[string](p, "tool_name"); {
	case strings.HasPrefix(tool, "mcp__"):
		if hint[struct {
			IsError bool `json:"isError"`
		}](p, "tool_response").IsError {
			return failure("The tool reported an error.")
		}
		return succeeded()
	case tool == "apply_patch": // a shell call's response is the command's own output, and proves nothing
		response := hint[string](p, "tool_response")
		if strings.HasPrefix(response, "Exit code: 0\n") {
			return succeeded()
		} else if strings.HasPrefix(response, "Exit code: ") {
			return failure(response)
		}
	}
	return unknown("It ran. Codex does not say how it ended.")
}

// speakCodex is Claude's dialect, except that an allow before the call counts as a failed hook.
func speakCodex(stage api.HookStage, v verdict) string {
	if stage == api.HookCall && v.effect == allow {
		return ""
	}
	return speakClaude(stage, v)
}
