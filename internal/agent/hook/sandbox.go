package hook

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook/launcher"
)

// Sandbox is what `assent hook install` set up to confine an agent's shell commands.
type Sandbox struct {
	Launcher string
	Tickets  launcher.Tickets
	// Check says why commands cannot be confined for an agent that was started in root.
	Check func(root string) error
	// ShellPrefix is $CLAUDE_CODE_SHELL_PREFIX, as the agent passed it on.
	ShellPrefix string
	// AgentPath is $PATH, likewise.
	AgentPath string
	// CodexHome is the folder of the user's settings for Codex.
	CodexHome string
}

// shellCall is a call of one of the agent's shell tools, where a sandbox was set up.
type shellCall struct {
	command string
	// leave says that the model asks to run the command outside the sandbox.
	leave bool
	// fault says why the command cannot be confined.
	fault error
	// ticketKey is set if the agent will start the launcher for this call as it stands.
	ticketKey string
	// wrapped is the call's command, rewritten, if the agent does not start the launcher of itself.
	wrapped *launcher.Wrapped
	// wrapsApproved says that an approved command needs the launcher too, to leave the agent's own sandbox.
	wrapsApproved bool
	// keepsPermissions says that the agent's own permissions must still decide on a confined call.
	keepsPermissions bool
}

// isShellCall reports whether an event is about a call that a sandbox was set up for.
func (h Hook) isShellCall(p *payload) bool {
	return h.Sandbox != nil && slices.Contains(h.Agent.shellTools, lenientField[string](p, "tool_name"))
}

func commandOf(p *payload) string {
	return lenientField[struct {
		Command string `json:"command"`
	}](p, "tool_input").Command
}

// withCommand is a tool's input with another command.
func withCommand(input jsontext.Value, command string) (jsontext.Value, error) {
	var raw map[string]jsontext.Value
	if err := json.Unmarshal(input, &raw); err != nil {
		return nil, fmt.Errorf("the call's arguments cannot be read: %w", err)
	}
	members := map[string]any{}
	for name, value := range raw {
		members[name] = value
	}
	members["command"] = command
	return json.Marshal(members, json.Deterministic(true))
}

// unwrap puts the model's own command back in a stage that follows the hook's rewriting of it, so
// that the gate links the stages and a card shows what was asked for. It returns the key to the
// command's ticket, or nothing for a command that was not rewritten.
func (h Hook) unwrap(p *payload, stage api.HookStage) (ticketKey string) {
	if stage == api.HookCall || !h.isShellCall(p) || !h.Agent.rewrites {
		return ""
	}
	wrapped, isWrapped := launcher.Unwrap(h.Sandbox.Launcher, commandOf(p))
	if !isWrapped {
		return ""
	}
	input, err := withCommand(p.members["tool_input"], wrapped.Command)
	if err != nil {
		p.fail(err)
		return ""
	}
	p.members["tool_input"] = input
	return wrapped.Argument()
}

// shellCall finds out how a call can be confined. It is nil for a call that has no sandbox.
func (h Hook) shellCall(p *payload, event api.HookEvent, ticketKey string) *shellCall {
	if !h.isShellCall(p) {
		return nil
	}
	call := &shellCall{command: commandOf(p), ticketKey: ticketKey}
	call.leave = launcher.AsksToLeave(call.command)
	routeFault := h.Agent.route(h.Sandbox, p, event, call)
	call.fault = cmp.Or(h.Sandbox.Check(event.Root), routeFault)
	return call
}

// state is what the gate is told of the call's sandbox.
func (c *shellCall) state() api.Sandbox {
	switch {
	case c == nil:
		return api.Sandbox{}
	case c.fault != nil:
		return api.Sandbox{Fault: c.fault.Error(), Leave: c.leave}
	}
	return api.Sandbox{Ready: true, Leave: c.leave}
}

var errCannotConfine = errors.New("the gate lets it run only in the sandbox, and this hook cannot confine it; check that the gate and the hook are the same version")

// arrangeLaunch has a call that is let through run where the gate said, confined or outside. It leaves
// the launcher a ticket, and rewrites the command if the agent needs that.
func (h Hook) arrangeLaunch(call *shellCall, event api.HookEvent, d decision) (decision, error) {
	if d.confined && (!call.state().Ready || event.Stage != api.HookCall) {
		return decision{}, errCannotConfine
	}
	if call == nil || event.Network {
		return d, nil
	}
	if d.confined && call.keepsPermissions {
		d.effect = abstain
	}
	needsLauncher := d.confined || d.effect == allow && call.wrapsApproved
	if needsLauncher && call.wrapped != nil && event.Stage == api.HookCall {
		input, err := withCommand(jsontext.Value(event.Call.Args), call.wrapped.String())
		if err != nil {
			return decision{}, err
		}
		d.input, call.ticketKey = input, call.wrapped.Argument()
	}
	if call.ticketKey == "" {
		return d, nil
	}
	return d, h.Sandbox.Tickets.Put(call.ticketKey, launcher.Ticket{Root: event.Root, AgentPath: h.Sandbox.AgentPath, Outside: !d.confined})
}

// sandboxNote is launcher.Note, for a confined command that ran into the sandbox's limits and yet
// ended with status 0, as the start of a pipeline does. After any other status the launcher says it.
func sandboxNote(p *payload, r *api.Request) string {
	if r == nil || r.Reason != api.ReasonSandbox {
		return ""
	}
	output := string(p.members["tool_response"])
	if strings.Contains(output, launcher.LeaveLine) {
		return ""
	}
	for _, sign := range []string{"Read-only file system", "read-only file system", "etwork is unreachable", "Could not resolve host", "name resolution", "EAI_AGAIN"} {
		if strings.Contains(output, sign) {
			return launcher.Note
		}
	}
	return ""
}
