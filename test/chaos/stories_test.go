package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/test/check"
)

func (s *telling) submit(in api.Submission, key string) *approval.Request {
	s.t.Helper()
	return s.step(func(ctx context.Context) (*approval.Request, error) {
		return s.Gate.Submit(ctx, s.Host.Token, in, s.label+key)
	})
}

func (s *telling) propose(action string, args []byte) *approval.Request {
	s.t.Helper()
	return s.step(func(ctx context.Context) (*approval.Request, error) {
		return s.Gate.Propose(ctx, s.Agent.Token, api.Proposal{Action: action, Args: args}, s.label)
	})
}

func (s *telling) decide(id string, decision api.Decision) {
	s.t.Helper()
	s.step(func(ctx context.Context) (*approval.Request, error) {
		return s.Gate.Decide(ctx, gate.Ballot{RequestID: id, Decision: decision, Who: s.Ana.Who()})
	}, api.CodeEnded)
	s.expect("the decision", s.stored(id).Decision, decision)
}

// claim expects the outcome that the claim leaves, or the code of its refusal.
func (s *telling) claim(r *approval.Request, key, want string) {
	s.t.Helper()
	var got string
	s.step(func(ctx context.Context) (*approval.Request, error) {
		claimed, err := s.Gate.Claim(ctx, s.Host.Token, r.ID, r.Args, key, 0)
		if got = string(approval.CodeOf(err)); got != "" {
			return r, nil
		} else if err == nil {
			got = string(phaseOf(claimed))
		}
		return claimed, err
	})
	s.expect("the claim", got, want)
}

func (s *telling) runOnce(r *approval.Request) {
	s.t.Helper()
	s.claim(r, "first", "running")
	s.claim(r, "second", string(api.CodeClaimed))
	s.step(func(ctx context.Context) (*approval.Request, error) {
		return s.Gate.Report(ctx, s.Host.Token, r.ID, api.Report{Outcome: api.OutcomeSucceeded})
	})
	s.expect("the outcome", s.stored(r.ID).Outcome, api.OutcomeSucceeded)
}

func (s *telling) countEvents(id, event string) int {
	entries, _, err := s.observer.Read(s.t.Context()).Entries(store.AuditFilter{RequestID: id})
	s.Must(err)
	return len(slices.DeleteFunc(entries, func(e api.AuditEntry) bool { return e.Event != event }))
}

func inBackground(t *testing.T, work func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { work(t.Context()) })
	t.Cleanup(running.Wait)
}

// shiftedClock runs at the system's pace, on another date.
type shiftedClock struct {
	clock.Clock
	ahead time.Duration
}

// realTimeFrom is for an emulator, which refuses dates years away from its own. On the gate's fake
// clock it would drop taps, since a telling lets minutes pass for retries.
func realTimeFrom(start time.Time) shiftedClock {
	return shiftedClock{Clock: clock.System(), ahead: time.Until(start)}
}

func (c shiftedClock) Now() time.Time { return c.Clock.Now().Add(c.ahead) }

func (c shiftedClock) At(t time.Time) <-chan time.Time { return c.Clock.At(t.Add(-c.ahead)) }

func TestStoreFaultsUnderAGrant(t *testing.T) {
	t.Parallel()
	gatetest.Each(t, timeless(), func(t *testing.T, w *gatetest.World) {
		sweep(t, w, func(s *telling) {
			call := gatetest.Shell("echo " + s.label)
			asked := s.submit(call, "asked")
			s.claim(asked, "early", "pending")
			s.decide(asked.ID, api.ApproveAlways)
			s.runOnce(asked)
			s.expect("grants given", s.countEvents(asked.ID, approval.EventGrantCreated), 1)

			covered := s.submit(call, "covered")
			s.expect("the second call's reason", covered.Reason, api.ReasonGrant)
			s.runOnce(covered)
		})
	})
}

