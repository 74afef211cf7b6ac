package gate_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// several is more requests than one writer's turn goes through.
const several = 2*store.Stride + 1

// tally counts the statements that the gate makes.
type tally struct {
	all, longestTransaction int
}

func countStatements(w *world, work func()) tally {
	var mu sync.Mutex
	var counted tally
	open := -1 // statements of the transaction under way, if there is one
	w.SetFault(func(statement string, done bool) error {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case done:
			return nil
		case strings.HasPrefix(statement, "BEGIN"):
			open = 0
		case strings.HasPrefix(statement, "COMMIT"):
			counted.longestTransaction, open = max(counted.longestTransaction, open), -1
		case open >= 0:
			open++
		}
		counted.all++
		return nil
	})
	work()
	w.SetFault(nil)
	return counted
}

// pileUp makes detached requests for one command, in one session, which Ben has asked for in the group.
func pileUp(w *world, count int) (requests []*approval.Request) {
	w.Bind(group)
	in := detached(from("Ben", "telegram:-1001", shell("deploy")))
	in.Session = "night"
	for range count {
		requests = append(requests, w.Submit(w.Host, in))
	}
	return requests
}

// statesOf counts how many of the requests are in each state.
func statesOf(w *world, requests []*approval.Request) map[string]int {
	states := map[string]int{}
	for _, r := range requests {
		states[state(w, r.ID)]++
	}
	return states
}

func denyAndStop(w *world, r *approval.Request) {
	check.Must(w.Gate.Decide(w.TB.Context(), gate.Ballot{RequestID: r.ID, Decision: api.Deny, Stop: true, Who: w.Ben.Who()}))
}

// Each change is made at two sizes of backlog. The gate then stops at once, and the next one must finish it.
func TestNoTransactionGrowsWithTheBacklog(t *testing.T) {
	moved := telegram.Place(-1002, 0)
	inState := func(want string) func(*world, *approval.Request) bool {
		return func(w *world, r *approval.Request) bool { return state(w, r.ID) == want }
	}
	for name, change := range map[string]struct {
		make func(w *world, first *approval.Request)
		done func(w *world, other *approval.Request) bool
	}{
		"an inbox opens": {func(w *world, _ *approval.Request) { watchAs(w, w.Ben) }, inState("pending")},
		"always": {
			func(w *world, r *approval.Request) { w.Decide(w.Ben, r.ID, api.ApproveAlways) }, inState("approved grant"),
		},
		"a stop":    {denyAndStop, inState("denied session_stopped")},
		"a removal": {func(w *world, _ *approval.Request) { removeBen(w) }, inState("undeliverable unknown_initiator")},
		"a revoked token": {
			func(w *world, _ *approval.Request) {
				w.Must(w.Keeper.RevokeToken(w.TB.Context(), directory.Operator(), w.Host.ID))
			},
			inState("cancelled token_revoked"),
		},
		"the session ends": {
			func(w *world, _ *approval.Request) { hook(w, w.Host, sessionEnd("", "night")) },
			func(_ *world, r *approval.Request) bool { return r.OfferedKind == approval.WithdrawnOffer },
		},
		"tap again": {
			func(w *world, _ *approval.Request) {
				w.Must(w.Gate.AskToTapAgain(w.TB.Context(), store.Guard{}, telegram.Name))
			},
			func(_ *world, r *approval.Request) bool { return r.TapAgain },
		},
		"the chat moves": {
			func(w *world, _ *approval.Request) {
				w.Must(w.Gate.MoveChat(w.TB.Context(), store.Guard{}, telegram.Place(group, 0), moved))
			},
			func(w *world, r *approval.Request) bool {
				cards := cardsOf(w, r.ID)
				return len(cards) == 2 && cards[0].Moved && cards[1].Chat == moved
			},
		},
		"/pending all": {
			func(w *world, _ *approval.Request) {
				fetched := check.Must(w.Gate.Fetch(w.TB.Context(), account(gatetest.BenID), approval.Reach{Place: telegram.Place(group, 0)}, true))
				check.Equal(w.TB, fetched.Sent, gate.FetchLimit)
			},
			inState("pending"),
		},
		"a pause": {func(w *world, _ *approval.Request) { setPaused(w, w.Ben.Who(), true) }, inState("pending")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			longestAt := func(size int) int {
				w := gatetest.New(t, storetest.SQLite(t), chatted)
				w.NameAddress()
				requests := pileUp(w, size)
				for _, r := range requests {
					show(w, r.ID)
				}
				first := countStatements(w, func() { change.make(w, requests[0]) })
				w.Restart()
				rest := countStatements(w, func() { w.Advance(0) })
				for _, r := range requests[1:] {
					if !change.done(w, w.Request(r.ID)) {
						t.Fatalf("of %d, a request is left %s", size, state(w, r.ID))
					}
				}
				check.Equal(t, len(check.Must(w.Store.Directory(t.Context())).Chores), 0)
				return max(first.longestTransaction, rest.longestTransaction)
			}
			small, large := longestAt(several), longestAt(2*several)
			if small == 0 || large != small {
				t.Errorf("the longest transaction has %d statements, and %d with twice the backlog", small, large)
			}
		})
	}
}

