package gate_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

var (
	denyAll   = policy.Rule{Name: "never", Effect: policy.Deny, Tool: []string{"*"}}
	allowAll  = policy.Rule{Name: "fine", Effect: policy.Allow, Tool: []string{"*"}}
	twoPeople = policy.Rule{Name: "two", Effect: policy.Ask, Tool: []string{"*"}, Approvers: []string{"anyone"}, Quorum: 2}
	onlyAna   = policy.Rule{Name: "ana", Effect: policy.Ask, Tool: []string{"*"}, Approvers: []string{"Ana"}}
)

// laterChanges can each come between Ben's approval and the start. Want is how the request then ends.
var laterChanges = []struct {
	name   string
	change func(*world)
	want   string
}{
	{"Ben is removed", removeBen, "approved not_run approver_gone"},
	{"another Ben is enrolled", func(w *world) {
		removeBen(w)
		w.Clock.Advance(time.Millisecond)
		w.Enrol("Ben", 0)
	}, "approved not_run approver_gone"},
	{"a rule denies it", func(w *world) { w.SetRules(policy.Options{}, denyAll) }, "approved not_run rule"},
	{"the default denies it", func(w *world) { w.SetRules(policy.Options{Effect: policy.Deny}) }, "approved not_run rule"},
	{"it needs two people", func(w *world) { w.SetRules(policy.Options{}, twoPeople) }, "approved not_run rules_changed"},
	{"it needs someone else", func(w *world) { w.SetRules(policy.Options{}, onlyAna) }, "approved not_run rules_changed"},
}

func removeBen(w *world) { w.Must(w.Keeper.RemovePerson(w.TB.Context(), directory.Operator(), "Ben")) }

func callHook(w *world, key string) (*approval.Request, error) {
	return w.Gate.Hook(w.TB.Context(), w.Agent.Token, hookEvent(api.HookCall, "deploy", "1"), key)
}

// waysToStart each get Ben's approval, call meanwhile, and then try to start. They return the request's id.
var waysToStart = map[string]func(t *testing.T, w *world, meanwhile func()) string{
	"a claim": func(t *testing.T, w *world, meanwhile func()) string {
		r := w.Submit(w.Agent, shell("deploy"))
		w.Decide(w.Ben, r.ID, api.ApproveOnce)
		meanwhile()
		check.DeepEqual(t, claim(w, w.Agent, r, ""), api.CodeNotApproved)
		return r.ID
	},
	"a detached request's claim, hours later": func(t *testing.T, w *world, meanwhile func()) string {
		r := w.Submit(w.Agent, detached(shell("deploy")))
		w.Decide(w.Ben, r.ID, api.ApproveOnce)
		w.Advance(3 * time.Hour)
		meanwhile()
		check.DeepEqual(t, claim(w, w.Agent, r, ""), api.CodeNotApproved)
		return r.ID
	},
	"a claim repeated after a lost reply": func(t *testing.T, w *world, meanwhile func()) string {
		r := w.Submit(w.Agent, shell("deploy"))
		w.Decide(w.Ben, r.ID, api.ApproveOnce)
		check.DeepEqual(t, claim(w, w.Agent, r, "key"), "")
		meanwhile()
		check.DeepEqual(t, claim(w, w.Agent, r, "key"), api.CodeNotApproved)
		check.DeepEqual(t, claim(w, w.Agent, r, "key"), api.CodeNotApproved)
		return r.ID
	},
	"a hook that repeats its call": func(t *testing.T, w *world, meanwhile func()) string {
		r, err := callHook(w, "key")
		w.Must(err)
		w.Decide(w.Ben, r.ID, api.ApproveOnce)
		meanwhile()
		check.DeepEqual(t, code(callHook(w, "key")), api.CodeNotApproved)
		return r.ID
	},
	"a confirmed proposal": func(t *testing.T, w *world, meanwhile func()) string {
		r := propose(w, w.Agent, "send")
		w.Decide(w.Ben, r.ID, api.ApproveOnce)
		setPaused(w, w.Ana.Who(), true)
		meanwhile()
		setPaused(w, w.Ana.Who(), false)
		background(t, w.Run)
		outcome(w, r.ID)
		return r.ID
	},
}

func TestEveryStartChecksTheApprovalAsThingsStand(t *testing.T) {
	for way, tryToStart := range waysToStart {
		t.Run(way, func(t *testing.T) {
			for _, later := range laterChanges {
				t.Run(later.name, func(t *testing.T) {
					eachStagedWorld(t, func(t *testing.T, w *world, send sendAction) {
						close(send.finish)
						id := tryToStart(t, w, func() { later.change(w) })
						check.DeepEqual(t, state(w, id), later.want)
						check.DeepEqual(t, len(send.started), 0)
					})
				})
			}
		})
	}
}

// waitingClaim opens a claim with a key that waits for a minute, and returns where its result arrives.
func waitingClaim(t *testing.T, w *world, r *approval.Request) <-chan claimResult {
	results := make(chan claimResult, 1)
	deadline := w.Clock.Now().Add(time.Minute)
	background(t, func(ctx context.Context) {
		after, err := w.Gate.Claim(ctx, w.Agent.Token, r.ID, r.Args, "key", time.Minute)
		results <- claimResult{after, err}
	})
	w.Must(w.Clock.AwaitTimer(t.Context(), deadline))
	return results
}

