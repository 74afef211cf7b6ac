package slack_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/slack/slacktest"
	"github.com/assent/assent/test/check"
)

func TestNoDialogOpensForSomeoneWhoMayNotDecide(t *testing.T) {
	s := newScene(t)
	_, question := s.PutQuestion(api.Question{Question: "What name?", Initiator: "Ana"})
	_, call := s.AskEditable("refund", map[string]int{"amount": 900})
	for who, want := range map[chattest.Who]string{ben: "Not your", chattest.Cy: chattest.NotAuthorized} {
		s.Tap(who, question, "Type an answer", want)
		s.Tap(who, call, "Edit", want)
		check.Equal(t, len(s.slack.Views(user(who))), 0)
	}
}

func TestAPauseKeepsADialogOpenWithWhatWasTyped(t *testing.T) {
	s := newScene(t)
	r, shown := s.PutQuestion(api.Question{Question: "What name?"})
	dialog := s.on.OpenDialog(ana, shown, "Type an answer")
	s.Tell(ben, s.Group(), "/pause", "paused")
	check.Contains(t, dialog.Submit("", "orders"), "The gate is paused")
	check.Equal(t, s.slack.Views(user(ana))[0].Closed, false)
	s.Tell(ben, s.Group(), "/resume", "running")
	check.Contains(t, dialog.Submit("", " \n"), "The answer is empty")
	check.Equal(t, dialog.Submit("", "orders"), chattest.AnswerSent)
	check.DeepEqual(t, s.Request(r.ID).Answer, []string{"orders"})
}

func TestAReplyThatIsAlsoSentToTheChatAnswersAndAFileDoesNot(t *testing.T) {
	s := newScene(t)
	r := check.Must(s.Gate.Ask(t.Context(), s.Host.Token, api.Question{Question: "What name?", Initiator: "Ana"}, ""))
	shown := s.CardOf(r, s.Account(ana).Place())
	reply := func(option slacktest.SayOption) string {
		return s.told(user(ana), func() *slacktest.Delivery { return s.slack.SayInThread(user(ana), shown.ID, "orders", option) })
	}
	check.Contains(t, reply(slacktest.WithFile()), "only text")
	check.Contains(t, reply(slacktest.AlsoToChannel()), chattest.AnswerSent)
	check.DeepEqual(t, s.Request(r.ID).Answer, []string{"orders"})
}
