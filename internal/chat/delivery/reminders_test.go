package delivery_test

import (
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

// The seconds at which a request that starts a scene has its reminder, expires, and is summed up.
const (
	remindAt  = 480
	expireAt  = 600
	summaryAt = 615
)

func isReminder(text string) bool { return strings.HasPrefix(text, "⏰") }
func isSummary(text string) bool  { return strings.HasPrefix(text, "📋") }
func reminders(c call) bool       { return isReminder(c.message.Text) }
func summaries(c call) bool       { return isSummary(c.message.Text) }

// arrived is the texts of the matching calls that did not fail.
func (s *scene) arrived(match func(call) bool) (texts []string) {
	for _, c := range s.calls(match) {
		if !c.failed {
			texts = append(texts, c.message.Text)
		}
	}
	return texts
}

func (s *scene) limit(bound approval.Chat) {
	s.t.Helper()
	check.Must(s.Keeper.AddChat(s.t.Context(), directory.Operator(), bound))
}

func TestOneReminderRingsInReplyToItsCardThroughRestarts(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.ask(ana, "deploy")
		s.sweepAt(remindAt - 1)
		s.restart()
		s.sweepAt(remindAt)
		s.restart()
		s.sweepAt(remindAt+1, expireAt-1, expireAt)
		s.expect(reminders, "send@480")
		s.expectSounds(reminders, "ring")
		check.Equal(t, s.calls(reminders)[0].replyTo, s.calls(always)[0].id)
		s.expectEmptyOutbox()
	})
}

func TestAReminderWaitsOutARateLimitAndARestartAndIsWordedAfresh(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		requests := s.askMany(ana, 2)
		s.fail(&chat.Error{Kind: chat.RetryAfter, Wait: 10 * time.Second}, reminders)
		s.sweepAt(remindAt)
		s.pass(19)
		s.deny(requests[0])
		s.setFault(nil)
		s.Clock.Advance(500 * time.Millisecond)
		s.restart()
		s.pass(60)
		s.expect(reminders, "send@480! send@490! send@499")
		check.DeepEqual(t, s.arrived(reminders), []string{"⏰ Expires in 1m 41s: host wants to run job-1;\nAnswer on its card."})
	})
}

func TestAReminderThatWaitedIsCheckedWhenItIsSent(t *testing.T) {
	place := telegram.Place(group, 0)
	for name, test := range map[string]struct {
		meanwhile func(*scene, *approval.Request)
		want      []string
	}{
		"nothing changed":                   {func(*scene, *approval.Request) {}, []string{"⏰ Expires in 1m 59s: host wants to run deploy\nAnswer on its card."}},
		"decided":                           {(*scene).deny, nil},
		"out of time, though not yet swept": {func(s *scene, _ *approval.Request) { s.Clock.Advance(2 * time.Minute) }, nil},
		"unbound": {func(s *scene, _ *approval.Request) {
			s.Must(s.Keeper.RemoveChat(s.t.Context(), directory.Operator(), place))
		}, nil},
		"limited to another project": {func(s *scene, _ *approval.Request) { s.Bind(group, "other") }, nil},
		"made brief": {
			func(s *scene, _ *approval.Request) { s.limit(approval.Chat{Place: place, Brief: true}) },
			[]string{"⏰ 1 request expires in 1m 59s"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(t *testing.T, s *scene) {
				r := s.ask(group, "deploy")
				s.fail(errDown, reminders)
				s.sweepAt(remindAt)
				s.setFault(nil)
				test.meanwhile(s, r)
				s.pass(5)
				check.DeepEqual(t, s.arrived(reminders), test.want)
				s.expectEmptyOutbox()
			})
		})
	}
}

func TestSomeoneWhoHasVotedIsNotReminded(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.SetRules(policy.Options{}, policy.Rule{Tool: []string{"shell"}, Effect: policy.Ask, Quorum: 2, Approvers: []string{"Ana", "Ben"}})
		r := s.Submit(s.Host, gatetest.Shell("deploy"))
		s.pass(1)
		s.Decide(s.Ana, r.ID, api.ApproveOnce)
		s.sweepAt(remindAt)
		for id, want := range map[int64]string{ana: "", ben: "send@480", group: "send@480"} {
			s.expect(func(c call) bool { return reminders(c) && c.chat == id }, want)
		}
	})
}

func TestAReminderNamesTheEditedCallAndGoesToItsNewCard(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		r := s.submit(telegram.Place(ana, 0), api.Submission{Tool: "refund", Args: []byte(`{"amount":900}`), Editable: true})
		check.Must(s.Gate.Edit(t.Context(), gate.Attempt{RequestID: r.ID, Who: s.Ben.Who()}, api.Edit{Edit: []byte(`{"amount":90}`)}))
		s.pass(1)
		s.sweepAt(remindAt)
		check.DeepEqual(t, s.arrived(reminders), []string{"⏰ Expires in 2m: host wants to use refund: amount: 90\nAnswer on its card."})
		check.Equal(t, s.calls(reminders)[0].replyTo, s.calls(verb("send"))[1].id)
	})
}

func TestAReminderGoesAheadOfABacklog(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.ask(ana, "deploy")
		s.sweepAt(remindAt - 1)
		s.askMany(ana, 30)
		s.sweepAt(remindAt)
		s.pass(2)
		s.expect(reminders, "send@481")
	})
}

func TestASummaryThatWaitedNamesOnlyWhatItsChatMayStillSee(t *testing.T) {
	place := telegram.Place(group, 0)
	const counts = "📋 1 request expired unanswered and 0 ran, since Mar 4, 12:10 UTC"
	for name, test := range map[string]struct {
		meanwhile func(*scene)
		want      []string
	}{
		"restarted":  {(*scene).restart, []string{counts + "\n\nExpired:\n⌛ host asked to run deploy"}},
		"made brief": {func(s *scene) { s.limit(approval.Chat{Place: place, Brief: true}) }, []string{counts}},
		"limited":    {func(s *scene) { s.Bind(group, "other") }, nil},
		"unbound":    {func(s *scene) { s.Must(s.Keeper.RemoveChat(s.t.Context(), directory.Operator(), place)) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(t *testing.T, s *scene) {
				s.ask(group, "deploy")
				s.fail(errDown, summaries)
				s.sweepAt(expireAt, summaryAt)
				s.setFault(nil)
				test.meanwhile(s)
				s.pass(5)
				s.sweepAt(2*3600, 4*3600)
				check.DeepEqual(t, s.arrived(summaries), test.want)
				s.expectEmptyOutbox()
			})
		})
	}
}

func TestASummaryTellsOfCardsThatAnOutageKeptAway(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.fail(errDown, before(expireAt*time.Second+time.Minute))
		s.askMany(ana, 2)
		s.sweepAt(remindAt, expireAt, summaryAt)
		s.pass(90)
		check.DeepEqual(t, s.arrived(always), []string{
			"📋 2 requests expired unanswered and 0 ran, since Mar 4, 12:10 UTC\n⚠️ 2 expired before a card could be sent here",
		})
	})
}
