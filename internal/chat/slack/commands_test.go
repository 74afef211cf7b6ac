package slack_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/chat/slack"
	"github.com/assent/assent/internal/chat/slack/slacktest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

func TestCommandsAreSpelledAsSlackHasThem(t *testing.T) {
	s := newScene(t)
	help := s.Tell(ana, s.Group(), "/", "/assent pending – ").Text
	if strings.Contains(help, "\n/pause") || strings.Contains(help, "reply to a card") {
		t.Errorf("the help is %q", help)
	}
	s.Tell(ana, s.Group(), "/DENY  this", "press “Deny with a reason” on its card")
	s.Tell(ana, s.Group(), "//pending later", "Send /assent pending for what waits here, or /assent pending all to")
	s.Tell(ana, s.Group(), "/approve", "/assent help lists")
	check.Equal(t, len(s.slack.BotMessages(ops)), 0)
}

func TestADialogCanStopASessionAndStatusSaysHowToResumeIt(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "rm -r x")
	check.Contains(t, s.on.fillDialog(user(ana), shown, slacktest.Values{"Reason": "Enough.\nStop.", "Session": []string{"stop"}}), "session is stopped")
	check.Equal(t, s.Expect(r, api.StatusDenied).Comment, "Enough.\nStop.")
	s.Expect(s.Submit(s.Host, chattest.Call(s.Group(), "ls")), api.StatusDenied)
	s.Tell(ben, s.Group(), "/status", "/assent resume work of host")
	s.Tell(ben, s.Group(), "/resume work of host", "That session may ask again")
}

func TestADialogsAnswerIsAuthorisedAfreshAndNotLostToAFault(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "ls")
	s.slack.Press(user(ana), raw(shown), "Deny with a reason").AwaitAck(t)
	s.Expect(r, api.StatusPending)
	dialog := s.slack.Views(user(ana))[0]
	submit := func(who chattest.Who) string {
		return s.told(user(who), func() *slacktest.Delivery { return s.slack.Submit(user(who), dialog, slacktest.Values{"Reason": "no"}) })
	}

	s.SetFault(func(statement string, _ bool) error {
		if strings.HasPrefix(statement, "UPDATE requests") {
			return errors.New("the disk is full")
		}
		return nil
	})
	check.Contains(t, submit(ana), "could not record")
	check.Contains(t, s.slack.Views(user(ana))[0].Errors["reason"], "could not record")
	s.SetFault(nil)

	s.Must(s.Keeper.RemovePerson(t.Context(), directory.Operator(), "Ana"))
	check.Equal(t, submit(ana), chattest.NotAuthorized)
	check.Equal(t, s.Request(r.ID).Comment, "")
}

func TestADialogThatDoesNotOpenDecidesNothing(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "ls")
	s.slack.Fail("views.open", "expired_trigger_id", 1)
	check.Contains(t, s.on.fillDialog(user(ana), shown, nil), "nothing was decided")
	s.Expect(r, api.StatusPending)
}

func TestEachThreadIsASessionAndItsCardsStayInIt(t *testing.T) {
	s := newScene(t)
	sessionOf := func(thread approval.Place, text string) string {
		s.Await(thread, func(m chattest.Shown) bool { return m.Text == text })
		return check.Must(s.Store.Read(t.Context()).ChatSessions(store.Conversation{Chat: thread, Speaker: s.Account(ana)}, 9))[0].Name
	}
	first, second := s.Talk(ana, s.Group(), "one"), s.Talk(ana, s.Group(), "two")
	started := sessionOf(first, "one")
	check.Equal(t, sessionOf(s.Talk(ana, first, "three"), "three"), started)
	if sessionOf(second, "two") == started {
		t.Error("two threads share a session")
	}
	s.Tell(ana, s.Group(), "/new", "each thread is a session")

	r, old := s.Ask(first, "ls")
	s.Tell(ben, s.Group(), "/status", "Pending here: 1")
	s.Tell(ben, s.Group(), "/pending all", "on their way")
	s.Closed(first, old, "Use the newer copy")
	s.Tap(ana, s.Await(first, chattest.IsCardOf(r)), "Approve once", chattest.Decided)
}

