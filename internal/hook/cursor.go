package hook

import (
	"time"

	"github.com/assent/assent/api"
)

// cursor follows Cursor's documentation, which gives no default timeout; a short one is assumed.
func cursor() Agent {
	return Agent{
		Name: "cursor", Title: "Cursor", DefaultTimeout: 30 * time.Second,
		Events: []Event{{"preToolUse", api.HookCall}, {"postToolUse", api.HookResult}, {"postToolUseFailure", api.HookResult}},
		call:   cursorCall, report: cursorReport, speak: speakCursor,
	}
}

func cursorCall(p *payload) api.HookEvent {
	event := p.event()
	event.Call.Session = field[string](p, "conversation_id")
	if roots := field[[]string](p, "workspace_roots"); event.Call.Cwd == "" && len(roots) > 0 {
		event.Call.Cwd = roots[0]
	}
	if event.Call.Tool == "Shell" {
		event.Call.Cwd = within(event.Call.Cwd, field[struct {
			Dir string `json:"working_directory"`
		}](p, "tool_input").Dir)
	}
	return event
}

func cursorReport(p *payload) api.Report {
	switch {
	case field[string](p, eventKey) == "postToolUseFailure":
		return failure(hint[string](p, "error_message"))
	case field[string](p, "tool_name") == "Shell":
		return unknown("It ran. Cursor does not say how it ended.")
	}
	return succeeded()
}

// speakCursor abstains with {}, because under failClosed no output is a failure.
func speakCursor(_ api.HookStage, v verdict) string {
	return encode(struct {
		Permission effect `json:"permission,omitempty"`
		ToUser     string `json:"user_message,omitempty"`
		ToAgent    string `json:"agent_message,omitempty"`
	}{v.effect, v.reason, v.reason})
}
