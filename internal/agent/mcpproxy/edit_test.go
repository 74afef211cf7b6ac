package mcpproxy

import (
	"errors"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/test/check"
)

const (
	editedWrite = `"name":"write","arguments":{"path":"b.txt","n":9007199254740993}`
	toldOfEdit  = `Assent: Ana edited this call, so these arguments take the place of yours: {\"path\":\"b.txt\"}.`
)

func (w *world) approveEdited(id, edit, comment string) {
	w.t.Helper()
	_, err := w.Gate.Decide(w.ctx, gate.Ballot{
		RequestID: id, Decision: api.ApproveOnce, Change: api.Edit{Edit: []byte(edit)}, Comment: comment, Who: w.Ana.Who(),
	})
	w.Must(err)
}

// list has the server list the tool write, with an output schema.
func (s *scene) list(outputSchema string) {
	s.t.Helper()
	const request = `{"id":100,"method":"tools/list"}`
	s.say(request)
	s.arrives(request)
	s.serve(resultLine(100, `"tools":[{"name":"write","outputSchema":`+outputSchema+`}]`))
	s.hear(`"tools"`)
}

func TestAnEditedCallArrivesInPlaceOfTheClients(t *testing.T) {
	s := newScene(t)
	s.list(`{"type":"object"}`)
	const rest = `,"api_key":"k3v7q2m5x4c6b7na","big":12345678901234567890.10,"deep":{"x":1e400}},"vendor":[1.0]`
	s.say(callLine(1, `"name":"write","arguments":{"n":1`+rest))
	s.approveEdited(s.until("pending").ID, `{"n": 9007199254740993.0}`, "less")
	s.arrives(callLine(1, `"name":"write","arguments":{"n":9007199254740993.0`+rest))
	s.serve(resultLine(1, `"content":[],"structuredContent":{}`))
	answer := s.hear("“less”", `"assent_comment"`)
	check.Equal(t, strings.Count(answer, `take the place of yours: {\"n\":9007199254740993.0}`), 2)
	s.until("approved/succeeded")
	s.nothingArrived()
}

// editedAfterTheHold is a scene whose call was edited and approved once its first try had been told to retry.
func editedAfterTheHold(t *testing.T) *scene {
	s := newScene(t)
	s.list(`{"type":"object"}`)
	s.say(callLine(1, write))
	id := s.until("pending").ID
	s.pass(DefaultHold)
	s.hear("still pending")
	s.approveEdited(id, `{"path": "b.txt"}`, "")
	return s
}

func TestAnEditHoldsForARetryAndAContinuation(t *testing.T) {
	s := editedAfterTheHold(t)
	s.say(callLine(2, write))
	s.arrives(callLine(2, editedWrite))
	s.serve(resultLine(2, `"resultType":"input_required","requestState":"s"`))
	s.hear("input_required")
	s.say(callLine(3, write+`,"requestState":"s"`))
	s.arrives(callLine(3, editedWrite+`,"requestState":"s"`))
	s.serve(`{"jsonrpc":"2.0","id":3,"error":{"code":-1,"message":"No."}}`)
	s.hear(toldOfEdit)
}

func TestOnlyTheEditedCallTakesOverAHooksApproval(t *testing.T) {
	s := newScene(t)
	call := api.Submission{Tool: "mcp__files__write", Args: []byte(`{"path":"a.txt","n":9007199254740993}`), Ask: true, Editable: true}
	hooked, err := s.Gate.Hook(s.ctx, s.Agent.Token, api.HookEvent{Stage: api.HookCall, Call: call}, "")
	s.Must(err)
	s.approveEdited(hooked.ID, `{"path": "b.txt"}`, "")
	_, err = s.Gate.Claim(s.ctx, s.Agent.Token, hooked.ID, call.Args, "key", 0)
	s.Must(err)

	s.say(callLine(1, write))
	s.pass(DefaultHold)
	s.hear("still pending")
	s.say(callLine(2, editedWrite))
	s.arrives(callLine(2, editedWrite))
	s.serve(resultLine(2, `"content":[]`))
	s.hear(toldOfEdit)
	check.Equal(t, s.until("approved/succeeded").ID, hooked.ID)
}

func TestTheModelHearsOfAnEditWhenTheServerDies(t *testing.T) {
	s := newScene(t)
	s.list(`{"type":"object"}`)
	s.say(callLine(1, write))
	s.approveEdited(s.until("pending").ID, `{"path": "b.txt"}`, "")
	s.arrives(callLine(1, editedWrite))
	s.upstream.s.end(errors.New("the server died"))
	s.hear("may have taken effect", toldOfEdit)
}

func TestAnEditThatAServerCouldMisreadIsNotRelayed(t *testing.T) {
	s := newScene(t)
	s.list(`{"type":"object"}`)
	s.say(callLine(1, `"name":"write","arguments":{"options":{"force":false}}`))
	s.approveEdited(s.until("pending").ID, `{"options": {"force": false, "Force": true}}`, "")
	s.hear("did not run", "cannot be relayed", `"isError":true`)
	s.until("approved/failed")
	s.nothingArrived()
}

func TestNoEditIsOfferedThatTheModelWouldNotHearOf(t *testing.T) {
	for _, c := range []struct{ schema, params string }{{`{"$ref":"#/$defs/a"}`, write}, {`{"type":"object"}`, write + `,"task":{}`}} {
		s := newScene(t)
		s.list(c.schema)
		s.say(callLine(1, c.params))
		check.Equal(t, s.until("pending").Editable, false)
	}
}

// A client may go by a list that it kept from an earlier session.
func TestNoEditIsOfferedForAToolThatWasNeverListed(t *testing.T) {
	s := newScene(t)
	s.say(callLine(1, write))
	check.Equal(t, s.until("pending").Editable, false)
}

func TestAnEditDoesNotRunForARetryThatWouldNotHearOfIt(t *testing.T) {
	s := editedAfterTheHold(t)
	s.say(callLine(2, write+`,"task":{}`))
	s.hear("did not run", `{\"path\":\"b.txt\"}`, `"error"`)
	s.until("approved/failed")
	s.nothingArrived()
}
