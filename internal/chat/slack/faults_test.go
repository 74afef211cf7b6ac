package slack_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/slack"
	"github.com/assent/assent/internal/chat/slack/slacktest"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestAPressIsAcknowledgedInTimeWhileTheDatabaseStalls(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "ls")
	stalled, release := make(chan struct{}), make(chan struct{})
	stall := sync.OnceFunc(func() { close(stalled); <-release })
	s.SetFault(func(statement string, _ bool) error {
		if strings.HasPrefix(statement, "UPDATE requests") {
			stall()
		}
		return nil
	})
	d := s.slack.Press(user(ana), raw(shown), "Approve once")
	<-stalled
	s.Clock.Advance(2500 * time.Millisecond)
	d.AwaitAck(t)
	close(release)
	s.Closed(s.Group(), shown, "approved")
	s.Expect(r, api.StatusApproved)
}

func TestAPressIsAnsweredPrivatelyAndNeverOverwritesTheCard(t *testing.T) {
	s := newScene(t)
	_, shown := s.Ask(s.Group(), "ls")
	s.Tap(chattest.Cy, shown, "Approve once", chattest.NotAuthorized)
	s.slack.Fail(slacktest.ResponseURL, "expired_url", slacktest.Always)
	s.Tap(ben, shown, "Approve once", "Not your confirmation")
	check.Equal(t, len(s.slack.BotMessages(ops)), 1)
	check.Equal(t, s.slack.Current(raw(shown)).Edits, 0)
}

func TestAMessageIsAcknowledgedOnlyOnceStoredAndRunsOnce(t *testing.T) {
	s := newScene(t)
	s.failWrites("INSERT INTO chat_turns")
	d := s.slack.Say(user(ana), "first")
	check.Await(t, "the fault is named", func() bool { return strings.Contains(s.problem(), "Cannot store") })
	check.Equal(t, d.Acked(), false)

	s.SetFault(nil)
	d.Redeliver().AwaitAck(t)
	d.Redeliver().AwaitAck(t)
	private := s.Talk(ana, s.Account(ana).Place(), "second")
	s.Await(private, func(m chattest.Shown) bool { return m.Text == "second" })
	check.Equal(t, len(s.slack.BotMessages(s.slack.DM(user(ana)))), 2)
}

func TestAPayloadOfAnUnknownShapeIsAcknowledgedAndStopsNothing(t *testing.T) {
	s := newScene(t)
	for _, kind := range []string{"interactive", "slash_commands", "events_api", "something_new"} {
		for _, payload := range []string{`{"type":"block_actions","user":7}`, `{"type":"view_submission"}`, `{}`, `[]`} {
			s.slack.SendEnvelope(kind, payload).AwaitAck(t)
		}
	}
	s.Tell(ana, s.Group(), "/status", "The gate is running")
}

func TestSocketsComeBackHoweverTheyEnd(t *testing.T) {
	s := newScene(t)
	for _, end := range []func(){
		func() { s.slack.Disconnect(slacktest.RefreshRequested) }, func() { s.slack.Disconnect(slacktest.Warning) }, s.slack.DropSockets,
	} {
		s.Clock.Advance(30 * time.Second)
		s.on.opened = s.slack.SocketsOpened()
		end()
		s.AwaitWhileTimePasses("both sockets are back", func() bool { return s.slack.SocketsOpened() >= s.on.opened+2 && s.slack.Sockets() == 2 })
		s.Tell(ana, s.Group(), "/status", "The gate is running")
	}
}

func TestSocketModeTurnedOffIsNamedAndNotHammered(t *testing.T) {
	s := newScene(t)
	s.slack.SetSocketMode(false)
	s.AwaitWhileTimePasses("the cause is named", func() bool { return strings.Contains(s.problem(), "Turn Socket Mode on") })
	if dials, seconds := len(s.slack.Calls("apps.connections.open")), int(s.Clock.Awake().Seconds()); dials > 6+2*seconds {
		t.Errorf("%d dials in %d seconds", dials, seconds)
	}
	s.slack.SetSocketMode(true)
	s.AwaitWhileTimePasses("all is well", func() bool { return s.problem() == "" })
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	s := newScene(t)
	s.slack.RateLimit("chat.postMessage", 1, 20*time.Second)
	r := s.Submit(s.Host, chattest.Call(s.Group(), "ls"))
	s.AwaitWhileTimePasses("the card is sent", func() bool { return len(s.slack.BotMessages(ops)) == 1 })
	calls := s.slack.Calls("chat.postMessage")
	if waited := calls[1].At.Sub(calls[0].At); len(calls) != 2 || waited < 20*time.Second {
		t.Errorf("%d calls, %s apart", len(calls), waited)
	}
	s.Expect(r, api.StatusPending)
}

func TestALimitOnEditsHoldsUpNoNewCard(t *testing.T) {
	s := newScene(t)
	_, shown := s.Ask(s.Group(), "first")
	s.slack.RateLimit("chat.update", 1, 50*time.Second)
	s.Tap(ana, shown, "Deny", chattest.Decided)
	check.Await(t, "the limit is met", func() bool { return strings.Contains(s.Logged(), "told to slow down") })
	s.Ask(s.Group(), "second")
	check.Equal(t, len(s.slack.Calls("chat.update")), 1)
	s.Clock.Advance(50 * time.Second)
	s.Closed(s.Group(), shown, "denied")
}

