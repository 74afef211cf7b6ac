package hook

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook/launcher"
)

func claude() Agent {
	return Agent{
		Name: "claude", Title: "Claude Code", DefaultTimeout: 10 * time.Minute,
		Events: []Event{
			{"PreToolUse", api.HookCall}, {"PermissionRequest", api.HookPrompt},
			{"PostToolUse", api.HookResult}, {"PostToolUseFailure", api.HookResult}, {"SessionEnd", api.HookEnd},
			{"UserPromptSubmit", api.HookTurnStart}, {"Stop", api.HookTurnEnd},
			{"StopFailure", api.HookFailure}, {"Notification", api.HookWaiting},
		},
		call: claudeCall, report: claudeReport, format: formatClaude,
		root: func(h Hook, _ *payload) string { return h.ProjectDir }, // cwd follows the shell's cd

		runsEdit: claudeRunsEdit, tellsEditAfter: true,
		turn: claudeTurn, isHeadless: claudeIsHeadless, dropsFailure: true, replyLimit: claudeReplyLimit,

		shellTools: []string{"Bash", "Monitor", "PowerShell"}, route: routeClaude,
	}
}

func claudeCall(p *payload) api.HookEvent {
	event := p.event()
	// In auto mode Claude's own judgement counts as its permissions. The other modes give a fixed answer.
	event.Prompts = slices.Contains([]string{"default", "acceptEdits", "plan", "auto"}, field[string](p, "permission_mode"))
	return event
}

// claudeRunsEdit holds before any call. At a prompt, Claude runs an edit only if none of its `ask`
// permissions or protected files applies, and otherwise waits at its keyboard. A prompt for the first
// has no suggestions. One for the second looks like any other for a file.
func claudeRunsEdit(p *payload, event api.HookEvent) bool {
	if event.Stage != api.HookPrompt {
		return true
	}
	writesFile := slices.Contains([]string{"Write", "Edit", "MultiEdit", "NotebookEdit"}, event.Call.Tool)
	return p.members["permission_suggestions"] != nil && !writesFile
}

// routeClaude checks that Claude will start the launcher as its shell prefix, and leaves the session's ticket.
// The command stays as it is, since Claude's own permissions would not see through a rewritten one.
func routeClaude(s *Sandbox, p *payload, event api.HookEvent, call *shellCall) error {
	input := lenientField[struct {
		Leave bool `json:"dangerouslyDisableSandbox"`
	}](p, "tool_input")
	call.leave = call.leave || input.Leave
	call.keepsPermissions = lenientField[string](p, "permission_mode") == "plan" // an allow would let it write
	if event.Call.Tool == "PowerShell" {
		return errors.New("the PowerShell tool does not start its commands through the sandbox")
	}
	if s.ShellPrefix != s.Launcher {
		return fmt.Errorf("%s is not %s in this session; restart Claude Code, and see that no other settings file sets it", launcher.PrefixVariable, s.Launcher)
	}
	call.ticketKey = launcher.ClaudeKey(event.Call.Session, event.Call.Cwd, call.command)
	return s.Tickets.Keep(launcher.SessionKey(event.Call.Session), launcher.Ticket{Root: event.Root, AgentPath: s.AgentPath})
}

// isPlan recognises the call with which Claude asks to act on its plan. Claude ignores an allow of
// it that does not give the input back.
func isPlan(event api.HookEvent) bool { return event.Call.Tool == "ExitPlanMode" }

func claudeReport(p *payload) api.Report {
	if field[string](p, eventKey) == "PostToolUseFailure" {
		return failedReport(lenientField[string](p, "error"))
	}
	input := lenientField[struct {
		Background bool `json:"run_in_background"`
	}](p, "tool_input")
	response := lenientField[struct {
		Interrupted bool   `json:"interrupted"`
		Task        string `json:"backgroundTaskId"`
	}](p, "tool_response")
	switch {
	case input.Background || response.Task != "":
		return unknownReport("It went on in the background.")
	case response.Interrupted:
		return failedReport("It was interrupted.")
	}
	return succeededReport()
}

type claudeAnswer struct {
	Output claudeOutput `json:"hookSpecificOutput"`
}

type claudeOutput struct {
	Event      string             `json:"hookEventName"`
	Permission effect             `json:"permissionDecision,omitempty"`
	Reason     string             `json:"permissionDecisionReason,omitempty"`
	Input      jsontext.Value     `json:"updatedInput,omitzero"`
	Note       string             `json:"additionalContext,omitempty"`
	Prompt     claudePromptAnswer `json:"decision,omitzero"`
}

type claudePromptAnswer struct {
	Behavior effect         `json:"behavior"`
	Message  string         `json:"message,omitempty"`
	Input    jsontext.Value `json:"updatedInput,omitzero"`
}

// formatClaude writes Claude's answer. A prompt's has no place for a note, so the result stage passes that on.
func formatClaude(event Event, d decision) string {
	if IsTurn(event.Stage) {
		return formatInstruction("block", d.instruction)
	}
	if d.effect == abstain && d.note == "" {
		return ""
	}
	output := claudeOutput{Event: event.Name}
	if event.Stage == api.HookPrompt {
		output.Prompt = claudePromptAnswer{Behavior: d.effect, Message: d.reason, Input: d.input}
	} else {
		output.Permission, output.Reason, output.Input, output.Note = d.effect, d.reason, d.input, d.note
	}
	return encode(claudeAnswer{output})
}
