package hook

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/assent/assent/api"
)

// cursor follows Cursor's documentation, which gives no default timeout; a short one is assumed.
func cursor() Agent {
	return Agent{
		Name: "cursor", Title: "Cursor", DefaultTimeout: 30 * time.Second,
		Events: []Event{{"preToolUse", api.HookCall}, {"postToolUse", api.HookResult}, {"postToolUseFailure", api.HookResult}},
		call:   cursorCall, root: cursorRoot, report: cursorReport, speak: speakCursor,
	}
}

func cursorCall(p *payload) api.HookEvent {
	event := p.event()
	event.Call.Session = field[string](p, "conversation_id")
	if roots := field[[]string](p, "workspace_roots"); event.Call.Cwd == "" && len(roots) > 0 {
		event.Call.Cwd = roots[0]
	}
	return event
}

// cursorRoot is the folder of the workspace that the call is in, or else its first.
func cursorRoot(_ Hook, p *payload) string {
	roots := field[[]string](p, "workspace_roots")
	for _, root := range roots {
		if relative, err := filepath.Rel(root, field[string](p, "cwd")); err == nil && filepath.IsLocal(relative) {
			return root
		}
	}
	return cmp.Or(roots...)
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