type claimResult struct {
	request *approval.Request
	err     error
}

func TestOneTapDoesNotRunWhatAReloadGaveToTwoPeople(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, _ sendAction) {
		parked, proposal := w.Submit(w.Agent, shell("deploy")), propose(w, w.Agent, "tally")
		results := waitingClaim(t, w, parked)
		w.SetRules(policy.Options{}, twoPeople)
		for _, r := range []*approval.Request{parked, proposal} {
			w.Decide(w.Ben, r.ID, api.ApproveOnce)
			check.DeepEqual(t, state(w, r.ID), "approved not_run rules_changed")
			check.Contains(t, w.Wire(w.Request(r.ID)).Message, "Ask again")
		}
		check.DeepEqual(t, approval.CodeOf((<-results).err), api.CodeNotApproved)
		check.DeepEqual(t, marks(w), "")
	})
}

func TestAnApprovalThatMeetsTheNewRulesStillStarts(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		for _, rule := range []policy.Rule{onlyAna, allowAll, commandRule("other", policy.Deny, "rm *")} {
			w.SetRules(policy.Options{})
			r := w.Submit(w.Agent, shell("deploy"))
			w.Decide(w.Ana, r.ID, api.ApproveOnce)
			w.SetRules(policy.Options{}, rule)
			check.DeepEqual(t, claim(w, w.Agent, r, ""), "")
		}
	})
}

func TestAHookCallIsJudgedAgainWithTheDefaultThatItFirstHad(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{Effect: policy.Deny, HookEffect: policy.Pass}, commandRule("push", policy.Ask, "push"))
		_, r := hook(w, w.Agent, hookEvent(api.HookCall, "make && push", "1"))
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		w.Restart()
		check.DeepEqual(t, claim(w, w.Agent, r, ""), "")
	})
}

func TestAnApproverWhoLeftTheRulesGroupNoLongerCounts(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{}, policy.Rule{Name: "ops", Effect: policy.Ask, Tool: []string{"*"}, Approvers: []string{"group:ops"}})
		cy := w.Enrol("Cy", 0, "ops")
		r := w.Submit(w.Agent, shell("deploy"))
		w.Decide(cy, r.ID, api.ApproveOnce)
		w.Enrol("Cy", 0, "sales")
		check.DeepEqual(t, claim(w, w.Agent, r, ""), api.CodeNotApproved)
		check.DeepEqual(t, state(w, r.ID), "approved not_run approver_gone")
	})
}

func TestAnApprovalDoesNotOutliveThePersonItWasAskedFor(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{}, onlyAna)
		r := w.Submit(w.Host, from("Ben", "", shell("deploy")))
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		removeBen(w)
		check.DeepEqual(t, claim(w, w.Host, r, ""), api.CodeNotApproved)
		check.DeepEqual(t, state(w, r.ID), "approved not_run unknown_initiator")
	})
}

func TestWhatARuleOrAGrantApprovedIsCheckedAgainToo(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{}, allowAll)
		allowed := w.Submit(w.Agent, shell("ls"))
		hooked, err := callHook(w, "key")
		w.Must(err)
		w.SetRules(policy.Options{})
		always(w, w.Ben, w.Agent, shell("make"))
		granted := w.Submit(w.Agent, shell("make"))

		w.SetRules(policy.Options{}, onlyAna)
		check.DeepEqual(t, claim(w, w.Agent, allowed, ""), api.CodeNotApproved)
		check.DeepEqual(t, claim(w, w.Agent, granted, ""), api.CodeNotApproved)
		check.DeepEqual(t, code(callHook(w, "key")), api.CodeNotApproved)
		for _, r := range []*approval.Request{allowed, granted, hooked} {
			check.DeepEqual(t, state(w, r.ID), "approved not_run rules_changed")
		}
	})
}

// A default of allow does not stand in for a rule: it answers no prompt, and no call that says to ask.
func TestARemovedRuleAllowsNothingThatTheDefaultWouldAskAbout(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect expectHook) {
		lenient := policy.Options{Effect: policy.Allow, HookEffect: policy.Allow}
		w.SetRules(lenient, allowAll)
		asking := shell("deploy")
		asking.Ask = true
		submitted := w.Submit(w.Agent, asking)
		check.DeepEqual(t, submitted.Reason, api.ReasonRule)
		expect(hookEvent(api.HookCall, "make", "1"), "approved running rule")

		w.SetRules(lenient)
		check.DeepEqual(t, claim(w, w.Agent, submitted, ""), api.CodeNotApproved)
		check.DeepEqual(t, state(w, submitted.ID), "approved not_run rules_changed")
		prompt := hookEvent(api.HookPrompt, "make", "")
		prompt.Routine = true
		expect(prompt, "pending")
	})
}

