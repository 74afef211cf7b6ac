package slack_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/slack"
	"github.com/assent/assent/internal/chat/slack/slacktest"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/test/check"
)

// withEndlessTurns gives the scene an agent that works until it is stopped.
func (s scene) withEndlessTurns() scene {
	s.Stop()
	s.Turns = []string{"tail", "-f", "/dev/null"}
	s.Start()
	return s
}

func (s scene) turns() int { return len(check.Must(s.Store.Read(s.TB.Context()).ChatTurns())) }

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
	s := newScene(t).withEndlessTurns()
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

func TestAnEditedMentionOrAFileStartsNoTurn(t *testing.T) {
	s := newScene(t).withEndlessTurns()
	s.slack.Mention(user(ana), ops, "", "deploy prod", slacktest.AsEdit()).AwaitAck(t)
	answer := s.told(user(ana), func() *slacktest.Delivery { return s.slack.Say(user(ana), "run this", slacktest.WithFile()) })
	check.Contains(t, answer, "only text")
	check.Equal(t, s.turns(), 0)
}

func TestAThreadUnderAMessageOfTheBotsIsNoConversation(t *testing.T) {
	s := newScene(t).withEndlessTurns()
	r, shown := s.Ask(s.Group(), "ls")
	s.ReplyTo(ana, shown, "what does this do?", "A reply decides nothing")
	s.Expect(r, api.StatusPending)
	s.ReplyTo(ana, shown, "/stop", "its session is stopped")
	s.Expect(r, api.StatusDenied)

	private := s.Account(ana).Place()
	check.Must(s.Gate.Notify(t.Context(), s.Host.Token, api.Notice{Text: "Built.", Initiator: "Ana"}, ""))
	s.ReplyTo(ana, s.Await(private, chattest.Says("Built.")), "ship it", "write a new message")
	check.Equal(t, s.turns(), 0)

	own := s.slack.Say(user(ana), "first")
	own.AwaitAck(t)
	s.slack.SayInThread(user(ana), own.Message.TS, "second").AwaitAck(t)
	check.Equal(t, s.turns(), 2)
}

func TestStopOverrulesAMentionThatSlackSendsAgainAfterIt(t *testing.T) {
	s := newScene(t).withEndlessTurns()
	s.failWrites("INSERT INTO chat_turns")
	d := s.slack.Mention(user(ana), ops, "", "deploy")
	check.Await(t, "the fault is named", func() bool { return strings.Contains(s.problem(), "Cannot store") })
	s.SetFault(nil)
	s.Command(ana, s.Group(), "/stop", "no turn running") // with no time passing, in which Slack would retry
	d.Redeliver().AwaitAck(t)
	check.Equal(t, s.turns(), 0)
}

// skewed is a clock that is ahead of another.
type skewed struct {
	clock.Clock
	ahead time.Duration
}

func (c skewed) Now() time.Time                  { return c.Clock.Now().Add(c.ahead) }
func (c skewed) At(t time.Time) <-chan time.Time { return c.Clock.At(t.Add(-c.ahead)) }

func TestAWrongClockAtTheGateMisordersNothing(t *testing.T) {
	for _, ahead := range []time.Duration{-5 * time.Minute, 5 * time.Minute} {
		s := sceneOf(chattest.NewScene(t, storetest.SQLite(t), func(w *gatetest.World) chattest.Stage {
			return newStageOn(w, skewed{w.Clock, ahead})
		})).withEndlessTurns()
		private := s.Account(ana).Place()
		s.Tell(ana, private, "/stop", "no turn running")
		s.Think()
		s.Talk(ana, private, "after the stop")
		check.Equal(t, s.turns(), 1)
		s.slack.Command(user(ana), s.slack.DM(user(ana)), "stop").AwaitAck(t)
		check.Await(t, "the turn is over", func() bool { return s.turns() == 0 })

		_, shown := s.Ask(s.Group(), "ls")
		s.Tap(ana, shown, "Approve once", chattest.Decided)
	}
}
