package hook

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/api"
)

func claudeTurn(p *payload, stage api.HookStage) turnNews {
	lastMessage := lenientField[string](p, "last_assistant_message")
	switch stage {
	case api.HookTurnStart: // when background work wakes Claude, the turn that its user began goes on
		return turnNews{skip: strings.HasPrefix(lenientField[string](p, "prompt"), "<task-notification>")}
	case api.HookTurnEnd:
		return turnNews{text: lastMessage, skip: claudeWillResume(p)}
	case api.HookFailure:
		if lenientField[string](p, eventKey) == "SessionEnd" {
			return claudeLastFailure(lenientField[string](p, "transcript_path"))
		}
		// The last message is the error as Claude shows it, and error is only its class.
		return turnNews{text: cmp.Or(lastMessage, lenientField[string](p, "error"))}
	case api.HookWaiting: // not idle_prompt, which only repeats that the turn has ended
		prompts := []string{"permission_prompt", "worker_permission_prompt", "elicitation_dialog", "elicitation_url_dialog", "agent_needs_input"}
		return turnNews{text: lenientField[string](p, "message"), skip: !slices.Contains(prompts, lenientField[string](p, "notification_type"))}
	}
	return turnNews{}
}

// claudeLastFailure is the error with which a transcript ends. It is no news if the last message is the model's own.
func claudeLastFailure(transcript string) turnNews {
	const tailSize = 1 << 20
	type record struct {
		Type    string `json:"type"`
		Failed  bool   `json:"isApiErrorMessage"`
		Message struct {
			Content []struct {
				Text string `json:"text"`
			} `json:"content"`
		} `json:"message"`
	}
	tail, _ := readTail(transcript, tailSize)
	last, _ := lastRecord(tail, "assistant", func(r record) bool { return r.Type == "assistant" })
	if !last.Failed || len(last.Message.Content) == 0 {
		return turnNews{skip: true}
	}
	return turnNews{text: last.Message.Content[0].Text}
}

// claudeWillResume reports whether Claude has stopped only until a subagent or a workflow ends. A wait for
// a reply would keep it from going on. A command in the background does not count: a server never ends.
func claudeWillResume(p *payload) bool {
	type task struct {
		Type string `json:"type"`
	}
	tasks := lenientField[[]task](p, "background_tasks")
	return slices.ContainsFunc(tasks, func(t task) bool { return t.Type == "subagent" || t.Type == "workflow" })
}

// claudeIsHeadless reads what Claude tells its hooks. A version without the first variable has only the second.
func claudeIsHeadless(h Hook, _ *payload) bool {
	if h.Getenv == nil {
		return false
	}
	if attended := h.Getenv("CLAUDE_CODE_SESSION_ATTENDED"); attended != "" {
		return attended == "0"
	}
	return h.Getenv("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"
}

// claudeReplyLimit is Claude's guard against a hook that never lets it stop. Its variable turns that off with 0.
func claudeReplyLimit(h Hook) replyLimit {
	const variable = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"
	limit := replyLimit{most: 8, advice: "Go on at its keyboard. To raise that limit, set " + variable + " in its environment."}
	if h.Getenv == nil {
		return limit
	}
	if chosen, err := strconv.Atoi(h.Getenv(variable)); err == nil {
		limit.most = chosen
	}
	return limit
}
