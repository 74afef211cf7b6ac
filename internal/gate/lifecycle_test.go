package gate_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestAWaitingClaimWakesOnTheDecision(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("make deploy"))
		claimed := make(chan api.Code)
		go func() { claimed <- code(w.Gate.Claim(t.Context(), w.Agent.Token, r.ID, r.Args, "", time.Minute)) }()
		w.Must(w.Clock.AwaitTimer(t.Context(), w.Clock.Now().Add(time.Minute)))
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		check.DeepEqual(t, <-claimed, "") // the clock stands still, so only the commit can have woken it

		done, err := w.Gate.Report(t.Context(), w.Agent.Token, r.ID, api.Report{Outcome: api.OutcomeFailed, Result: "exit 2"})
		w.Must(err)
		check.DeepEqual(t, state(w, r.ID), "approved failed person")
		check.DeepEqual(t, w.Wire(done).Message, "Approved by Ana. It failed.")
		check.DeepEqual(t, w.Events(r.ID), []string{"requested", "approved", "claimed", "failed"})
		decision := w.Entries(r.ID)[1]
		check.DeepEqual(t, []string{decision.Person, decision.Surface, string(decision.Decision)}, []string{"Ana", "api", "approve_once"})
	})
}

func TestADenialReachesTheCallerAndNothingCanBeClaimed(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("rm -rf data"))
		_, err := w.Gate.Decide(t.Context(), gate.Ballot{RequestID: r.ID, Decision: api.Deny, Comment: "too risky", Who: w.Ben.Who()})
		w.Must(err)
		_, err = w.Gate.Claim(t.Context(), w.Agent.Token, r.ID, r.Args, "", 0)
		check.DeepEqual(t, approval.CodeOf(err), api.CodeNotApproved)
		check.Contains(t, err.Error(), "Denied by Ben. They said: “too risky”.")
		check.DeepEqual(t, decide(w, w.Ana.Who(), r.ID, api.ApproveOnce), api.CodeEnded)
		check.DeepEqual(t, w.Events(r.ID), []string{"requested", "denied", "decision_refused"})
	})
}

func TestSilenceExpiresWithNoDecider(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("ls"))
		w.Hold(w.Agent, r.ID)
		w.Advance(gate.DefaultExpires - time.Second)
		check.DeepEqual(t, state(w, r.ID), "pending")
		w.Advance(time.Second)
		check.DeepEqual(t, state(w, r.ID), "expired timeout")
		check.DeepEqual(t, w.Request(r.ID).DecidedBy, approval.Actor{})
		check.DeepEqual(t, claim(w, w.Agent, r, ""), api.CodeNotApproved)
		check.DeepEqual(t, w.Events(r.ID), []string{"requested", "expired"})
	})
}

func TestADecisionAfterTheDeadlineFindsItExpiredWithNoSweep(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		in := shell("ls")
		in.ExpiresIn = api.Duration(5 * time.Second)
		r := w.Submit(w.Agent, in)
		w.Clock.Advance(6 * time.Second)
		check.DeepEqual(t, decide(w, w.Ana.Who(), r.ID, api.ApproveAlways), api.CodeEnded)
		check.DeepEqual(t, state(w, r.ID), "expired timeout")
		check.DeepEqual(t, w.Submit(w.Agent, in).Status, api.StatusPending) // no grant was saved

		in.ExpiresIn = api.Duration(time.Hour)
		check.DeepEqual(t, w.Submit(w.Agent, in).ExpiresAt, w.Clock.Now().Add(gate.DefaultExpires))
	})
}

func TestOneOf64DecidersWinsAndOneOf64ClaimsSucceeds(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		race := func(attempt func(int) api.Code, loss api.Code) (winner int) {
			var racers sync.WaitGroup
			var wins atomic.Int32
			for i := range 64 {
				racers.Go(func() {
					if result := attempt(i); result == "" && wins.Add(1) == 1 {
						winner = i
					} else if result != loss {
						t.Errorf("racer %d got %q", i, result)
					}
				})
			}
			racers.Wait()
			check.DeepEqual(t, wins.Load(), 1)
			return winner
		}
		people, decisions := []gatetest.Credential{w.Ana, w.Ben}, []api.Decision{api.ApproveOnce, api.Deny, api.ApproveOnce}
		r := w.Submit(w.Agent, shell("ls"))
		winner := race(func(i int) api.Code { return decide(w, people[i%2].Who(), r.ID, decisions[i%3]) }, api.CodeEnded)
		check.DeepEqual(t, w.Request(r.ID).Decision, decisions[winner%3])
		check.DeepEqual(t, w.Request(r.ID).DecidedBy.Person, people[winner%2].Person)
		check.DeepEqual(t, len(w.Entries(r.ID)), 1+64)

		r = w.Submit(w.Agent, shell("pwd"))
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		race(func(i int) api.Code { return claim(w, w.Agent, r, fmt.Sprint(i)) }, api.CodeClaimed)
	})
}

