package mcpserve_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/mcpserve"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/httpapi/apitest"
	"github.com/assent/assent/test/check"
)

const whichDatabase = `{"question": "Which database?", "choices": ["SQLite", "PostgreSQL"]}`

// pending waits until exactly one request is pending, and returns it.
func (p peer) pending() api.Request {
	var found []api.Request
	ana := p.Client(p.Ana)
	check.Await(p.TB, "one pending request", func() bool {
		found = nil
		for r, err := range ana.Requests(p.TB.Context(), client.RequestQuery{Status: api.StatusPending}) {
			p.Must(err)
			found = append(found, r)
		}
		return len(found) == 1
	})
	return found[0]
}

// ask calls ask_person as call does, and has meanwhile act on its question.
func (p peer) ask(args, want string, meanwhile func(question api.Request)) {
	p.TB.Helper()
	done := make(chan struct{})
	go func() {
		defer close(done)
		meanwhile(p.pending())
	}()
	p.call("ask_person", args, want)
	<-done
}

// askPastTheHold leaves a question open with no call waiting for it, and returns its id.
func (p peer) askPastTheHold() (id string) {
	p.TB.Helper()
	p.ask(whichDatabase, "error: No answer yet…Call again", func(question api.Request) {
		id = question.ID
		p.pass(mcpserve.DefaultHold)
	})
	return id
}

// pass moves the server's clock on, once something waits for that moment.
func (p peer) pass(d time.Duration) {
	p.Must(p.clock.AwaitTimer(p.TB.Context(), p.clock.Now().Add(d)))
	p.clock.Advance(d)
}

func (p peer) answer(id string, texts ...string) {
	_, err := p.Client(p.Ana).Answer(p.TB.Context(), id, texts...)
	p.Must(err)
}

func TestAskPerson(t *testing.T) {
	s := newGate(t, true)
	p := connect(s, s.Agent, "shop")
	p.ask(`{"question": "Which?", "choices": ["a", "b"], "multiple": true, "other": true, "project": "blog"}`, "ok: Ana answered: “b”, “c”.",
		func(question api.Request) {
			if question.Project != "shop" {
				t.Errorf("the model moved the question to %q", question.Project)
			}
			p.answer(question.ID, "c", "b")
		})
	p.ask(whichDatabase, "error: No answer: Ana skipped…Do not assume", func(question api.Request) { p.Decide(p.Ana, question.ID, api.Deny) })
	p.call("ask_person", `{"question": " "}`, "error: No answer…question is missing")
	p.call("ask_person", `{"question": "Which?", "choices": ["a", "A"]}`, "error: …would read the same")
	s.Stop()
	p.call("ask_person", whichDatabase, "error: No answer…not answering")
}

func TestAQuestionOutlastsTheHold(t *testing.T) {
	s := newGate(t, true)
	p := connect(s, s.Agent, "")
	id := p.askPastTheHold()
	check.Equal(t, p.askPastTheHold(), id)
	p.answer(id, "SQLite")
	p.call("ask_person", whichDatabase, "ok: Ana answered: “SQLite”")

	// An answer is collected once, and then the same words are a new question.
	p.ask(whichDatabase, "ok: …PostgreSQL", func(question api.Request) { p.answer(question.ID, "PostgreSQL") })
}

func TestAnOldAnswerIsNotGivenToANewQuestion(t *testing.T) {
	s := newGate(t, true)
	p := connect(s, s.Agent, "")
	p.answer(p.askPastTheHold(), "SQLite")
	p.clock.Advance(10 * time.Minute)
	p.ask(whichDatabase, "ok: …PostgreSQL", func(question api.Request) { p.answer(question.ID, "PostgreSQL") })
}

func TestAQuestionThatNobodyWaitsForIsWithdrawn(t *testing.T) {
	s := newGate(t, true)
	p := connect(s, s.Agent, "")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = p.session.CallTool(ctx, &mcp.CallToolParams{Name: "ask_person", Arguments: json.RawMessage(whichDatabase)})
	}()
	id := p.pending().ID
	cancel()
	check.Await(t, "the withdrawal", func() bool { return s.Request(id).Reason == api.ReasonCallerCancelled })

	id = p.askPastTheHold()
	p.leave()
	check.Equal(t, s.Request(id).Reason, api.ReasonCallerCancelled)
}

func TestNotifyPerson(t *testing.T) {
	s := newGate(t, true)
	connect(s, s.Agent, "").call("notify_person", `{"text": "Done."}`, "error: …nobody to tell")
	p := connect(s, s.Token(approval.Token{Agent: "mine", Owner: "Ana"}), "")
	p.call("notify_person", `{"text": " "}`, "error: …text is missing")
	for range gate.NoticesPerWindow {
		p.call("notify_person", `{"text": "Done."}`, "ok: Left in Ana's inbox only")
	}
	p.call("notify_person", `{"text": "Done."}`, "error: …which is the limit")
}

func TestAnActionKeepsItsName(t *testing.T) {
	s := apitest.New(t, gate.Config{Queue: true, Actions: []gate.Action{anything{Name: "notify_person", Schema: []byte(`{"type": "object"}`)}}})
	connect(s, s.Agent, "shop").call("notify_person", `{"to": "Ben"}`, "ok: Proposed, not done")
}