func TestWhatAnUnfinishedChoreTakesAwayIsGoneAtOnce(t *testing.T) {
	unreached := func(w *world, requests []*approval.Request, want string) (found []*approval.Request) {
		for _, r := range requests {
			if state(w, r.ID) == want {
				found = append(found, r)
			}
		}
		return found
	}
	t.Run("a stop, even after a resume", func(t *testing.T) {
		gatetest.Each(t, chatted, func(t *testing.T, w *world) {
			requests := pileUp(w, 2*several)
			for _, r := range requests[several:] {
				w.Decide(w.Ben, r.ID, api.ApproveOnce)
			}
			denyAndStop(w, requests[0])
			w.Must(w.Keeper.ResumeSession(t.Context(), w.Ben.Who(), "", "night"))
			pending, approved := unreached(w, requests, "pending")[0], unreached(w, requests, "approved person")[0]
			check.Equal(t, decide(w, w.Ben.Who(), pending.ID, api.ApproveOnce), api.CodeEnded)
			check.Equal(t, claim(w, w.Host, approved, "key") != "", true)
			check.Equal(t, state(w, approved.ID), "approved not_run session_stopped")

			later := pileUp(w, 1)
			w.Advance(0)
			check.DeepEqual(t, statesOf(w, later), map[string]int{"pending": 1})
			check.DeepEqual(t, statesOf(w, requests), map[string]int{
				"denied person": 1, "denied session_stopped": several - 1, "approved not_run session_stopped": several,
			})
		})
	})
	t.Run("a removal, even from a namesake", func(t *testing.T) {
		gatetest.Each(t, chatted, func(t *testing.T, w *world) {
			requests := pileUp(w, 2*several)
			removeBen(w)
			namesake := w.Enrol("ben", 333)
			left := unreached(w, requests, "pending")
			check.Equal(t, decide(w, namesake.Who(), left[0].ID, api.ApproveOnce), api.CodeEnded)
			check.Equal(t, check.Must(w.Gate.Request(t.Context(), left[1].ID)).Status, api.StatusUndeliverable)
			w.Advance(0)
			check.DeepEqual(t, statesOf(w, requests), map[string]int{"undeliverable unknown_initiator": 2 * several})
		})
	})
	t.Run("the offer of an ended session", func(t *testing.T) {
		gatetest.Each(t, queued, func(t *testing.T, w *world) {
			var requests []*approval.Request
			for i := range several {
				requests = append(requests, ask(w, claudeRuns(fmt.Sprint("go test ./", i))))
			}
			hook(w, w.Agent, sessionEnd("claude", "s1"))
			stillOffered := 0
			for _, r := range requests {
				if offer(w, r.ID) != "" {
					stillOffered++
				}
				check.Equal(t, decide(w, w.Ana.Who(), r.ID, api.ApproveSession), api.CodeNotOffered)
			}
			check.Equal(t, stillOffered, several-store.Stride)
		})
	})
}