func TestAnApprovalIsBoundToItsArguments(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, api.Submission{Tool: "pay", Args: []byte(`{"amount":9007199254740993,"password":"right-horse"}`)})
		try := func(args string) api.Code {
			return code(w.Gate.Claim(t.Context(), w.Agent.Token, r.ID, []byte(args), "", 0))
		}
		check.DeepEqual(t, try(`{"amount":500}`), api.CodeArgsMismatch) // at once, though still pending
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		check.DeepEqual(t, try(`{"amount":9007199254740992,"password":"right-horse"}`), api.CodeArgsMismatch)
		check.DeepEqual(t, try(`{"amount":9007199254740993,"password":"wrong-horse"}`), api.CodeArgsMismatch)
		check.DeepEqual(t, try(string(r.Args)), api.CodeArgsMismatch) // the masked form
		check.DeepEqual(t, try(` {"password":"right\u002dhorse", "amount":9007199254740993}`), "")
		check.DeepEqual(t, try(`{"amount":9007199254740993,"password":"right-horse"}`), api.CodeClaimed)
	})
}

func TestIdempotencyKeys(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r, err := w.Gate.Submit(t.Context(), w.Agent.Token, shell("ls"), "k")
		w.Must(err)
		w.Restart()
		again, err := w.Gate.Submit(t.Context(), w.Agent.Token, shell("ls"), "k")
		w.Must(err)
		check.DeepEqual(t, again.ID, r.ID)
		check.DeepEqual(t, code(w.Gate.Submit(t.Context(), w.Agent.Token, shell("rm"), "k")), api.CodeKeyReused)
		others, err := w.Gate.Submit(t.Context(), w.Host.Token, shell("ls"), "k")
		w.Must(err)
		check.DeepEqual(t, others.ID != r.ID, true)

		w.Decide(w.Ana, r.ID, api.ApproveOnce) // the repeat was a sign of life
		check.DeepEqual(t, claim(w, w.Agent, r, "c"), "")
		check.DeepEqual(t, claim(w, w.Agent, r, "c"), "")
		check.DeepEqual(t, claim(w, w.Agent, r, "d"), api.CodeClaimed)
		check.DeepEqual(t, claim(w, w.Agent, r, ""), api.CodeClaimed)
		check.DeepEqual(t, code(w.Gate.Claim(t.Context(), w.Agent.Token, r.ID, []byte(`{}`), "c", 0)), api.CodeKeyReused)
		check.DeepEqual(t, code(w.Gate.Report(t.Context(), w.Agent.Token, r.ID, api.Report{Outcome: api.OutcomeSucceeded})), "")
		check.DeepEqual(t, claim(w, w.Agent, r, "c"), api.CodeClaimed)
	})
}

func TestOutcomes(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("ls"))
		report := func(outcome api.Outcome) api.Code {
			return code(w.Gate.Report(t.Context(), w.Agent.Token, r.ID, api.Report{Outcome: outcome, Result: strings.Repeat("é ", 9000)}))
		}
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		check.DeepEqual(t, report(api.OutcomeSucceeded), api.CodeNotRunning)
		check.DeepEqual(t, claim(w, w.Agent, r, ""), "")
		check.DeepEqual(t, report(api.OutcomeNotRun), api.CodeInvalid)
		check.DeepEqual(t, code(w.Gate.Cancel(t.Context(), w.Agent.Token, r.ID)), api.CodeEnded)
		w.Advance(approval.RunLimit - time.Second)
		check.DeepEqual(t, state(w, r.ID), "approved running person")
		w.Advance(time.Second)
		check.DeepEqual(t, state(w, r.ID), "approved unknown no_report")
		check.DeepEqual(t, report(api.OutcomeSucceeded), "")
		check.DeepEqual(t, report(api.OutcomeSucceeded), "")
		check.DeepEqual(t, report(api.OutcomeFailed), api.CodeNotRunning)
		check.DeepEqual(t, state(w, r.ID), "approved succeeded person")
		check.DeepEqual(t, len([]rune(w.Request(r.ID).Result)), approval.MaxResult)
		check.DeepEqual(t, w.Events(r.ID), []string{"requested", "approved", "claimed", "unknown", "succeeded"})
	})
}