func TestARepeatedClaimDoesNotStartDuringAPauseOrAStop(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		inSession := shell("deploy")
		inSession.Session = "night"
		claimed := func() *approval.Request {
			r := w.Submit(w.Agent, inSession)
			w.Decide(w.Ana, r.ID, api.ApproveOnce)
			check.DeepEqual(t, claim(w, w.Agent, r, "key"), "")
			return r
		}
		first, second := claimed(), claimed()

		setPaused(w, w.Ana.Who(), true)
		check.DeepEqual(t, claim(w, w.Agent, first, "key"), api.CodeNotApproved)
		check.DeepEqual(t, state(w, first.ID), "approved not_run paused")
		setPaused(w, w.Ana.Who(), false)

		stop := gate.Ballot{RequestID: w.Submit(w.Agent, inSession).ID, Decision: api.Deny, Stop: true, Who: w.Ana.Who()}
		check.DeepEqual(t, code(w.Gate.Decide(t.Context(), stop)), "")
		check.DeepEqual(t, claim(w, w.Agent, second, "key"), api.CodeNotApproved)
		check.DeepEqual(t, state(w, second.ID), "approved not_run session_stopped")

		// A caller that did get the first reply can still say what happened.
		check.DeepEqual(t, code(w.Gate.Report(t.Context(), w.Agent.Token, first.ID, api.Report{Outcome: api.OutcomeSucceeded})), "")
		check.DeepEqual(t, state(w, first.ID), "approved succeeded person")
	})
}

func TestACallerThatGivesUpAtAPauseIsNotBlamedForIt(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("deploy"))
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		setPaused(w, w.Ana.Who(), true)
		check.DeepEqual(t, claim(w, w.Agent, r, ""), api.CodePaused)
		for range 2 {
			check.DeepEqual(t, code(w.Gate.Cancel(t.Context(), w.Agent.Token, r.ID)), "")
			check.DeepEqual(t, state(w, r.ID), "approved not_run paused")
		}
		check.DeepEqual(t, code(w.Gate.Report(t.Context(), w.Agent.Token, r.ID, api.Report{Outcome: api.OutcomeSucceeded})), api.CodeNotRunning)
	})
}

func TestAClaimKeepsWaitingWhenTheDecisionsCommitFails(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("deploy"))
		results := waitingClaim(t, w, r)
		var failed atomic.Bool
		w.SetFault(func(statement string, done bool) error {
			if statement == "COMMIT" && !done && failed.CompareAndSwap(false, true) {
				return errors.New("the connection was cut")
			}
			return nil
		})
		check.Contains(t, string(decide(w, w.Ana.Who(), r.ID, api.ApproveOnce)), "the connection was cut")
		w.Clock.Advance(time.Minute)
		result := <-results
		w.Must(result.err)
		check.DeepEqual(t, result.request.Status, api.StatusPending)

		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		check.DeepEqual(t, claim(w, w.Agent, r, "key"), "")
		check.DeepEqual(t, state(w, r.ID), "approved running person")
	})
}

func TestAWaitingClaimSurvivesAConnectionCutAtTheDecisionsCommit(t *testing.T) {
	for name, c := range map[string]struct {
		cut  storetest.Cut
		want api.Status
	}{
		"the commit is lost": {storetest.BeforeCommit, api.StatusPending},
		"its reply is lost":  {storetest.AfterCommit, api.StatusApproved},
	} {
		t.Run(name, func(t *testing.T) {
			proxy := storetest.NewProxy(t, storetest.Postgres(t))
			w := gatetest.New(t, proxy.URL(), queued)
			r := w.Submit(w.Agent, shell("deploy"))
			results := waitingClaim(t, w, r)
			cut := proxy.CutCommit(c.cut, string(api.ApproveOnce))
			check.Contains(t, string(decide(w, w.Ana.Who(), r.ID, api.ApproveOnce)), "fault")
			<-cut
			w.Clock.Advance(time.Minute)
			result := <-results
			w.Must(result.err)
			check.DeepEqual(t, result.request.Status, c.want)

			if result.request.Pending() {
				w.Decide(w.Ana, r.ID, api.ApproveOnce)
			}
			check.DeepEqual(t, claim(w, w.Agent, r, "key"), "")
			check.DeepEqual(t, w.Events(r.ID), []string{"requested", "approved", "claimed"})
		})
	}
}

func TestOneAgentsRunningActionsDoNotHoldUpAnothers(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, send sendAction) {
		const atOnce = 8
		var ninth *approval.Request
		for range atOnce + 1 {
			ninth = propose(w, w.Agent, "send")
			w.Decide(w.Ana, ninth.ID, api.ApproveOnce)
		}
		other := propose(w, w.Host, "send")
		w.Decide(w.Ana, other.ID, api.ApproveOnce)
		background(t, w.Run)
		for range atOnce + 1 {
			<-send.started
		}
		check.DeepEqual(t, state(w, other.ID), "approved running person")
		check.DeepEqual(t, state(w, ninth.ID), "approved person")
		close(send.finish)
		check.DeepEqual(t, outcome(w, ninth.ID), "approved succeeded person")
	})
}
