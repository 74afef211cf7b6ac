package agenttest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Call is a tool call that the model makes, by the name that the model knows the tool by.
type Call struct {
	Tool string
	Args string // a JSON object
	// Namespace is the group that Codex lists the tool in, if any.
	Namespace string
	// Freeform says that Args is the plain text that one of Codex's tools takes, such as a patch.
	Freeform bool
	// After, if set, holds the call back until the model has heard these words. Meanwhile it says "done".
	After string
}

// PlanFile stands, in a call's arguments, for the file that Claude tells the model to write its plan in.
const PlanFile = "{plan file}"

var planPath = regexp.MustCompile(`/[\w./-]+/\.claude/plans/[\w-]+\.md`)

// ProcessID stands, in a call's arguments, for the last process that Claude or Codex has left running.
const ProcessID = "{process id}"

var runningProcess = regexp.MustCompile(`running (?:with session ID|in background with ID:) (\w+)`)

// Model makes its calls one after another, whatever their results, and then says "done". It speaks
// the streaming APIs of Anthropic, OpenAI and Google, as far as their agents need.
type Model struct {
	URL   string
	calls []Call

	mu      sync.Mutex
	results []string
	latest  string // the last request that held all of results
}

// NewModel starts a model on loopback, for the length of a test.
func NewModel(tb testing.TB, calls ...Call) *Model {
	m := &Model{calls: calls}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", m.serve(anthropic))
	mux.HandleFunc("POST /v1/responses", m.serve(openAI))
	mux.HandleFunc("POST /v1beta/models/", m.serve(google))
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Results is what the model has been told of each call, as JSON.
func (m *Model) Results() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.results)
}

// Heard counts how often words occur in the conversation, in a call's result or anywhere else.
func (m *Model) Heard(words string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Count(m.latest, words)
}

// conversation holds the parts of a request that matter, in all three APIs.
type conversation struct {
	Tools    []json.RawMessage
	Messages []struct{ Content json.RawMessage }
	Input    []struct{ Output json.RawMessage }
	Contents []struct {
		Parts []struct{ FunctionResponse json.RawMessage }
	}
}

func (c conversation) results() (results []string) {
	for _, message := range c.Messages {
		var blocks []struct {
			Type    string
			Content json.RawMessage
		}
		_ = json.Unmarshal(message.Content, &blocks) // plain text has no blocks
		for _, block := range blocks {
			if block.Type == "tool_result" {
				results = append(results, string(block.Content))
			}
		}
	}
	for _, item := range c.Input {
		if item.Output != nil {
			results = append(results, string(item.Output))
		}
	}
	for _, content := range c.Contents {
		for _, part := range content.Parts {
			if part.FunctionResponse != nil {
				results = append(results, string(part.FunctionResponse))
			}
		}
	}
	return results
}

// stream gives the events of a reply: a call with an id, or for a nil call the last words.
type stream func(call *Call, id string) []string

func (m *Model) serve(reply stream) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body json.RawMessage
		var c conversation
		err := json.NewDecoder(r.Body).Decode(&body)
		if err == nil {
			err = json.Unmarshal(body, &c)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		results := c.results()
		m.mu.Lock()
		if len(c.Tools) > 0 && len(results) >= len(m.results) {
			m.results, m.latest = results, string(body)
		}
		m.mu.Unlock()
		var next *Call
		hasMore := len(c.Tools) > 0 && len(results) < len(m.calls) // a request with no tools is a side question
		if hasMore && strings.Contains(string(body), m.calls[len(results)].After) {
			next = new(m.calls[len(results)])
			next.Args = strings.ReplaceAll(next.Args, PlanFile, string(planPath.Find(body)))
			if found := runningProcess.FindAllSubmatch(body, -1); found != nil {
				next.Args = strings.ReplaceAll(next.Args, ProcessID, string(found[len(found)-1][1]))
			}
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range reply(next, fmt.Sprint("call_", len(results)+1)) {
			var head struct{ Type string }
			if _ = json.Unmarshal([]byte(event), &head); head.Type != "" {
				_, _ = fmt.Fprintf(w, "event: %s\n", head.Type)
			}
			_, _ = fmt.Fprintf(w, "data: %s\n\n", strings.ReplaceAll(event, "\n", " "))
		}
	}
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // a string always encodes
	return string(encoded)
}

func anthropic(call *Call, id string) []string {
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"done"}`, "end_turn"
	if call != nil {
		block = `{"type":"tool_use","id":"` + id + `","name":` + quoted(call.Tool) + `,"input":{}}`
		delta, stop = `{"type":"input_json_delta","partial_json":`+quoted(call.Args)+`}`, "tool_use"
	}
	return []string{
		`{"type":"message_start","message":{"id":"msg_` + id + `","type":"message","role":"assistant","model":"scripted",
			"content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}

func openAI(call *Call, id string) []string {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]}`
	if call != nil && call.Freeform {
		item = `{"type":"custom_tool_call","call_id":"` + id + `","name":` + quoted(call.Tool) + `,"input":` + quoted(call.Args) + `}`
	} else if call != nil {
		item = `{"type":"function_call","call_id":"` + id + `","name":` + quoted(call.Tool) + `,"arguments":` + quoted(call.Args)
		if call.Namespace != "" {
			item += `,"namespace":` + quoted(call.Namespace)
		}
		item += `}`
	}
	return []string{
		`{"type":"response.created","response":{"id":"resp_` + id + `"}}`,
		`{"type":"response.output_item.done","item":` + item + `}`,
		`{"type":"response.completed","response":{"id":"resp_` + id + `"}}`,
	}
}

func google(call *Call, _ string) []string {
	part := `{"text":"done"}`
	if call != nil {
		part = `{"functionCall":{"name":` + quoted(call.Tool) + `,"args":` + call.Args + `}}`
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
}
