package hook

import (
	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy"
)

// withFindings adds to an event what the disk says of its call. After the call, only the project matters.
func (h Hook) withFindings(event api.HookEvent) api.HookEvent {
	call := policy.Call{Program: event.Origin.Program, Cwd: event.Call.Cwd, Root: event.Root, Protected: h.Protected}
	if event.Stage != api.HookResult && checkCall(event.Call) == nil {
		call.Tool, call.Args = event.Call.Tool, event.Call.Args
	}
	found := h.Machine.At(call, event.Call.Session)
	event.Folder, event.Origin.Branch, event.Disk = found.Repository, found.Branch, found.Disk
	return event
}
