package gate_test

import (
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func detached(in api.Submission) api.Submission {
	in.Detached = true
	return in
}

func TestOnlyADetachedRequestOutlivesItsCaller(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		ordinary, r := w.Submit(w.Agent, shell("deploy")), w.Submit(w.Agent, detached(shell("deploy")))
		question := putQuestion(w, w.Agent, api.Question{Question: "Which?", Detached: true})
		w.Advance(gate.DefaultCallerGrace)
		check.Equal(t, state(w, ordinary.ID), "expired caller_gone")
		w.Restart()
		w.Advance(12 * time.Hour)
		w.Restart() // and nobody has been heard from since

		check.Equal(t, answerWith(w, w.Ana, question.ID, "That one"), "")
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		w.Restart()
		w.Advance(11 * time.Hour)
		check.Equal(t, state(w, r.ID), "approved person")
		check.Equal(t, code(w.Gate.Claim(t.Context(), w.Agent.Token, r.ID, shell("destroy").Args, "", 0)), api.CodeArgsMismatch)
		check.Equal(t, claim(w, w.Host, r, ""), api.CodeNotFound)
		check.Equal(t, claim(w, w.Agent, r, "first"), "")
		check.Equal(t, claim(w, w.Agent, r, "second"), api.CodeClaimed)
	})
}

func TestADetachedRequestOutlivesItsNode(t *testing.T) {
	a, b := twoNodes(t, queued)
	r := a.Submit(a.Agent, detached(shell("deploy")))
	pass(2*time.Minute, b)
	b.Decide(b.Ana, r.ID, api.ApproveOnce)
	check.Equal(t, claim(b, b.Agent, r, ""), "")
}

func TestHowLongADetachedRequestWaits(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true, DetachedExpires: 2 * time.Hour}, func(t *testing.T, w *world) {
		brief, patient := commandRule("brief", policy.Ask, "push"), commandRule("patient", policy.Ask, "sign")
		brief.Expires, patient.Expires = time.Minute, 72*time.Hour
		w.SetRules(policy.Options{}, brief, patient, commandRule("plain", policy.Ask, "deploy"))
		life := func(command string, expiresIn time.Duration) time.Duration {
			in := detached(shell(command))
			in.ExpiresIn = api.Duration(expiresIn)
			r := w.Submit(w.Agent, in)
			return r.ExpiresAt.Sub(r.CreatedAt)
		}
		check.Equal(t, life("ls", 0), 2*time.Hour)
		check.Equal(t, life("deploy", 0), 2*time.Hour)
		check.Equal(t, life("push", 0), time.Minute)
		check.Equal(t, life("sign", 0), 72*time.Hour)
		check.Equal(t, life("ls", time.Hour), time.Hour)
		check.Equal(t, life("ls", 100*time.Hour), 2*time.Hour)
		question := putQuestion(w, w.Agent, api.Question{Question: "Which?", Detached: true})
		check.Equal(t, question.ExpiresAt.Sub(question.CreatedAt), 2*time.Hour)
	})
}

func TestADetachedApprovalEndsWithItsRequestsTime(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		unanswered, unclaimed := w.Submit(w.Agent, detached(shell("one"))), w.Submit(w.Agent, detached(shell("two")))
		w.Decide(w.Ana, unclaimed.ID, api.ApproveOnce)
		w.Clock.Advance(gate.DefaultDetachedExpires + time.Minute) // with no sweep
		for _, r := range []string{unanswered.ID, unclaimed.ID} {
			check.Equal(t, claim(w, w.Agent, w.Request(r), ""), api.CodeNotApproved)
		}
		check.Equal(t, state(w, unanswered.ID), "expired timeout")
		check.Equal(t, state(w, unclaimed.ID), "approved not_run not_claimed")
	})
}

func TestWhatTheRulesAllowedLongAgoTheyMustAllowStill(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{}, allowAll)
		kept, lost := w.Submit(w.Agent, detached(shell("one"))), w.Submit(w.Agent, detached(shell("two")))
		w.Advance(time.Hour)
		check.Equal(t, claim(w, w.Agent, kept, ""), "")
		w.SetRules(policy.Options{})
		check.Equal(t, claim(w, w.Agent, lost, ""), api.CodeNotApproved)
		check.Equal(t, state(w, lost.ID), "approved not_run rules_changed")
	})
}

func TestADetachedApprovalWaitsOutAPauseAndCanBeWithdrawn(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		kept, withdrawn, orphaned := w.Submit(w.Agent, detached(shell("one"))), w.Submit(w.Agent, detached(shell("two"))), w.Submit(w.Host, detached(shell("three")))
		for _, id := range []string{kept.ID, withdrawn.ID, orphaned.ID} {
			w.Decide(w.Ana, id, api.ApproveOnce)
		}
		setPaused(w, w.Ana.Who(), true)
		check.Equal(t, claim(w, w.Agent, kept, ""), api.CodePaused)
		check.Equal(t, code(w.Gate.Cancel(t.Context(), w.Agent.Token, withdrawn.ID)), "")
		w.Must(w.Keeper.RevokeToken(t.Context(), directory.Operator(), w.Host.ID))
		w.Advance(time.Hour)
		setPaused(w, w.Ana.Who(), false)
		check.Equal(t, claim(w, w.Agent, kept, ""), "")
		check.Equal(t, state(w, withdrawn.ID), "approved not_run caller_cancelled")
		check.Equal(t, state(w, orphaned.ID), "approved not_run token_revoked")
	})
}

