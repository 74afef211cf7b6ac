package hook

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
)

func codex() Agent {
	return Agent{
		Name: "codex", Title: "Codex CLI", DefaultTimeout: 10 * time.Minute,
		Events: []Event{
			{"PreToolUse", api.HookCall}, {"PermissionRequest", api.HookPrompt}, {"PostToolUse", api.HookResult},
			{"SessionEnd", api.HookEnd}, {"UserPromptSubmit", api.HookTurnStart}, {"Stop", api.HookTurnEnd},
		},
		call: codexCall, root: codexRoot, report: codexReport, format: formatCodex,

		runsEdit: codexRunsEdit, turn: codexTurnNews, isHeadless: codexIsHeadless,

		shellTools: []string{"Bash"}, route: routeCodex, rewrites: true,
	}
}

func codexCall(p *payload) api.HookEvent {
	event := p.event()
	event.Prompts = field[string](p, "permission_mode") == "default" // every approval policy but "never"
	if field[string](p, eventKey) == "PermissionRequest" {
		event.Routine = true // an allow before the call cannot skip it
		if args, isNetwork := networkArgs(event.Call); isNetwork {
			event.Call.Args, event.Network = args, true
		}
	}
	return event
}

// codexRunsEdit holds for the tools whose input Codex is known to replace. At its prompt it replaces none.
func codexRunsEdit(_ *payload, event api.HookEvent) bool {
	tool := event.Call.Tool
	return event.Stage == api.HookCall && (tool == "Bash" || tool == "apply_patch" || strings.HasPrefix(tool, "mcp__"))
}

func codexTurnNews(p *payload, _ api.HookStage) turnNews {
	return turnNews{text: lenientField[string](p, "last_assistant_message")}
}

// networkArgs are the arguments to ask about, if a prompt is about a network host. Codex sends the
// command that tried to reach it, and names the host only in a description, which binds nothing.
func networkArgs(call api.Submission) (args []byte, isNetwork bool) {
	var input map[string]jsontext.Value
	var description string
	if call.Tool != "Bash" || json.Unmarshal(call.Args, &input) != nil || json.Unmarshal(input["description"], &description) != nil {
		return nil, false
	}
	host, isNetwork := strings.CutPrefix(description, "network-access ")
	if !isNetwork {
		return nil, false
	}
	delete(input, "description")
	input[api.NetworkArg], _ = json.Marshal(host) // it was just read from JSON, as was the rest
	args, _ = json.Marshal(input, json.Deterministic(true))
	return args, true
}

// codexRoot is the hook's own folder for a shell call, whose cwd is the model's choice, and otherwise empty.
func codexRoot(h Hook, p *payload) string {
	if field[string](p, "tool_name") != "Bash" {
		return ""
	}
	return h.Dir
}

func codexReport(p *payload) api.Report {
	switch tool := field[string](p, "tool_name"); {
	case strings.HasPrefix(tool, "mcp__"):
		response := lenientField[struct {
			IsError bool `json:"isError"`
		}](p, "tool_response")
		if response.IsError {
			return failedReport("The tool reported an error.")
		}
		return succeededReport()
	case tool == "apply_patch": // a shell call's response is the command's own output, and proves nothing
		response := lenientField[string](p, "tool_response")
		if strings.HasPrefix(response, "Exit code: 0\n") {
			return succeededReport()
		} else if strings.HasPrefix(response, "Exit code: ") {
			return failedReport(response)
		}
	}
	return unknownReport("It ran. Codex does not say how it ended.")
}

// formatCodex writes Codex's answer. That is Claude's, except that Codex takes an allow before the call
// for a failed hook, unless it changes the input.
func formatCodex(event Event, d decision) string {
	if event.Stage == api.HookCall && d.effect == allow && d.input == nil {
		d.effect = abstain
	}
	return formatClaude(event, d)
}
