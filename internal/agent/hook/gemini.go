package hook

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook/launcher"
)

const geminiShell = "run_shell_command"

func gemini() Agent {
	return Agent{
		Name: "gemini", Title: "Gemini CLI", DefaultTimeout: time.Minute,
		Events: []Event{{"BeforeTool", api.HookCall}, {"AfterTool", api.HookResult}, {"SessionEnd", api.HookEnd}},
		call:   geminiCall, report: geminiReport, format: formatGemini,
		root: func(Hook, *payload) string { return "" },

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

func geminiReport(p *payload) api.Report {
	response := lenientField[struct {
		Error *struct {
			Message string `json:"message"`
		} `json:"error"`
	}](p, "tool_response")
	switch {
	case response.Error != nil:
		return failedReport(response.Error.Message)
	case field[string](p, "tool_name") == geminiShell: // the exit code is mixed into the command's own output
		return unknownReport("It ran. Gemini does not say how it ended.")
	}
	return succeededReport()
}

// formatGemini writes Gemini's answer. It can add a note only after the call, which it does as Claude does.
func formatGemini(event Event, d decision) string {
	if event.Stage == api.HookResult {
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
