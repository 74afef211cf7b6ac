package chattest

import (
	"encoding/json"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/test/check"
)

// Says matches a message that has this part.
func Says(part string) func(Shown) bool {
	return func(m Shown) bool { return strings.Contains(m.Text, part) }
}

// ReplyTo is Stage.Reply, after a moment.
func (s *Scene) ReplyTo(who Who, on Shown, text, want string) (answer Shown, again func()) {
	s.TB.Helper()
	s.Think()
	return s.Reply(who, on, text, want)
}

// PutQuestion has the host ask in the group, and waits for the card.
func (s *Scene) PutQuestion(q api.Question) (*approval.Request, Shown) {
	s.TB.Helper()
	s.Think()
	q.Chat = s.Group().String()
	r, err := s.Gate.Ask(s.TB.Context(), s.Host.Token, q, "")
	s.Must(err)
	return r, s.CardOf(r, s.Group())
}

// AskEditable makes a call of Ana's that takes edits, and waits for its card in the group.
func (s *Scene) AskEditable(tool string, args any) (*approval.Request, Shown) {
	s.TB.Helper()
	s.Think()
	in := Call(s.Group(), "")
	in.Tool, in.Args, in.Editable = tool, mustJSON(args), true
	r := s.Submit(s.Host, in)
	return r, s.CardOf(r, s.Group())
}

// NextCardOf waits until a card in the group has closed for an edit, and returns the one that follows it.
func (s *Scene) NextCardOf(r *approval.Request, old Shown) Shown {
	s.TB.Helper()
	s.Think()
	s.Closed(s.Group(), old)
	return s.Await(s.Group(), func(m Shown) bool {
		_, approves := m.Button("Approve")
		return approves && IsCardOf(r)(m)
	})
}

// Write presses a button that asks for words, gives them in the service's way, and checks what the person is told.
func (s *Scene) Write(who Who, on Shown, label, text, want string) {
	s.TB.Helper()
	stage, hasDialogs := s.Stage.(DialogStage)
	if !hasDialogs {
		s.Tap(who, on, label, "reply to this card")
		s.ReplyTo(who, on, text, want)
		return
	}
	s.Think()
	check.Contains(s.TB, stage.OpenDialog(who, on, label).Submit("", text), want)
}

// StartEdit presses Edit on a card in the group, and returns the dialog. Where there are none, the
// bot's instructions stand for it, and a reply to them for its Submit.
func (s *Scene) StartEdit(who Who, on Shown) Dialog {
	s.TB.Helper()
	if stage, hasDialogs := s.Stage.(DialogStage); hasDialogs {
		s.Think()
		return stage.OpenDialog(who, on, "Edit")
	}
	s.Tap(who, on, "Edit", "Reply to the message below")
	instructions := s.Await(s.Group(), Says("Reply to this message"))
	return Dialog{Text: instructions.Text, Live: instructions.Live, Submit: func(name, text string) string {
		s.TB.Helper()
		answer, _ := s.ReplyTo(who, instructions, name+"="+text, "")
		if len(answer.Buttons) > 0 { // the new card, which can come first
			answer = s.Await(s.Group(), Says(Edited))
		}
		return answer.Text
	}}
}

func mustJSON(value any) []byte { return check.Must(json.Marshal(value)) }

// argument is a text among a request's arguments as they stand.
func (s *Scene) argument(r *approval.Request, name string) string {
	s.TB.Helper()
	var args map[string]any
	s.Must(json.Unmarshal(s.Request(r.ID).Args, &args))
	text, _ := args[name].(string)
	return text
}
