package mcpserve_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/agent/mcpserve"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/web/httpapi/apitest"
	"github.com/assent/assent/test/check"
)

// anything is an action that accepts any arguments.
type anything api.Action

func (a anything) Describe() api.Action                                 { return api.Action(a) }
func (anything) Prepare(store.Reader, gate.Proposed) (gate.Plan, error) { return gate.Plan{}, nil }

func newGate(t *testing.T, queue bool) *apitest.Server {
	return apitest.New(t, gate.Config{Queue: queue, Actions: append(board.Actions(),
		anything{Name: "deploy", Schema: []byte(`{"type": "object", "properties": {"project": {"type": "string"}}}`)},
		anything{Name: "broken", Schema: []byte(`{"type": "array"}`)},
	)})
}

type peer struct {
	*apitest.Server
	session *mcp.ClientSession
	clock   *clock.Fake // the MCP server's, and not the gate's
	stopped chan struct{}
}

func connect(s *apitest.Server, holder gatetest.Credential, project string) peer {
	p := peer{Server: s, clock: clock.NewFake(), stopped: make(chan struct{})}
	config := mcpserve.Config{
		Gate: s.Client(holder, client.WithPatience(0)), Project: project, Builtin: []api.Action{board.Actions()[0].Describe()},
		Hold: mcpserve.DefaultHold, Clock: p.clock, Log: s.Log,
	}
	near, far := mcp.NewInMemoryTransports()
	go func() {
		defer close(p.stopped)
		_ = mcpserve.Run(s.TB.Context(), config, far) // it ends with its client, or with the test
	}()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.TB.Context(), near, nil)
	s.Must(err)
	p.session = session
	s.TB.Cleanup(p.leave)
	return p
}

// leave closes the client, and waits until the server has stopped.
func (p peer) leave() {
	_ = p.session.Close() // it may be closed already
	<-p.stopped
}

// tools returns each tool as JSON, by its name.
func (p peer) tools() map[string]string {
	tools := map[string]string{}
	for tool, err := range p.session.Tools(p.TB.Context(), nil) {
		p.Must(err)
		text, err := json.Marshal(tool)
		p.Must(err)
		tools[tool.Name] = string(text)
	}
	return tools
}

// call checks a result, whose text counts as starting with "error: " or "ok: ", and returns any proposal's id.
func (p peer) call(tool, args, want string) (id string) {
	p.TB.Helper()
	result, err := p.session.CallTool(p.TB.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	p.Must(err)
	text := map[bool]string{true: "error: ", false: "ok: "}[result.IsError] + result.Content[0].(*mcp.TextContent).Text
	check.Contains(p.TB, text, strings.Split(want, "…")...)
	_, id, _ = strings.Cut(text, "Proposal id: ")
	return id
}

func TestAToolOnlyProposes(t *testing.T) {
	p := connect(newGate(t, true), gatetest.Credential{Secret: "unknown"}, "")
	p.call("create_task", `{"title": "a"}`, "error: No request was sent…token")
	connect(p.Server, p.Ana, "").call("list_tasks", `{}`, "error: …person's token")

	p = connect(p.Server, p.Agent, "shop")
	tools := p.tools()
	check.Contains(t, tools["create_task"], "only when the user has asked")
	check.Contains(t, tools["list_tasks"]+p.Logged(), `"readOnlyHint":true`, "action=broken")
	if len(tools) != 8 || strings.Contains(tools["create_task"], `"project"`) {
		t.Errorf("the tools are %v", tools)
	}
	first := p.call("create_task", `{"title": "Add /digest"}`, "ok: Proposed, not done")
	second := p.call("create_task", `{"title": "Test it"}`, "ok: Proposed, not done")
	p.call("list_tasks", `{}`, `ok: …"tasks":[]`)
	p.call("proposal_status", `{"id": "`+first+`"}`, "ok: Proposed, not done")
	p.Decide(p.Ana, first, api.ApproveOnce)
	p.Decide(p.Ana, second, api.ApproveOnce)
	p.call("proposal_status", `{"id": "`+first+`"}`, "ok: …It succeeded…Created SHOP-1")
	p.call("list_tasks", `{"limit": 1}`, `ok: …"more":true…SHOP-2`)
	p.call("task_detail", `{"id": "shop-1"}`, "ok: …Add /digest")

	p.call("task_detail", `{"id": "SHOP-9"}`, "error: …there is no task SHOP-9")
	p.call("list_tasks", `{"lifecycle": "done"}`, "error: …lifecycle must be")
	p.call("proposal_status", `{"id": "none"}`, "error: ")
	p.call("set_task_lifecycle", `{"id": "SHOP-1", "lifecycle": "verified"}`, "error: No request was sent…only a person")
}

func TestTheModelIsToldOfAnEditedProposal(t *testing.T) {
	s := newGate(t, true)
	p := connect(s, s.Agent, "shop")
	id := p.call("create_task", `{"title": "Add /digest"}`, "ok: Proposed, not done")
	_, err := s.Client(s.Ana).Decide(t.Context(), id, api.Verdict{Decision: api.ApproveOnce, Edit: new(json.RawMessage(`{"title": "Add /summary"}`))})
	s.Must(err)
	p.call("proposal_status", `{"id": "`+id+`"}`, `ok: …Ana edited this call…{"title":"Add /summary"}…It succeeded`)
	p.call("task_detail", `{"id": "SHOP-1"}`, "ok: …Add /summary")

	// Some clients show the model only this part.
	result, err := p.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "proposal_status", Arguments: map[string]string{"id": id}})
	s.Must(err)
	check.Contains(t, string(check.Must(json.Marshal(result.StructuredContent))), `"edit":{"title":"Add /summary"}`, "Ana edited this call")
}

func TestTheModelNamesAProjectAndArgumentsStayExact(t *testing.T) {
	s := newGate(t, true)
	p := connect(s, s.Token(approval.Token{Agent: "two", Projects: []string{"blog", "shop"}}), "")
	check.Contains(t, p.tools()["create_task"], `"enum":["blog","shop"]`)
	p.call("create_task", `{"title": "a"}`, "error: No request was sent…must name one of: blog, shop")
	p.call("create_task", `{"title": "a", "project": 1}`, "error: …project must be a string")
	p.call("create_task", `{"title": "a", "title": "b", "project": "shop"}`, "error: …duplicate key")
	p.call("create_task", `[]`, "error: …JSON object")
	r := s.Request(p.call("deploy", `{"project": "site", "n": 12345678901234567890.10, "assent_project": "blog"}`, "ok: "))
	check.Contains(t, r.Project+string(r.Args), `blog{"n":12345678901234567890.10,"project":"site"}`)
}

func TestWithNobodyToAskNoRequestIsSent(t *testing.T) {
	s := newGate(t, false)
	connect(s, s.Agent, "").call("create_task", `{"title": "a"}`, "error: …no request was sent")
}

func TestAGateThatIsDown(t *testing.T) {
	s := newGate(t, true)
	s.Stop()
	p := connect(s, s.Agent, "")
	if tools := p.tools(); tools["create_task"] == "" || tools["deploy"] != "" {
		t.Errorf("the tools are %v", tools)
	}
	const down = "error: No request was sent…not answering…assent serve"
	p.call("deploy", `{}`, down)
	s.Start()
	p.call("deploy", `{}`, "ok: Proposed, not done")

	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost {
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
	p.call("deploy", `{}`, "error: …may or may not appear")
	s.Stop()
	p.call("deploy", `{}`, down)
	p.call("list_tasks", `{}`, "error: …not answering")
}
