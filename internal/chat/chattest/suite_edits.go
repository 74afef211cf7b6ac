package chattest

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

// What someone who edits is told.
const (
	Edited      = "Edited, but not yet approved"
	EditedSince = "It was edited; use the newer card"
)

func editCases() cases {
	return cases{
		"an edit runs once its new card is approved":     anEditIsConfirmed,
		"an edit is bound to the call that was shown":    anEditIsBoundToItsRevision,
		"an invalid or denied edit leaves the call":      aRefusedEditLeavesTheCall,
		"only the right person edits":                    onlyTheRightPersonEdits,
		"a masked argument cannot be edited":             aMaskedArgumentCannotBeEdited,
		"text stays text throughout an edit":             textStaysTextInAnEdit,
		"a phone's punctuation is undone, and not quiet": aPhonesPunctuationIsUndone,
		"a caller that cannot run an edit gets none":     noEditForACallerThatCannotRunOne,
	}
}

type object = map[string]any

func (s *Scene) askRefund() (*approval.Request, Shown) {
	s.TB.Helper()
	return s.AskEditable("refund", object{"amount": 900, "order": "A1"})
}

// expectCall checks that a request is pending, with these arguments.
func (s *Scene) expectCall(r *approval.Request, args string) {
	s.TB.Helper()
	check.Equal(s.TB, string(s.Expect(r, api.StatusPending).Args), args)
}

func anEditIsConfirmed(t *testing.T, s *Scene) {
	r, old := s.askRefund()
	dialog := s.StartEdit(Ana, old)
	check.Contains(t, dialog.Text, "amount", "900", "order", "A1")
	check.Contains(t, dialog.Submit("amount", "90"), Edited)
	s.expectCall(r, `{"amount":90,"order":"A1"}`)

	fresh := s.NextCardOf(r, old)
	check.Contains(t, fresh.Text, "Ana edited amount", "-amount: 900", "+amount: 90")
	s.Tap(Ana, old, "Approve once", EditedSince)
	s.Expect(r, api.StatusPending)
	s.Tap(Ana, fresh, "Approve once", Decided)
	claimed, err := s.Gate.Claim(t.Context(), s.Host.Token, r.ID, r.Args, "", 0)
	s.Must(err)
	check.Equal(t, string(s.Wire(claimed).Edit), `{"amount":90}`)
}

func anEditIsBoundToItsRevision(t *testing.T, s *Scene) {
	r, old := s.askRefund()
	begunEarlier := s.StartEdit(Ana, old)
	_, again := s.ReplyTo(Ana, old, "/edit amount=90", Edited)
	fresh := s.NextCardOf(r, old)

	check.Contains(t, begunEarlier.Submit("order", "B2"), EditedSince)
	s.Tap(Ana, old, "Edit", EditedSince)
	s.ReplyTo(Ana, old, "/edit order=B2", EditedSince)
	s.expectCall(r, `{"amount":90,"order":"A1"}`)

	s.ReplyTo(Ana, fresh, "/edit amount=9", Edited)
	s.NextCardOf(r, fresh)
	again()
	s.expectCall(r, `{"amount":9,"order":"A1"}`)
}

func aRefusedEditLeavesTheCall(t *testing.T, s *Scene) {
	s.SetRules(policy.Options{}, policy.Rule{Name: "cap", When: "args.amount > 1000", Effect: policy.Deny})
	r, shown := s.askRefund()
	dialog := s.StartEdit(Ana, shown)
	for value, why := range map[string]string{
		"ninety": "write its new value as JSON", "true": "is a number", "900": "changes nothing", "9000": "denied by rule",
	} {
		check.Contains(t, dialog.Submit("amount", value), why)
		s.expectCall(r, `{"amount":900,"order":"A1"}`)
	}
	check.Contains(t, dialog.Submit("amount", "90"), Edited)
}

func onlyTheRightPersonEdits(t *testing.T, s *Scene) {
	r, shown := s.askRefund()
	s.Tap(Cy, shown, "Edit", NotAuthorized)
	s.Tap(Ben, shown, "Edit", NotYours)
	s.ReplyTo(Cy, shown, "/edit amount=1", "You are not enrolled")
	s.ReplyTo(Ben, shown, "/edit amount=1", NotYours)

	// The reason why this is no edit would name the arguments.
	s.Limit(approval.Chat{Place: s.Group(), Brief: true})
	answer, _ := s.ReplyTo(Ana, shown, "/edit total=1", "has not been shown the whole request")
	if strings.Contains(answer.Text, "amount") {
		t.Errorf("a brief chat is told %q", answer.Text)
	}
	s.expectCall(r, `{"amount":900,"order":"A1"}`)
}

func aMaskedArgumentCannotBeEdited(t *testing.T, s *Scene) {
	r, shown := s.AskEditable("login", object{"password": "right-horse-9", "user": "ana"})
	dialog := s.StartEdit(Ana, shown)
	if strings.Contains(dialog.Text, "password") || strings.Contains(dialog.Text, "right-horse") {
		t.Errorf("the secret is on offer in %q", dialog.Text)
	}
	s.ReplyTo(Ana, shown, "/edit password=other", "holds a masked secret")
	check.Contains(t, dialog.Submit("user", "ben"), Edited)
	check.Equal(t, s.Request(r.ID).Edit.Fields, `{"user":"ben"}`)
}

func textStaysTextInAnEdit(t *testing.T, s *Scene) {
	r, shown := s.AskEditable("post", object{"text": hostile, "<!here> evil.example :x:": 1})
	dialog := s.StartEdit(Ana, shown)
	check.Contains(t, dialog.Text, hostile)
	check.DeepEqual(t, dialog.Live, nil)
	refusal, _ := s.ReplyTo(Ana, shown, "/edit nothing=1", "<!here> evil.example")
	check.DeepEqual(t, refusal.Live, nil)

	check.Contains(t, dialog.Submit("text", "now "+hostile), Edited)
	check.Equal(t, s.argument(r, "text"), "now "+hostile)
	check.DeepEqual(t, s.NextCardOf(r, shown).Live, nil)
}

func aPhonesPunctuationIsUndone(t *testing.T, s *Scene) {
	r, shown := s.AskEditable("shell", object{"command": "git commit"})
	dialog := s.StartEdit(Ana, shown)
	check.Contains(t, dialog.Submit("command", "git commit -m «fix»"), "cannot tell what your app put")
	check.Contains(t, dialog.Submit("command", "git commit —amend -m “it’s done”"), Edited, "back into plain characters")
	check.Equal(t, s.argument(r, "command"), `git commit --amend -m "it's done"`)
}

func noEditForACallerThatCannotRunOne(t *testing.T, s *Scene) {
	r, shown := s.Ask(s.Group(), "ls")
	if _, offered := shown.Button("Edit"); offered {
		t.Error("Edit is on offer")
	}
	answer, _ := s.Press(Ana, shown, "appr:e:0:"+r.ID)
	check.Equal(t, answer, "Invalid action")
	s.ReplyTo(Ana, shown, "/edit ls -l", "cannot be edited")
	s.expectCall(r, `{"command":"ls"}`)
}
