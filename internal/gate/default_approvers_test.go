package gate_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

var bensByDefault = policy.Options{Approvers: []string{"Ben"}}

func TestDefaultApproversDecideWhatNothingElseAssigns(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, _ sendAction) {
		named, others := commandRule("named", policy.Ask, "named"), commandRule("others", policy.Ask, "others")
		named.Approvers, others.ExcludeInitiator = []string{"Ana"}, true
		allowed := policy.Rule{Name: "allowed", Tool: []string{"send"}, Effect: policy.Allow}
		w.SetRules(bensByDefault, commandRule("bare", policy.Ask, "bare"), named, others, allowed)
		for what, c := range map[string]struct {
			r    *approval.Request
			want string
		}{
			"no rule":             {w.Submit(w.Agent, shell("ls")), "Ben"},
			"a rule with nobody":  {w.Submit(w.Agent, shell("bare")), "Ben"},
			"a question":          {putQuestion(w, w.Agent, api.Question{Question: "Which?"}), "Ben"},
			"a proposal":          {propose(w, w.Agent, "tally"), "Ben"},
			"an allowed proposal": {propose(w, w.Agent, "send"), "Ben"},
			"a rule's approver":   {w.Submit(w.Agent, shell("named")), "Ana"},
			"an initiator":        {w.Submit(w.Host, from("Ana", "", shell("ls"))), "Ana"},
			"all but one":         {w.Submit(w.Host, from("Ben", "", shell("others"))), "Ana"},
		} {
			check.DeepEqual(t, w.Wire(c.r).Approvers, []string{c.want}, what)
		}
		check.Equal(t, state(w, w.Submit(w.Agent, shell("others")).ID), "undeliverable unknown_initiator")

		w.SetRules(policy.Options{Approvers: []string{"group:empty"}})
		nobodys := w.Submit(w.Agent, shell("ls"))
		check.Equal(t, state(w, nobodys.ID), "undeliverable no_approver")
		check.Contains(t, nobodys.Detail, "defaults.approvers")
	})
}

func TestNewDefaultApproversEndOthersGrantsAndApprovals(t *testing.T) {
	gatetest.Each(t, patient, func(t *testing.T, w *world) {
		approved := w.Decide(w.Ana, w.Submit(w.Agent, shell("a")).ID, api.ApproveOnce)
		w.Decide(w.Ana, w.Submit(w.Agent, shell("b")).ID, api.ApproveAlways)
		w.SetRules(bensByDefault)
		claim(w, w.Agent, approved, "")
		check.Equal(t, state(w, approved.ID), "approved not_run rules_changed")
		again := w.Submit(w.Agent, shell("b"))
		check.Equal(t, state(w, again.ID), "pending")
		w.Decide(w.Ben, again.ID, api.ApproveAlways)
		check.Equal(t, state(w, w.Submit(w.Agent, shell("b")).ID), "approved grant")
	})
}

func TestAKeyboardThatCouldBeAnyonesDoesNotAnswerForDefaultApprovers(t *testing.T) {
	gatetest.Each(t, patient, func(t *testing.T, w *world) {
		setHere(w, w.Ana, true)
		passes(w, w.Agent, hookEvent(api.HookPrompt, "make", "1"))
		w.SetRules(bensByDefault)
		got, _ := hook(w, w.Agent, hookEvent(api.HookPrompt, "make", "2"))
		check.Equal(t, got, "pending")
	})
}

func TestOnlyADefaultApproverInstructsAnAgentWithNoOwner(t *testing.T) {
	gatetest.Each(t, patient, func(t *testing.T, w *world) {
		w.EnrolAs("Ben", gatetest.BenID, api.RoleApprover, "blog") // which leaves Ana alone with the agent's work
		setHere(w, w.Ana, false)
		w.SetRules(policy.Options{Approvers: []string{"Ana"}})
		got, _ := hook(w, w.Agent, turnEvent(api.HookTurnEnd, "Done."))
		check.Equal(t, got, "pending")
		w.SetRules(bensByDefault)
		passes(w, w.Agent, turnEvent(api.HookTurnStart, ""))
		passes(w, w.Agent, turnEvent(api.HookTurnEnd, "Done again."))
	})
}