func TestCancel(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		pending, approved := w.Submit(w.Agent, shell("a")), w.Submit(w.Agent, shell("b"))
		w.Decide(w.Ana, approved.ID, api.ApproveOnce)
		check.DeepEqual(t, code(w.Gate.Cancel(t.Context(), w.Host.Token, pending.ID)), api.CodeNotFound)
		check.DeepEqual(t, code(w.Gate.Cancel(t.Context(), w.Ana.Token, pending.ID)), api.CodeForbidden)
		for _, r := range []*approval.Request{pending, approved, pending, approved} {
			check.DeepEqual(t, code(w.Gate.Cancel(t.Context(), w.Agent.Token, r.ID)), "")
			check.DeepEqual(t, claim(w, w.Agent, r, ""), api.CodeNotApproved)
		}
		check.DeepEqual(t, state(w, pending.ID), "cancelled caller_cancelled")
		check.DeepEqual(t, state(w, approved.ID), "approved not_run caller_cancelled")
	})
}

func TestPause(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		granted, waiting, doomed := w.Submit(w.Agent, shell("ls")), w.Submit(w.Agent, shell("a")), w.Submit(w.Agent, shell("b"))
		w.Decide(w.Ana, granted.ID, api.ApproveAlways)
		check.DeepEqual(t, code(w.Keeper.SetPaused(t.Context(), w.Agent.Who(), true)), api.CodeForbidden)
		check.DeepEqual(t, code(w.Keeper.SetPaused(t.Context(), account(gatetest.StrangerID), true)), approval.CodeNotEnrolled)
		setPaused(w, w.Ben.Who(), true)
		setPaused(w, w.Ana.Who(), true)
		w.Restart()
		w.Hold(w.Agent, waiting.ID)

		covered := w.Submit(w.Agent, shell("ls"))
		check.DeepEqual(t, state(w, covered.ID), "denied paused")
		check.Contains(t, w.Wire(covered).Message, "paused by Ben")
		check.DeepEqual(t, decide(w, w.Ana.Who(), waiting.ID, api.ApproveOnce), api.CodePaused)
		check.DeepEqual(t, claim(w, w.Agent, granted, ""), api.CodePaused)
		check.DeepEqual(t, decide(w, w.Ana.Who(), doomed.ID, api.Deny), "")

		setPaused(w, account(gatetest.AnaID), false)
		check.DeepEqual(t, decide(w, w.Ana.Who(), waiting.ID, api.ApproveOnce), "")
		check.DeepEqual(t, claim(w, w.Agent, granted, ""), "")
	})
}

func TestAFailingStoreNeverApproves(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("ls"))
		for _, failing := range []string{"BEGIN", "UPDATE requests", "INSERT INTO audit", "INSERT INTO grants", "COMMIT"} {
			w.SetFault(func(statement string, done bool) error {
				if strings.HasPrefix(statement, failing) && !done {
					return errors.New("disk full")
				}
				return nil
			})
			check.Contains(t, string(decide(w, w.Ana.Who(), r.ID, api.ApproveAlways)), "disk full")
			w.SetFault(nil)
			check.DeepEqual(t, state(w, r.ID), "pending")
			check.DeepEqual(t, w.Events(r.ID), []string{"requested"})
		}
		check.DeepEqual(t, w.Submit(w.Agent, shell("ls")).Status, api.StatusPending)
	})
}

func TestSecretsReachNeitherTheStoreNorTheLog(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		const secret = "s3cr3t-t0ken-Value99"
		words := "curl -H 'Authorization: Bearer " + secret + "' https://api.example.com/x"
		in := shell(words)
		in.Summary = words
		r := w.Submit(w.Agent, in)
		_, err := w.Gate.Decide(t.Context(), gate.Ballot{RequestID: r.ID, Decision: api.ApproveAlways, Comment: words, Who: w.Ana.Who()})
		w.Must(err)
		check.DeepEqual(t, code(w.Gate.Claim(t.Context(), w.Agent.Token, r.ID, in.Args, "", 0)), "")
		check.DeepEqual(t, code(w.Gate.Report(t.Context(), w.Agent.Token, r.ID, api.Report{Outcome: api.OutcomeFailed, Result: words})), "")

		grants, err := w.View().Grants(t.Context())
		w.Must(err)
		stored := fmt.Sprintf("%s %+v %+v %+v %+v", w.Request(r.ID).Args, w.Request(r.ID), w.Entries(""), grants, w.Store.LastDirectory())
		check.Contains(t, stored, "https://api.example.com/x")
		check.Contains(t, w.Logged(), "msg=approved request="+r.ID+" agent=bot tool=shell decision=approve_always reason=person person=Ana actor=Ana surface=api")
		for _, hidden := range []string{secret, w.Ana.Secret, w.Agent.Secret} {
			check.DeepEqual(t, strings.Contains(stored+w.Logged(), hidden), false)
		}
		check.DeepEqual(t, strings.Contains(w.Logged(), "curl"), false)
	})
}