func TestTheKeyOfADetachedRequestFindsItAndCannotClaimIt(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		const key = "session:call"
		in := detached(shell("deploy"))
		r := check.Must(w.Gate.Submit(t.Context(), w.Agent.Token, in, key))
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		w.Restart()
		check.Equal(t, check.Must(w.Gate.Submit(t.Context(), w.Agent.Token, in, key)).ID, r.ID)
		check.Equal(t, code(w.Gate.Submit(t.Context(), w.Agent.Token, shell("deploy"), key)), api.CodeKeyReused)
		check.Equal(t, claim(w, w.Agent, r, key), api.CodeKeyReused)
		check.Equal(t, claim(w, w.Agent, r, "fresh"), "")
	})
}

func TestAnEditKeepsADetachedRequestsTime(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		week := policy.Rule{Name: "week", Effect: policy.Ask, Tool: []string{"refund"}, Expires: 7 * 24 * time.Hour}
		w.SetRules(policy.Options{}, week, policy.Rule{Name: "any", Effect: policy.Ask, Tool: []string{"refund"}})
		r := w.Submit(w.Agent, detached(refund(`{"amount":900}`)))
		w.Must(approveEdit(w, w.Ana, r.ID, 0, `{"amount":90}`))
		w.Advance(gate.DefaultDetachedExpires - time.Minute)
		check.Equal(t, claim(w, w.Agent, r, ""), "")
	})
}

func TestHooksAndChatTurnsCannotDetach(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		event := hookEvent(api.HookCall, "deploy", "1")
		event.Call.Detached = true
		check.Equal(t, code(w.Gate.AnswerHook(t.Context(), w.Agent.Token, event, "")), api.CodeInvalid)
		event = api.HookEvent{Stage: api.HookQuestion, Question: &api.Question{Question: "Which?", Detached: true}}
		check.Equal(t, code(w.Gate.AnswerHook(t.Context(), w.Agent.Token, event, "")), api.CodeInvalid)
		turn := beginTurn(w, ana, w.Bind(group))
		check.Equal(t, code(w.Gate.Submit(t.Context(), turn.Token, detached(shell("deploy")), "")), api.CodeInvalid)
	})
}

func TestAGrantMustCoverADetachedCallAtTheHourOfItsClaim(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{},
			policy.Rule{Name: "day", When: byDay, Effect: policy.Ask, Approvers: []string{"Ana"}},
			policy.Rule{Name: "night", When: byNight, Effect: policy.Ask, Approvers: []string{"Ben"}})
		seen := w.Decide(w.Ana, w.Submit(w.Agent, detached(shell("deploy"))).ID, api.ApproveAlways)
		prompt, hoarded := w.Submit(w.Agent, detached(shell("deploy"))), w.Submit(w.Agent, detached(shell("deploy")))
		check.Equal(t, claim(w, w.Agent, prompt, ""), "")
		check.Equal(t, state(w, hoarded.ID), "approved grant")
		w.Advance(8 * time.Hour)
		check.Equal(t, claim(w, w.Agent, seen, ""), "") // its card told Ana that it may run later
		check.Equal(t, claim(w, w.Agent, hoarded, ""), api.CodeNotApproved)
		check.Equal(t, state(w, hoarded.ID), "approved not_run rules_changed")
	})
}

func TestANewTokenClaimsWhatTheOldOneAskedForUntilThatIsRevoked(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		early, late := w.Submit(w.Agent, detached(shell("one"))), w.Submit(w.Agent, detached(shell("two")))
		w.Decide(w.Ana, early.ID, api.ApproveOnce)
		w.Decide(w.Ana, late.ID, api.ApproveOnce)
		successor := w.Token(approval.Token{Agent: w.Agent.Agent})
		check.Equal(t, claim(w, successor, early, ""), "")
		w.Must(w.Keeper.RevokeToken(t.Context(), directory.Operator(), w.Agent.ID))
		check.Equal(t, claim(w, successor, late, ""), api.CodeNotApproved)
	})
}

func TestAnAgentCannotPileUpApprovalsThatItNeverClaims(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true, PendingPerAgent: 2}, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{}, commandRule("looks", policy.Allow, "ls"))
		submit := func(agent gatetest.Credential, in api.Submission, key string) api.Code {
			return code(w.Gate.Submit(t.Context(), agent.Token, in, key))
		}
		allowed := detached(shell("ls"))
		first := w.Submit(w.Agent, allowed)
		check.Equal(t, submit(w.Agent, allowed, "second"), "")
		check.Equal(t, submit(w.Agent, allowed, ""), api.CodeTooMany)

		check.Equal(t, submit(w.Agent, allowed, "second"), "")
		check.Equal(t, submit(w.Agent, shell("ls"), ""), "")
		check.Equal(t, submit(w.Agent, detached(shell("deploy")), ""), "")
		check.Equal(t, submit(w.Host, allowed, ""), "")
		check.Equal(t, claim(w, w.Agent, first, ""), "")
		check.Equal(t, submit(w.Agent, allowed, ""), "")
	})
}
