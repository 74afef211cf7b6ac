package hook

import (
	"errors"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/look"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/policy/toolcall"
)

// look finds what the disk says of an event's call. After the call, only the project matters.
func (h Hook) look(event api.HookEvent) look.Findings {
	call := policy.Call{Program: event.Origin.Program, Cwd: event.Call.Cwd, Root: event.Root, Protected: h.Protected}
	if event.Stage != api.HookResult && checkCall(event.Call) == nil {
		call.Tool, call.Args = event.Call.Tool, event.Call.Args
	}
	return h.Machine.At(call, event.Call.Session)
}

var errDiskChanged = errors.New("while it waited, one of its paths came to lead somewhere else, or to a secret file; send it again")

// checkDiskUnchanged refuses a call whose paths now stand for some file that its card did not show.
func (h Hook) checkDiskUnchanged(event api.HookEvent) error {
	for _, now := range h.look(event).Disk.Files {
		before, _ := event.Disk.File(now.Path)
		shown := slices.Concat(before.Leads, before.Secrets)
		isNew := func(name string) bool { return !slices.Contains(shown, name) }
		if slices.ContainsFunc(slices.Concat(now.Leads, now.Secrets), isNew) {
			return errDiskChanged
		}
	}
	return nil
}

// sandboxForReading tells the gate, of a tool that reads files, whether a confined command could read them too.
func (h Hook) sandboxForReading(event api.HookEvent) api.Sandbox {
	if h.Sandbox == nil || !toolcall.ReadsFiles(event.Call.Tool) {
		return api.Sandbox{}
	}
	return api.Sandbox{Ready: h.Sandbox.Check(event.Root) == nil}
}