func TestFollow(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		start, err := w.Views.For(w.Ana.Token).LastEventID(t.Context())
		w.Must(err)
		follow := func(who gatetest.Credential) <-chan string {
			events := make(chan string, 20)
			ctx, cancel := context.WithCancel(t.Context())
			t.Cleanup(cancel)
			go func() {
				events <- string(approval.CodeOf(w.Views.For(who.Token).Follow(ctx, start, func(e api.Event) error {
					events <- e.Event + " " + e.Agent
					return nil
				})))
			}()
			return events
		}
		w.Submit(w.Host, shell("ls"))
		persons, agents := follow(w.Ben), follow(w.Agent)
		r := w.Submit(w.Agent, shell("ls"))
		check.DeepEqual(t, decide(w, w.Agent.Who(), r.ID, api.ApproveOnce), api.CodeForbidden)
		w.Decide(w.Ana, r.ID, api.Deny)
		for _, want := range []string{"requested host", "requested bot", "decision_refused bot", "denied bot"} {
			check.DeepEqual(t, <-persons, want)
		}
		check.DeepEqual(t, []string{<-agents, <-agents}, []string{"requested bot", "denied bot"})
		w.Must(w.Keeper.RevokeToken(t.Context(), directory.Operator(), w.Agent.ID))
		check.DeepEqual(t, <-agents, "unauthorized")
	})
}

func TestAWaitingClaimSharesTheDecisionsCommitButNotItsTrust(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*world, gatetest.Credential)
		want      api.Code
		state     string
	}{
		"nothing changes": {func(*world, gatetest.Credential) {}, "", "approved running person"},
		"a deny rule arrives": {
			func(w *world, _ gatetest.Credential) {
				w.SetRules(policy.Options{}, commandRule("no", policy.Deny, "ls"))
			},
			api.CodeNotApproved, "approved not_run rule",
		},
		"the claimant's token is revoked": {
			func(w *world, claimant gatetest.Credential) {
				w.Must(w.Keeper.RevokeToken(w.TB.Context(), directory.Operator(), claimant.ID))
			},
			api.CodeUnauthorized, "approved person",
		},
	} {
		t.Run(name, func(t *testing.T) {
			gatetest.Each(t, queued, func(t *testing.T, w *world) {
				r, claimant := w.Submit(w.Agent, shell("ls")), w.Token(approval.Token{Agent: "bot"})
				claimed := make(chan api.Code)
				go func() { claimed <- code(w.Gate.Claim(t.Context(), claimant.Token, r.ID, r.Args, "key", time.Minute)) }()
				w.Must(w.Clock.AwaitTimer(t.Context(), w.Clock.Now().Add(time.Minute)))
				c.meanwhile(w, claimant)
				check.DeepEqual(t, w.Decide(w.Ana, r.ID, api.ApproveOnce).Outcome == api.OutcomeRunning, c.want == "")
				check.DeepEqual(t, <-claimed, c.want)
				check.DeepEqual(t, state(w, r.ID), c.state)
			})
		})
	}
}

func TestWhatAnotherProcessWroteIsNeverMissed(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("ls"))
		other, err := core.New(t.Context(), storetest.Open(t, w.Location, store.Options{Clock: w.Clock}), "", queued, w.Log)
		w.Must(err)
		check.DeepEqual(t, code(other.Gate.Decide(t.Context(), gate.Ballot{RequestID: r.ID, Decision: api.Deny, Who: w.Ben.Who()})), "")
		check.DeepEqual(t, decide(w, w.Ana.Who(), r.ID, api.ApproveOnce), api.CodeEnded)
		check.DeepEqual(t, w.Events(r.ID), []string{"requested", "denied", "decision_refused"})
	})
}
