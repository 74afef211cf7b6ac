package hook

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/assent/assent/api"
)

// cursor describes Cursor from its documentation. That gives no default timeout, so a short one is assumed.
func cursor() Agent {
	return Agent{
		Name: "cursor", Title: "Cursor", DefaultTimeout: 30 * time.Second,
		Events: []Event{{"preToolUse", api.HookCall}, {"postToolUse", api.HookResult}, {"postToolUseFailure", api.HookResult}},
		call:   cursorCall, root: cursorRoot, report: cursorReport, format: formatCursor, commentsAfter: true,
		// It has never been seen to replace a call. If it did not, the original would run on the edit's approval.
		runsEdit: func(*payload, api.HookEvent) bool { return false },
	}
}

// isFromCursor recognises Cursor's input, whichever agent's settings the hook was found in.
func isFromCursor(p *payload) bool { return p.members["cursor_version"] != nil }

// cursorSessionEvents are Cursor's names for the events of Claude's that have no call. Nothing follows
// Cursor's turns, but a denial there could block an instruction.
func cursorSessionEvents() []string { return []string{"beforeSubmitPrompt", "stop", "sessionEnd"} }

func cursorRoots(p *payload) []string { return field[[]string](p, "workspace_roots") }

func cursorCall(p *payload) api.HookEvent {
	event := p.event()
	event.Call.Session = field[string](p, "conversation_id")
	event.Call.Cwd = cmp.Or(event.Call.Cwd, cmp.Or(cursorRoots(p)...))
	return event
}

// cursorRoot is the folder of the workspace that the call is in, or else its first.
func cursorRoot(_ Hook, p *payload) string {
	roots := cursorRoots(p)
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
		return failedReport(lenientField[string](p, "error_message"))
	case field[string](p, "tool_name") == "Shell":
		return unknownReport("It ran. Cursor does not say how it ended.")
	}
	return succeededReport()
}

// formatCursor writes Cursor's answer. It abstains with {}, because under failClosed no output is a failure.
func formatCursor(event Event, d decision) string {
	if event.Stage == api.HookResult {
		return encode(struct {
			Note string `json:"additional_context,omitempty"`
		}{d.note})
	}
	return encode(struct {
		Permission effect `json:"permission,omitempty"`
		ToUser     string `json:"user_message,omitempty"`
		ToAgent    string `json:"agent_message,omitempty"`
	}{d.effect, d.reason, d.reason})
}