func TestStopInAChannelReachesOnlyTheSendersTurnsInItsThreads(t *testing.T) {
	s := newScene(t)
	s.Stop()
	s.Turns = []string{"sh", "-c", "exec tail -f /dev/null"}
	s.Start()
	anas := s.Talk(ana, s.Group(), "work")
	s.Talk(ben, s.Group(), "work")
	running := func(count int) func() bool {
		return func() bool {
			turns := check.Must(s.Store.Read(t.Context()).ChatTurns())
			return len(turns) == count && !slices.ContainsFunc(turns, func(turn store.ChatTurn) bool { return turn.State != store.TurnRunning })
		}
	}
	check.Await(t, "both run", running(2))
	s.slack.Command(user(ana), ops, "stop").AwaitAck(t)
	s.Await(anas, func(m chattest.Shown) bool { return strings.Contains(m.Text, "Stopped") })
	check.Await(t, "Ben's still runs", running(1))
}

func TestAnOutsiderCannotTalkToTheAgent(t *testing.T) {
	s := newScene(t)
	s.slack.AddOutsider("T0OTHER", "U0OUT", "ana")
	s.Limit(approval.Chat{Place: slack.Place(shared, "")})
	answer := s.told("U0OUT", func() *slacktest.Delivery { return s.slack.Mention("U0OUT", shared, "", "deploy") })
	check.Contains(t, answer, "You are not enrolled", "T0OTHER/U0OUT")
	check.Equal(t, len(s.slack.BotMessages(shared)), 0)
}

func TestTheSameUserIDInAnotherTeamIsNobody(t *testing.T) {
	s := newScene(t)
	elsewhere := directory.PersonChange{Accounts: []approval.Account{slack.Account("T0OTHER", user(ana))}}
	_, _, err := s.Keeper.SetPerson(t.Context(), directory.Operator(), "Ana", elsewhere)
	s.Must(err)
	_, shown := s.Ask(s.Group(), "ls")
	s.Tap(ana, shown, "Approve once", chattest.NotAuthorized)
}

func TestAListThatOnlyOnePersonSeesIsRewritten(t *testing.T) {
	s := newScene(t)
	_, shown := s.Ask(s.Group(), "make test")
	s.Tap(ana, shown, "Always", chattest.Decided)
	list := s.Tell(ben, s.Group(), "/grants", "make test")
	s.slack.Press(user(ben), raw(list), "Revoke 1").AwaitAck(t)
	s.slack.Await(t, "the new list", func() bool {
		return slices.ContainsFunc(s.slack.Ephemerals(user(ben)), slacktest.HasText("No standing approvals"))
	})
	if slices.ContainsFunc(s.slack.Ephemerals(user(ben)), slacktest.HasButton("Revoke")) {
		t.Error("the old list is still there")
	}
}

func TestATallBlockSaysHowManyLinesItHas(t *testing.T) {
	s := newScene(t)
	_, shown := s.Ask(s.Group(), strings.Repeat("ls\n", 11)+"rm -r x")
	check.Contains(t, shown.Text, "\n12 lines:")
}

func TestPlacesHaveOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"slack:C0OPS": "slack:C0OPS", "slack:c0ops:17.000200": "slack:C0OPS:17.000200", "slack:T0A1/U0B2": "slack:T0A1/U0B2",
		"slack:#ops": "", "slack:D0DIRECT": "", "slack:U0ANA": "", "slack:C0OPS:": "", "slack:C0OPS:top": "", "slack:": "", "slack:T0A1/U0B2/U0C3": "",
	} {
		if place, err := services.Namings().ParsePlace(text); place.String() != want || (err == nil) != (want != "") {
			t.Errorf("%s: %v, %v", text, place, err)
		}
	}
}
