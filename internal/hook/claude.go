package hook

import (
	"slices"
	"time"

	"github.com/assent/assent/api"
)

func claude() Agent {
	return Agent{
		Name: "claude", Title: "Claude Code", DefaultTimeout: 10 * time.Minute,
		Events: []Event{
			{"PreToolUse", api.HookCall}, {"PermissionRequest", api.HookPrompt},
			{"PostToolUse", api.HookResult}, {"PostToolUseFailure", api.HookResult},
		},
		call: claudeCall, report: claudeReport, speak: speakClaude,
		root: func(h Hook, _ *payload) string { return h.ProjectDir }, // cwd follows the shell's cd
	}
}

func claudeCall(p *payload) api.HookEvent {
	event := p.event()
	// In the other modes a classifier or a fixed answer takes the place of the prompt.
	event.Prompts = slices.Contains([]string{"default", "acceptEdits", "plan"}, field[string](p, "permission_mode"))
	return event
}

// isQuestion recognises the prompt that wants words from the keyboard, and not a yes or a no.
func isQuestion(event api.HookEvent) bool {
	return event.Stage == api.HookPrompt && event.Call.Tool == "AskUserQuestion"
}

func claudeReport(p *payload) api.Report {
	if field[string](p, eventKey) == "PostToolUseFailure" {
		return failure(hint[string](p, "error"))
	}
	input := hint[struct {
		Background bool `json:"run_in_background"`
	}](p, "tool_input")
	response := hint[struct {
		Interrupted bool   `json:"interrupted"`
		Task        string `json:"backgroundTaskId"`
	}](p, "tool_response")
	switch {
	case input.Background || response.Task != "":
		return unknown("It went on in the background.")
	case response.Interrupted:
		return failure("It was interrupted.")
	}
	return succeeded()
}

type claudeAnswer struct {
	Output claudeOutput `json:"hookSpecificOutput"`
}

type claudeOutput struct {
	Event      string         `json:"hookEventName"`
	Permission effect         `json:"permissionDecision,omitempty"`
	Reason     string         `json:"permissionDecisionReason,omitempty"`
	Prompt     claudeDecision `json:"decision,omitzero"`
}

type claudeDecision struct {
	Behavior effect `json:"behavior"`
	Message  string `json:"message,omitempty"`
}

func speakClaude(stage api.HookStage, v verdict) string {
	switch {
	case v.effect == abstain:
		return ""
	case stage != api.HookPrompt:
		return encode(claudeAnswer{claudeOutput{Event: "PreToolUse", Permission: v.effect, Reason: v.reason}})
	}
	return encode(claudeAnswer{claudeOutput{Event: "PermissionRequest", Prompt: claudeDecision{v.effect, v.reason}}})
}
