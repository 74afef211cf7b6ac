package bot

import (
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/test/check"
)

const (
	refund = `{"order":"A1","amount":900}`
	shell  = `{"command":"ls","timeout":5}`
)

func callWith(args string) editable {
	c := editable{fields: card.Fields(api.Request{Args: []byte(args)})}
	if strings.HasPrefix(args, `{"command"`) {
		c.command = "command"
	}
	return c
}

func TestEditsAreReadAsPeopleTypeThem(t *testing.T) {
	for _, c := range []struct{ args, text, want, told string }{
		{refund, "/edit amount=90", `{"amount":90}`, ""},
		{refund, "/EDIT@assent_bot  Amount = 90 ", `{"amount":90}`, ""},
		{refund, "/edit\r\namount=90\r\n\r\norder=B2\r\n", `{"amount":90,"order":"B2"}`, ""},
		{refund, "/edit\u00a0amount=\u00a090", `{"amount":90}`, ""},
		{refund, "/edit ```\namount=90\n```", `{"amount":90}`, ""},
		{refund, "order=`B2`", `{"order":"B2"}`, ""},
		{refund, "order=007", `{"order":"007"}`, ""},
		{refund, `order="B2"`, `{"order":"B2"}`, "left out the quotes"},
		{refund, "order=“B2”", `{"order":"B2"}`, "left out the quotes"},
		{refund, "order=Ana’s", `{"order":"Ana’s"}`, "may have put in"},
		{`{"tags":["a"]}`, "tags=[“b”]", `{"tags":["b"]}`, "back into plain"},
		{`{"text":"a\n"}`, "b\nc", `{"text":"b\nc\n"}`, ""},
		{shell, "/edit ls -l", `{"command":"ls -l"}`, ""},
		{shell, "/edit TIMEOUT=5 make", `{"command":"TIMEOUT=5 make"}`, ""},
		{shell, "/edit command=a\nB=1 c\ntimeout=9", `{"command":"a\nB=1 c","timeout":9}`, ""},
		{shell, "/edit go test —race ./…", `{"command":"go test --race ./..."}`, "back into plain"},
		{shell, "/edit echo ‘a’ „b“", `{"command":"echo 'a' \"b\""}`, "back into plain"},
		{shell, "/edit `ls -l`", `{"command":"ls -l"}`, ""},
		{shell, "/edit cat `a b`", "{\"command\":\"cat `a b`\"}", "new backticks"},
		{`{"command":"echo “a”"}`, "/edit echo -n “a”", `{"command":"echo -n “a”"}`, ""},
		{`{"command":"echo “a”"}`, "/edit echo “a” “b”", `{"command":"echo “a” “b”"}`, "may have put in"},
	} {
		t.Run(c.text, func(t *testing.T) {
			change := callWith(c.args).readText(c.text)
			check.Equal(t, change.mistake, "")
			check.Equal(t, string(api.Object(change.fields)), c.want)
			check.Contains(t, change.confirmation(), c.told)
			check.Equal(t, change.confirmation() == answerEdited+".", c.told == "")
		})
	}
}

func TestAnEditThatCouldMeanTwoThingsIsRefused(t *testing.T) {
	for _, c := range []struct{ args, text, why string }{
		{refund, "/edit", "The edit is empty"},
		{refund, "/edit 90", `You can edit "order" or "amount"`},
		{refund, "/edit amount: 90", "name and ="},
		{refund, "/edit amount=90,50", "as JSON"},
		{refund, "/edit amount=1,000", "as JSON"},
		{refund, "/edit amount=$90", "as JSON"},
		{refund, "/edit amount=90\namount=9", "Give each argument once"},
		{refund, "/edit order=B2\namuont=90", "name and ="},
		{refund, "/edit order=B2 amount=90", "on a line of its own"},
		{refund, "/edit order=B2, Amount = 90", "on a line of its own"},
		{shell, "/edit rm –f a", "cannot tell"},
		{shell, "/edit echo a » b", "cannot tell"},
	} {
		check.Contains(t, callWith(c.args).readText(c.text).mistake, c.why)
	}
}

func TestADialogChangesOnlyWhatWasTouched(t *testing.T) {
	call := callWith(`{"text":" a\nb\n","tabs":"a\tb","long":"` + strings.Repeat("x", chat.MaxTyped+1) + `","n":1}`)
	dialog := call.dialog()
	check.Equal(t, len(dialog.Inputs), 2)
	check.Contains(t, dialog.Note, "which stay as they are: 2")
	change, inputID := call.readForm(&chat.Form{Texts: map[string]string{dialog.Inputs[0].ID: "a\r\nb", dialog.Inputs[1].ID: "2"}})
	check.Equal(t, string(api.Object(change.fields)), `{"n":2}`)
	check.Equal(t, inputID, dialog.Inputs[1].ID)
}

func TestEveryKindOfNewsIsKnownByItsStart(t *testing.T) {
	var now time.Time
	messages := []card.Message{card.Reminder(card.Listing{Count: 2}, now, now), card.Summary(approval.Summary{}, nil, nil)}
	for _, kind := range []approval.OutgoingKind{
		approval.OutgoingNotice, approval.OutgoingFinished, approval.OutgoingFailed, approval.OutgoingWaiting,
	} {
		messages = append(messages, card.News(approval.Outgoing{Kind: kind, Agent: "bot"}, now))
	}
	for _, m := range messages {
		check.Equal(t, isNews(chat.Posted{Text: m.Text}), true)
		check.Equal(t, isNews(chat.Posted{Text: m.Text, IsQuote: true}), false)
	}
}
