package hook

import (
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook/launcher"
)

const geminiShell = "run_shell_command"

func gemini() Agent {
	return Agent{
		Name: "gemini", Title: "Gemini CLI", DefaultTimeout: time.Minute,
		Events: []Event{
			{"BeforeTool", api.HookCall}, {"AfterTool", api.HookResult}, {"SessionEnd", api.HookEnd},
			{"BeforeAgent", api.HookTurnStart}, {"AfterAgent", api.HookTurnEnd}, {"Notification", api.HookWaiting},
		},
		call: geminiCall, report: geminiReport, format: formatGemini,
		root: func(Hook, *payload) string { return "" },

		runsEdit: func(*payload, api.HookEvent) bool { return true }, tellsEditAfter: true, errorOf: geminiError,
		turn: geminiTurn, isHeadless: geminiIsHeadless, replyLimit: geminiReplyLimit, wasInterrupted: geminiWasInterrupted,

		shellTools: []string{geminiShell}, route: routeGemini, rewrites: true,
	}
}

func routeGemini(s *Sandbox, _ *payload, _ api.HookEvent, call *shellCall) error {
	call.wrapped = new(launcher.Wrap(s.Launcher, call.command, true))
	return nil
}

func geminiCall(p *payload) api.HookEvent {
	event := p.event()
	// Gemini's own mcp_SERVER_TOOL does not say where the server's name ends.
	mcp := field[*struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	}](p, "mcp_context")
	switch {
	case mcp != nil && (mcp.Server == "" || mcp.Tool == ""):
		p.fail(errors.New("mcp_context in the hook's input does not name both a server and a tool"))
	case mcp != nil:
		event.Call.Tool = "mcp__" + mcp.Server + "__" + mcp.Tool
	}
	return event
}

func geminiError(p *payload) (message string, failed bool) {
	response := lenientField[struct {
		Error *struct {
			Message string `json:"message"`
		} `json:"error"`
	}](p, "tool_response")
	if response.Error == nil {
		return "", false
	}
	return response.Error.Message, true
}

func geminiReport(p *payload) api.Report {
	message, failed := geminiError(p)
	switch {
	case failed:
		return failedReport(message)
	case field[string](p, "tool_name") == geminiShell: // the exit code is mixed into the command's own output
		return unknownReport("It ran. Gemini does not say how it ended.")
	}
	return succeededReport()
}

func geminiTurn(p *payload, stage api.HookStage) turnNews {
	switch stage {
	case api.HookTurnEnd:
		return turnNews{text: geminiLastMessage(p)}
	case api.HookWaiting:
		details := lenientField[struct {
			Command string `json:"command"`
		}](p, "details")
		text := strings.TrimSpace(lenientField[string](p, "message") + "\n" + details.Command)
		return turnNews{text: text, skip: lenientField[string](p, "notification_type") != "ToolPermission"}
	}
	return turnNews{}
}

// geminiLastMessage finds the last message in the transcript. The event runs together all that the
// model has said since the keyboard's last instruction, and serves if the transcript does not.
func geminiLastMessage(p *payload) string {
	const tailSize = 1 << 20
	type record struct {
		Type    string `json:"type"`
		Content string `json:"content"`
	}
	all := strings.TrimSpace(lenientField[string](p, "prompt_response"))
	tail, _ := readTail(lenientField[string](p, "transcript_path"), tailSize)
	last, _ := lastRecord(tail, "gemini", func(r record) bool { return r.Type == "gemini" })
	message := strings.TrimSpace(last.Content)
	if message == "" || !strings.HasSuffix(all, message) {
		return all
	}
	return message
}

// geminiReplyLimit follows from the 100 answers that Gemini gets from its model for one message.
func geminiReplyLimit(Hook) replyLimit { return replyLimit{most: 99, advice: "Go on at its keyboard."} }

// geminiWasInterrupted looks for the line that Escape leaves in the transcript, after the last message.
func geminiWasInterrupted(p *payload) bool {
	const tailSize = 16 << 10
	type record struct {
		Type    string `json:"type"`
		Content any    `json:"content"`
	}
	isEscape := func(r record) bool { return r.Type == "info" && r.Content == "Request cancelled." }
	tail, _ := readTail(lenientField[string](p, "transcript_path"), tailSize)
	last, _ := lastRecord(tail, "type", func(r record) bool { return r.Type == "user" || r.Type == "gemini" || isEscape(r) })
	return isEscape(last)
}

// geminiIsHeadless applies Gemini's own test to its process, since it tells its hooks nothing.
func geminiIsHeadless(h Hook, _ *payload) bool {
	if h.AgentProcess == nil {
		return false
	}
	process, found := h.AgentProcess()
	inEditor := process.hasFlag("--acp", "--experimental-acp")
	if !found || inEditor {
		return false
	}
	return !process.Terminal || process.hasFlag("-p", "--prompt")
}

// formatGemini writes Gemini's answer. It can add a note only after the call, which it does as Claude does.
func formatGemini(event Event, d decision) string {
	if IsTurn(event.Stage) {
		return formatInstruction("deny", d.instruction)
	}
	if event.Stage == api.HookResult && d.effect == abstain {
		return formatClaude(event, d)
	}
	if d.effect == abstain {
		return ""
	}
	type change struct {
		Input jsontext.Value `json:"tool_input,omitzero"`
	}
	return encode(struct {
		Decision effect `json:"decision"`
		Reason   string `json:"reason,omitempty"`
		Change   change `json:"hookSpecificOutput,omitzero"`
	}{d.effect, d.reason, change{d.input}})
}
