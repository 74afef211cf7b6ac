package gate

import (
	"strings"
	"unicode"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
)

// maxSandboxFault leaves room for a program's error, and for how to put it right.
const maxSandboxFault = 1000

// withStorableLabels returns the event with its origin and its sandbox's fault made fit to store.
// They only describe a call, so an odd one is mended, and is no reason to refuse the call.
func withStorableLabels(event api.HookEvent) api.HookEvent {
	event.Origin = api.Origin{
		Program:    storableLabel(event.Origin.Program, approval.MaxName),
		Subagent:   storableLabel(event.Origin.Subagent, approval.MaxLabel),
		SubagentID: storableLabel(event.Origin.SubagentID, approval.MaxLabel),
		Branch:     storableLabel(event.Origin.Branch, approval.MaxLabel),
	}
	event.Sandbox.Fault = storableLabel(event.Sandbox.Fault, maxSandboxFault)
	return event
}

// storableLabel makes text one masked line of UTF-8, of at most limit characters. It masks before
// it cuts, since the start of a secret may not look like one.
func storableLabel(text string, limit int) string {
	line := strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, text)
	masked, _ := redact.Text(line)
	return approval.Shorten(masked, limit)
}
