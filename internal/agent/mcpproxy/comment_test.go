package mcpproxy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
)

func (w *world) approveSaying(comment string) {
	w.t.Helper()
	_, err := w.Gate.Decide(w.ctx, gate.Ballot{RequestID: w.until("pending").ID, Decision: api.ApproveOnce, Comment: comment, Who: w.Ana.Who()})
	w.Must(err)
}

func TestAnApprovalsCommentJoinsTheServersAnswer(t *testing.T) {
	const note = `Assent: whoever approved this call said: “say \"hi\"”.`
	const block = `{"type":"text","text":"` + note + `"}`
	const open, closed = `{"type":"object"}`, `{"type":"object","properties":{"n":{}},"additionalProperties":false}`
	const own, kept = `"content":[{"type":"new"}],"structuredContent":{"n":9007199254740993}`, `"content":[{"type":"new"},` + block + `],"structuredContent":{"n":9007199254740993`
	s := newScene(t)
	for id, c := range []struct{ schema, listed, answer, want string }{
		{open, open, `"result":{}`, `"result":{"content":[` + block + `]}`},
		{open, open, `"error":{"code":-1,"message":"No."}`, `"message":"No. ` + note + `"`},
		{open, open, `"result":{` + own + `}`, kept + `,"assent_comment":"` + note + `"}`},
		{closed, `"properties":{"n":{},"assent_comment":{"type":"string"}}`, `"result":{` + own + `}`, kept + `,"assent_comment":"` + note + `"}`},
		{`{"$ref":"#/$defs/a"}`, `{"$ref":"#/$defs/a"}`, `"result":{` + own + `}`, kept + `}`},
	} {
		list := fmt.Sprintf(`{"id":%d,"method":"tools/list"}`, id+100)
		s.say(list)
		s.arrives(list)
		s.serve(resultLine(id+100, `"tools":[{"name":"write","vendor":1.0,"outputSchema":`+c.schema+`}]`))
		s.hear(c.listed, `"vendor":1.0`)

		s.say(callLine(id, write))
		s.approveSaying(`say "hi"`)
		s.arrives(callLine(id, write))
		s.serve(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s}`, id, c.answer))
		s.hear(c.want)
	}
}

func TestAnApprovalsCommentWaitsForTheLastAnswer(t *testing.T) {
	s := newScene(t)
	s.say(callLine(1, write))
	s.approveSaying("then tell Ben")
	s.arrives(callLine(1, write))
	s.serve(resultLine(1, `"resultType":"input_required","requestState":"s"`))
	if first := s.hear("input_required"); strings.Contains(first, "Ben") {
		t.Errorf("the client got %s", first)
	}
	s.say(callLine(2, write+`,"requestState":"s"`))
	s.arrives(callLine(2, write+`,"requestState":"s"`))
	s.serve(resultLine(2, `"content":[]`))
	s.hear("then tell Ben")
}
