package slacktest_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/assent/assent/internal/chat/slack/slacktest"
)

func TestAPressNamesThePersonTheCardAndTheButton(t *testing.T) {
	s := newScene(t)
	s.AddChannel("CSHARED", slacktest.Shared)
	m := s.post("CSHARED", card("ls"))
	a := s.connect()

	d := s.Press(eve, m, "Approve")
	press, envelope := a.interaction()
	action := press.ActionCallback.BlockActions[0]
	equal(t, "person", []string{press.User.ID, press.User.TeamID, press.Team.ID}, []string{eve, "TOTHER", "TOTHER"})
	equal(t, "card", []string{press.Container.ChannelID, press.Container.MessageTs}, []string{"CSHARED", m.TS})
	equal(t, "button", []string{action.ActionID, action.Value}, []string{"approve", "request-1"})
	equal(t, "acked unasked", d.Acked(), false)
	must(t, a.Ack(envelope))
	d.AwaitAck(t)

	d.Redeliver()
	repeat, second := a.interaction()
	equal(t, "same payload, same envelope", []bool{repeat.TriggerID == press.TriggerID, second.EnvelopeID == envelope.EnvelopeID}, []bool{true, false})

	for _, team := range []string{"TOTHER", ""} {
		s.ForgePress(ana, m, slacktest.Button{BlockID: "b", ActionID: "approve", Value: "any"}, slacktest.ViaTeam(team))
		press, _ = a.interaction()
		equal(t, "forged", []string{press.User.TeamID, press.Team.ID, press.ActionCallback.BlockActions[0].Value}, []string{slacktest.Team, team, "any"})
	}
}

func TestAForgedPressNeedsNoBlockID(t *testing.T) {
	s := newScene(t)
	a := s.connect()
	s.ForgePress(ana, slacktest.Message{Channel: ops, TS: "1.000000"}, slacktest.Button{Value: "any"})
	press, _ := a.interaction()
	equal(t, "block actions", len(press.ActionCallback.BlockActions), 1)
}

func TestAPressBetweenTwoRunsIsLost(t *testing.T) {
	s := newScene(t)
	m := s.post(ops, card("ls"))
	s.connect().stop()
	s.Await(t, "no socket", func() bool { return s.Sockets() == 0 })
	lost := s.Press(ana, m, "Approve")

	a := s.connect()
	s.clock.Advance(time.Hour)
	s.Press(ben, m, "Approve")
	press, _ := a.interaction()
	equal(t, "presser", press.User.ID, ben)
	equal(t, "lost", lost.Lost(), true)
}

func TestALateAckDoesNotCount(t *testing.T) {
	s := newScene(t)
	a := s.connect()
	d := s.Press(ana, s.post(ops, card("ls")), "Approve")
	_, envelope := a.interaction()
	s.clock.Advance(3*time.Second + time.Millisecond)
	must(t, a.Ack(envelope))
	s.Await(t, "the late ack", d.AckedLate)
	equal(t, "acked", d.Acked(), false)
}

func TestAResponseURLOverwritesTheCardUnlessToldNotTo(t *testing.T) {
	s := newScene(t)
	m := s.post(ops, card("ls"))
	address := s.Press(ana, m, "Approve").ResponseURL
	s.RemoveBot(ops)

	must(t, slack.PostWebhook(address, &slack.WebhookMessage{Text: "Not yours"}))
	must(t, s.tryPost("", text("Still not"), slack.MsgOptionResponseURL(address, slack.ResponseTypeEphemeral)))
	equal(t, "ephemerals, edits", []int{len(s.Ephemerals(ana)), s.Current(m).Edits}, []int{2, 0})

	s.postJSON(address, "", `{"text":"Oops"}`)
	equal(t, "card", s.Current(m).Text, "Oops")
	s.postJSON(address, "", `{"delete_original":true}`)
	equal(t, "messages", len(s.Messages(ops)), 0)
}

func TestAResponseURLWorksFiveTimesInHalfAnHour(t *testing.T) {
	s := newScene(t)
	used, old := s.Command(ana, ops, "").ResponseURL, s.Command(ana, ops, "").ResponseURL
	for range 5 {
		must(t, slack.PostWebhook(used, &slack.WebhookMessage{Text: "hi"}))
	}
	status, answer := s.postJSON(used, "", `{"text":"hi"}`)
	equal(t, "sixth", []any{status, answer["error"]}, []any{http.StatusNotFound, "used_url"})

	s.clock.Advance(31 * time.Minute)
	_, answer = s.postJSON(old, "", `{"text":"hi"}`)
	equal(t, "late", answer["error"], "expired_url")
}

func TestTheAckOfACommandCarriesItsReply(t *testing.T) {
	s := newSceneWith(t, slacktest.Options{Command: "/gate"})
	a := s.connect()
	equal(t, "an outsider's is lost", s.Command(eve, ops, "").Lost(), true)

	for _, kind := range []string{"ephemeral", "in_channel"} {
		d := s.Command(ana, ops, "link 1234")
		event := a.next(socketmode.EventTypeSlashCommand)
		got := event.Data.(slack.SlashCommand)
		equal(t, "command", []string{got.Command, got.Text, got.UserID, got.TeamID, got.ChannelID}, []string{"/gate", "link 1234", ana, slacktest.Team, ops})
		must(t, a.Ack(*event.Request, map[string]string{"response_type": kind, "text": kind}))
		d.AwaitAck(t)
		equal(t, "ack", string(d.AckPayload()), `{"response_type":"`+kind+`","text":"`+kind+`"}`)
	}
	equal(t, "ephemeral", s.Ephemerals(ana)[0].Text, "ephemeral")
	public := s.Messages(ops)
	equal(t, "what everyone sees", []string{public[0].Text, public[1].Text}, []string{"/gate link 1234", "in_channel"})
}