func TestStoreFaultsUnderATap(t *testing.T) {
	t.Parallel()
	config := timeless()
	config.Chats = gatetest.Telegram
	gatetest.Each(t, config, func(t *testing.T, w *gatetest.World) {
		emulator, err := telegramtest.Start(telegramtest.Options{NoRateLimits: true, Clock: realTimeFrom(w.Clock.Now())})
		check.NoError(t, err)
		t.Cleanup(emulator.Close)
		ana, stranger := emulator.NewUser(gatetest.AnaID, "Ana", "ana"), emulator.NewUser(gatetest.StrangerID, "Stranger", "")
		chat := emulator.Private(ana)
		chattest.RunTelegram(w, emulator)
		inBackground(t, w.Run)

		sweep(t, w, func(s *telling) {
			call := gatetest.Shell("echo " + s.label)
			call.Initiator = "Ana"
			r := s.submit(call, "")
			cards := func() []telegramtest.Message {
				return slices.DeleteFunc(chat.BotMessages(), func(m telegramtest.Message) bool { return !strings.Contains(m.Text, s.label) })
			}
			s.until("a card", func() bool { return len(cards()) > 0 })
			for _, user := range []telegramtest.User{stranger, ana} {
				_, err := emulator.Tap(user, cards()[0], "Approve")
				s.Must(err)
			}
			s.until("the decision", func() bool { return !s.stored(r.ID).Pending() })
			s.expect("the decider", s.stored(r.ID).DecidedBy.Person, "Ana")
			s.expect("refusals", s.countEvents(r.ID, approval.EventDecisionRefused), 1)
			s.runOnce(r)
			ended := s.Wire(s.stored(r.ID))
			s.until("a true card", func() bool { return cardIsTrue(cards()[0], ended) })
			s.expect("copies of the card", len(cards()), 1)
			s.until("the last edit to be recorded", func() bool {
				stale, err := s.observer.Read(t.Context()).StaleCards()
				return err == nil && len(stale) == 0
			})
		})
	})
}

func TestStoreFaultsUnderABoardProposal(t *testing.T) {
	t.Parallel()
	gatetest.Each(t, timeless(board.Actions()...), func(t *testing.T, w *gatetest.World) {
		sweep(t, w, func(s *telling) {
			tasks := func() int {
				page, _, err := s.observer.Read(t.Context()).Tasks(store.TaskFilter{})
				s.Must(err)
				return len(slices.DeleteFunc(page, func(task api.Task) bool { return task.Title != s.label }))
			}
			r := s.propose("create_task", fmt.Appendf(nil, `{"title":%q}`, s.label))
			s.expect("tasks before the confirmation", tasks(), 0)
			s.decide(r.ID, api.ApproveOnce)
			s.expect("tasks", tasks(), 1)
			s.expect("the outcome", s.stored(r.ID).Outcome, api.OutcomeSucceeded)
		})
	})
}

// countedAction counts its runs by their arguments.
type countedAction struct {
	mu   sync.Mutex
	runs map[string]int
}

func (*countedAction) Describe() api.Action { return api.Action{Name: "counted"} }
func (*countedAction) Prepare(store.Reader, gate.Proposed) (gate.Plan, error) {
	return gate.Plan{}, nil
}

func (a *countedAction) Run(_ context.Context, _ *approval.Request, args []byte) api.Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.runs[string(args)]++
	return api.Report{Outcome: api.OutcomeSucceeded}
}

func (a *countedAction) count(args []byte) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.runs[string(args)]
}

func TestStoreFaultsUnderAnExternalAction(t *testing.T) {
	t.Parallel()
	action := &countedAction{}
	gatetest.Each(t, timeless(action), func(t *testing.T, w *gatetest.World) {
		action.runs = map[string]int{}
		inBackground(t, w.Run)
		sweep(t, w, func(s *telling) {
			args := arguments(s.label)
			r := s.propose("counted", args)
			s.expect("runs before the confirmation", action.count(args), 0)
			s.decide(r.ID, api.ApproveOnce)
			s.until("an outcome", func() bool { return s.stored(r.ID).Ended() })
			if ended := s.stored(r.ID); ended.Outcome == api.OutcomeFailed { // its start may or may not have been stored
				s.expect("the only fault that stops a run", s.struck(), "COMMIT")
				s.expect("runs", action.count(args), 0)
			} else {
				s.expect("the outcome", ended.Outcome, api.OutcomeSucceeded)
				s.expect("runs", action.count(args), 1)
			}
			s.expect("real arguments left", len(s.stored(r.ID).Payload), 0)
		})
	})
}