func TestAnotherNodeFinishesTheChoreOfOneThatDied(t *testing.T) {
	a, b := twoNodes(t, chatted)
	if check.Must(a.Store.Directory(t.Context())).Nodes[0].ID != a.Node.ID() {
		a, b = b, a
	}
	requests := pileUp(a, several)
	a.Decide(a.Ben, requests[0].ID, api.ApproveAlways)
	b.Advance(0)
	check.Equal(t, statesOf(b, requests)["approved grant"], store.Stride)
	pass(time.Minute, b)
	check.Equal(t, statesOf(b, requests)["approved grant"], several-1)
}

func TestARunningGateFinishesAChore(t *testing.T) {
	w := gatetest.New(t, storetest.SQLite(t), chatted)
	requests := pileUp(w, several)
	denyAndStop(w, requests[0])
	background(t, w.Gate.Run)
	check.Await(t, "the stop has reached every request", func() bool { return statesOf(w, requests)["pending"] == 0 })
}

func TestASweepReadsNoRequestAfterAChangeThatBearsOnNone(t *testing.T) {
	statementsAt := func(size int) int {
		w := gatetest.New(t, storetest.SQLite(t), chatted)
		pileUp(w, size)
		w.Advance(0)
		return countStatements(w, func() {
			watchAs(w, w.Ben)(nil)
			setPaused(w, w.Ben.Who(), true)
			setHere(w, w.Ben, true)
			w.Must(w.Keeper.RevokeToken(t.Context(), directory.Operator(), w.Ana.ID))
			w.Token(approval.Token{Agent: "other"})
			w.Advance(0)
			w.Advance(time.Second)
		}).all
	}
	check.Equal(t, statementsAt(200), statementsAt(1))
}

func TestASweepEndsTheRequestsOfATokenThatItNeverSaw(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.Advance(0)
		brief := w.Token(approval.Token{Agent: "brief"})
		r := w.Submit(brief, detached(shell("ls")))
		w.Must(w.Keeper.RevokeToken(t.Context(), directory.Operator(), brief.ID))
		w.Advance(0)
		check.Equal(t, state(w, r.ID), "cancelled token_revoked")
	})
}

func TestARequestCountsAsSeenByWhoeverCouldDecideItWhenTheyLooked(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		bens, anas := pileUp(w, 1)[0], w.Submit(w.Host, detached(from("Ana", "", shell("ls"))))
		watchAs(w, w.Ben)(nil)
		later := pileUp(w, 1)[0]
		w.Restart()
		w.Advance(gate.DefaultDetachedExpires)
		check.Equal(t, state(w, bens.ID), "expired timeout")
		check.DeepEqual(t, statesOf(w, []*approval.Request{anas, later}), map[string]int{"undeliverable delivery_failed": 2})
	})
}

func TestCallsThatWereNeverReportedDoNotSlowAResult(t *testing.T) {
	statementsAt := func(unreported int) int {
		w := onSQLite(t)
		w.SetRules(policy.Options{}, commandRule("look", policy.Allow, "ls"))
		for i := range unreported {
			hook(w, w.Agent, hookEvent(api.HookCall, "ls", fmt.Sprint(i)))
		}
		_, call := hook(w, w.Agent, hookEvent(api.HookCall, "ls", "last"))
		counted := countStatements(w, func() { hook(w, w.Agent, hookEvent(api.HookResult, "ls", "last")) })
		check.Equal(t, w.Request(call.ID).Outcome, api.OutcomeSucceeded)
		return counted.all
	}
	check.Equal(t, statementsAt(several), statementsAt(0))
}
