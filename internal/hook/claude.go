package hook

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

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

// isPlan recognises the call with which Claude asks to act on its plan. Claude ignores an allow of
// it that does not give the input back.
func isPlan(event api.HookEvent) bool { return event.Call.Tool == "ExitPlanMode" }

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
	Input      jsontext.Value `json:"updatedInput,omitzero"`
	Note       string         `json:"additionalContext,omitempty"`
	Prompt     claudeDecision `json:"decision,omitzero"`
}

type claudeDecision struct {
	Behavior effect         `json:"behavior"`
	Message  string         `json:"message,omitempty"`
	Input    jsontext.Value `json:"updatedInput,omitzero"`
}

// speakClaude has no place for a note at a prompt, so the result stage passes that one on.
func speakClaude(event Event, v verdict) string {
	if v.effect == abstain && v.note == "" {
		return ""
	}
	output := claudeOutput{Event: event.Name}
	if event.Stage == api.HookPrompt {
		output.Prompt = claudeDecision{Behavior: v.effect, Message: v.reason, Input: v.input}
	} else {
		output.Permission, output.Reason, output.Input, output.Note = v.effect, v.reason, v.input, v.note
	}
	return encode(claudeAnswer{output})
}
