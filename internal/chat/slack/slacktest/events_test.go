package slacktest_test

import (
	"testing"
	"time"

	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"

	"github.com/assent/assent/internal/chat/slack/slacktest"
)

// nextEvent returns the next Events API event, which must be a T, with its event_id and envelope.
func nextEvent[T any](a *app) (*T, string, socketmode.Request) {
	a.t.Helper()
	event := a.next(socketmode.EventTypeEventsAPI)
	outer := event.Data.(slackevents.EventsAPIEvent)
	return outer.InnerEvent.Data.(*T), outer.Data.(*slackevents.EventsAPICallbackEvent).EventID, *event.Request
}

func TestAMentionArrivesAsSlackEscapesIt(t *testing.T) {
	s := newScene(t)
	a := s.connect()
	parent := s.post(ops, text("parent"))
	d := s.Mention(ana, ops, parent.TS, "a && <b> &lt; @ben https://a.example")
	got, _, _ := nextEvent[slackevents.AppMentionEvent](a)
	equal(t, "text", got.Text, "<@U0ASSENT> a &amp;&amp; &lt;b&gt; &amp;lt; <@UBEN> <https://a.example>")
	equal(t, "text as seen", d.Message.Text, "@assent a && <b> &lt; @ben https://a.example")
	equal(t, "place", []string{got.User, got.Channel, got.ThreadTimeStamp, got.TimeStamp}, []string{ana, ops, parent.TS, d.Message.TS})
}

func TestEventsNeedMembershipAndScopes(t *testing.T) {
	s := newScene(t)
	s.connect()
	s.AddChannel("CELSE", slacktest.WithoutBot)
	equal(t, "attempts without the bot", s.Mention(ana, "CELSE", "", "hi").Attempts(), 0)
	s.SetScopes("chat:write")
	attempts := s.Mention(ana, ops, "", "hi").Attempts() + s.Say(ana, "hi").Attempts() + s.Command(ana, ops, "").Attempts()
	equal(t, "attempts without scopes", attempts, 0)
}

func TestADMTellsPeopleFromBotsAndEchoesTheApp(t *testing.T) {
	s := newScene(t)
	a := s.connect()
	s.Say(ana, "yes")
	s.Say(ana, "yes", slacktest.AsBot())
	s.Say(ana, "yes", slacktest.AsWorkflow())
	must(t, s.update(s.post(ana, text("hi")), text("bye")))

	for _, want := range [][]string{
		{ana, "", ""}, {ana, "B0OTHER", ""}, {ana, "B0WORKFLOW", "bot_message"},
		{slacktest.BotUser, slacktest.BotID, ""}, {"", "", "message_changed"},
	} {
		got, _, _ := nextEvent[slackevents.MessageEvent](a)
		equal(t, "user, bot, subtype", []string{got.User, got.BotID, got.SubType}, want)
		equal(t, "place", []string{got.Channel, got.ChannelType}, []string{s.DM(ana), "im"})
	}
}

func TestAnUnackedEventIsRetriedUnderItsID(t *testing.T) {
	s := newScene(t)
	d := s.Say(ana, "hi") // No socket is open yet.
	a := s.connect()
	var envelope socketmode.Request
	for i, wait := range []time.Duration{3 * time.Second, time.Minute, 5 * time.Minute} {
		s.clock.Advance(wait)
		var id string
		_, id, envelope = nextEvent[slackevents.MessageEvent](a)
		equal(t, "id, retry", []any{id, envelope.RetryAttempt}, []any{d.EventID, i + 1})
	}
	must(t, a.Ack(envelope))
	d.AwaitAck(t)

	d.Redeliver()
	_, id, envelope := nextEvent[slackevents.MessageEvent](a)
	equal(t, "id, retry", []any{id, envelope.RetryAttempt}, []any{d.EventID, 4})
}