func TestAPostThatFailedAfterItsEffectLeavesNoLiveCopyThatCanRunTwice(t *testing.T) {
	s := newScene(t)
	s.slack.FailAfterEffect("chat.postMessage", "internal_error", 1)
	r := s.Submit(s.Host, chattest.Call(s.Group(), "ls"))
	s.AwaitWhileTimePasses("the second copy is on record", func() bool { return slices.Contains(s.Events(r.ID), approval.EventDelivered) })
	copies := s.slack.BotMessages(ops)
	check.Equal(t, len(copies), 2)
	s.Tap(ana, s.on.shown(copies[1]), "Approve once", chattest.Decided)
	s.Tap(ana, s.on.shown(copies[0]), "Approve once", chattest.AlreadyEnded)
	for _, each := range copies {
		s.Closed(s.Group(), s.on.shown(each), "approved")
	}
}

func TestOnceEditsAreOverTheEndingIsPostedAnew(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "ls")
	s.slack.Fail("chat.update", "edit_window_closed", 1)
	s.Tap(ana, shown, "Approve once", chattest.Decided)
	anew := s.Await(s.Group(), func(m chattest.Shown) bool { return strings.Contains(m.Text, "approved") })
	check.Must(s.Gate.Claim(t.Context(), s.Host.Token, r.ID, gatetest.Shell("ls").Args, "", 0))
	check.Must(s.Gate.Report(t.Context(), s.Host.Token, r.ID, api.Report{Outcome: api.OutcomeSucceeded, Result: "all done"}))
	s.Closed(s.Group(), anew, "all done")
	check.Equal(t, len(s.slack.BotMessages(ops)), 2)
}

func TestAFileThatSlackIsSlowToShowIsUploadedOnce(t *testing.T) {
	s := newScene(t)
	s.slack.HoldShares()
	r := s.Submit(s.Host, chattest.Call(s.Group(), strings.Repeat("echo x; ", 900)))
	s.AwaitWhileTimePasses("the file is looked for again", func() bool { return len(s.slack.Calls("files.info")) > 6 })
	check.Contains(t, s.CardOf(r, s.Group()).Text, "Approve appears once the whole request is here")
	s.slack.ReleaseShares()
	s.AwaitWhileTimePasses("Approve appears", func() bool { return slices.ContainsFunc(s.slack.BotMessages(ops), slacktest.HasButton("Approve")) })
	check.Equal(t, len(s.slack.Files()), 1)
}

func TestTheCardOfAnUnknownRequestIsClosed(t *testing.T) {
	s := newScene(t)
	_, shown := s.Ask(s.Group(), "ls")
	s.Stop()
	storetest.Exec(t, s.Location, `DELETE FROM cards; DELETE FROM requests`)
	s.Start()
	s.Tap(ana, shown, "Approve once", chattest.AlreadyEnded)
	s.Closed(s.Group(), shown, "no record of this request")
}

func TestAChannelThatGetsAnotherIDKeepsItsBinding(t *testing.T) {
	s := newScene(t)
	s.slack.AddChannel("C0NEW")
	r, _ := s.Ask(s.Group(), "ls")
	s.Limit(approval.Chat{Place: slack.Place(ops, "17.000200"), Brief: true})
	s.slack.SendEnvelope("events_api", `{"event":{"type":"channel_id_changed","old_channel_id":"C0OPS","new_channel_id":"C0NEW"}}`).AwaitAck(t)
	s.Tap(ana, s.CardOf(r, slack.Place("C0NEW", "")), "Approve once", chattest.Decided)
	dir := check.Must(s.Store.Directory(t.Context()))
	check.Equal(t, dir.Binding(slack.Place("C0NEW", "17.000200")).Brief, true)
	check.Equal(t, dir.Binding(slack.Place(ops, "17.000200")).Bound, false)
}

func TestAPressThatWaitedMinutesInASocketCannotApprove(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "ls")
	payload := fmt.Sprintf(`{"type":"block_actions","trigger_id":"old","user":{"id":"U0ANA","team_id":"T0HOME"},
		"container":{"channel_id":%q,"message_ts":%q},"actions":[{"value":"appr:o:%s","action_ts":"%d.000001"}]}`,
		ops, shown.ID, r.ID, s.Clock.Now().Add(-4*time.Minute).Unix())
	check.Contains(t, s.told(user(ana), func() *slacktest.Delivery { return s.slack.SendEnvelope("interactive", payload) }), "too late")
	s.Expect(r, api.StatusPending)
	s.Tap(ana, shown, "Approve once", chattest.Decided)
}

func TestAFileThatWasDeletedIsUploadedAgainForTheNextCard(t *testing.T) {
	s := newScene(t)
	s.slack.Fail("files.info", "file_deleted", 1)
	r := s.Submit(s.Host, chattest.Call(s.Group(), strings.Repeat("echo x; ", 900)))
	s.CardOf(r, s.Group())
	s.Tell(ana, s.Group(), "/pending all", "on their way")
	s.slack.AwaitMessage(t, ops, slacktest.HasButton("Approve"))
	check.Equal(t, len(s.slack.Files()), 2)
}
