package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/util/strictjson"
)

var errNotEditable = errors.New("a person edited it, and this agent cannot run an edit here; check that the gate and the hook are the same version")

// takeEdit turns a call into the one that a person edited and approved, and has the gate judge that
// with what is on the disk. The call may run only if the request that it returns is still running.
func (h Hook) takeEdit(ctx context.Context, gate Gate, call *toolCall, claimed api.Request) (api.Request, error) {
	args, err := api.ApplyEdit(call.event.Call.Args, claimed.Edit)
	if err != nil {
		return claimed, fmt.Errorf("a person edited it, and the edit does not fit: %w", err)
	}
	if call.event.Stage == api.HookPrompt && sameArgs(call.event.Call.Tool, args, call.event.Call.Args) {
		return claimed, nil // the stage before the prompt took the edit
	}
	if !call.event.Call.Editable {
		return claimed, errNotEditable
	}
	if err := h.barOriginal(call.shell); err != nil {
		return claimed, err
	}

	call.payload.members["tool_input"] = jsontext.Value(args)
	edited, err := h.readCall(call.payload, call.event.Stage)
	if err != nil {
		return claimed, err
	}
	edited.edited = true
	*call = *edited

	event := call.event
	event.Stage, event.RequestID = api.HookEdited, claimed.ID
	reply, err := gate.Hook(ctx, event)
	if err != nil {
		return claimed, err
	}
	if reply.Request == nil || reply.Request.ID != claimed.ID {
		return claimed, errNoSense
	}
	return *reply.Request, nil
}

// barOriginal keeps the launcher from running a command that was edited. An earlier stage may have left
// it a ticket, and some versions of Claude have obeyed an allow and dropped the edit beside it.
func (h Hook) barOriginal(call *shellCall) error {
	if call == nil || call.ticketKey == "" {
		return nil
	}
	return h.Sandbox.Tickets.Put(call.ticketKey, launcher.Ticket{Barred: true})
}

func sameArgs(tool string, a, b []byte) bool {
	canonicalA, errA := canonicalArgs(tool, a)
	canonicalB, errB := canonicalArgs(tool, b)
	return cmp.Or(errA, errB) == nil && bytes.Equal(canonicalA, canonicalB)
}

func canonicalArgs(tool string, args []byte) ([]byte, error) {
	trimmed, err := toolcall.TrimPatch(tool, args)
	if err != nil {
		return nil, err
	}
	return strictjson.Canonical(trimmed)
}

// editNote tells the model which call ran, if a person edited it.
func editNote(r api.Request) string {
	if len(r.Edit) == 0 {
		return ""
	}
	return "Assent: " + r.EditNote()
}
