package hook

import (
	"cmp"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/look"
)

// toolCall is a call that has yet to run, and all that the hook has worked out from its arguments.
// An edit replaces the whole of it.
type toolCall struct {
	payload *payload
	event   api.HookEvent
	seen    look.Findings
	shell   *shellCall // nil for a call that has no sandbox
	// edited says that a person has changed the arguments, and that the agent must be given them.
	edited bool
}

// readCall reads the call of an event before a tool runs, and looks at its paths and its sandbox.
func (h Hook) readCall(p *payload, stage api.HookStage) (*toolCall, error) {
	ticketKey := h.unwrap(p, stage)
	event, seen := h.describe(h.Agent.call(p), p, stage)
	if err := cmp.Or(p.err, checkCall(event.Call)); err != nil {
		return nil, err
	}
	event.Call.Editable = h.Agent.runsEdit(p, event)
	shell := h.shellCall(p, event, ticketKey)
	event.Sandbox = cmp.Or(shell.state(), h.sandboxForReading(event))
	return &toolCall{payload: p, event: event, seen: seen, shell: shell}, nil
}

// describe adds to an event who sends it, from where, and what is on the disk there.
func (h Hook) describe(event api.HookEvent, p *payload, stage api.HookStage) (api.HookEvent, look.Findings) {
	event.Stage, event.Call.Project, event.Protected = stage, h.Project, h.Protected
	event.Origin = api.Origin{Program: h.Agent.Name, Subagent: lenientField[string](p, "agent_type"), SubagentID: lenientField[string](p, "agent_id")}
	event.Root = spelledAsIn(event.Call.Cwd, cmp.Or(h.Agent.root(h, p), event.Call.Cwd))
	seen := h.look(event)
	event.Folder, event.Origin.Branch, event.Disk = seen.Repository, seen.Branch, seen.Disk
	return event, seen
}

// sessionEvent is an event that is about the agent's session, and no call.
func (h Hook) sessionEvent(p *payload, stage api.HookStage) api.HookEvent {
	where := api.Submission{Session: lenientField[string](p, "session_id"), Cwd: lenientField[string](p, "cwd")}
	event, _ := h.describe(api.HookEvent{Call: where}, p, stage)
	event.Protected, event.Disk = nil, api.Disk{}
	return event
}
