package gate_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

// answer records a decision with a comment, and returns what the agent is then told.
func answer(w *world, person gatetest.Credential, id string, decision api.Decision, comment string) api.Request {
	r, err := w.Gate.Decide(w.TB.Context(), gate.Ballot{RequestID: id, Decision: decision, Comment: comment, Who: person.Who()})
	w.Must(err)
	return w.Wire(r)
}

func TestADenialWithACommentTellsTheModelToFollowIt(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		const advice = "They said: “should be 90”. It did not run. Do not repeat the same call; follow what they said."
		r := w.Submit(w.Agent, shell("refund 900"))
		check.DeepEqual(t, answer(w, w.Ana, r.ID, api.Deny, "should be 90").Message, "Denied by Ana. "+advice)
		check.Contains(t, w.Wire(w.Submit(w.Agent, shell("refund 900"))).Message, advice)

		r = w.Submit(w.Agent, shell("refund 800"))
		check.DeepEqual(t, answer(w, w.Ana, r.ID, api.Deny, "").Message, "Denied by Ana. It did not run. Do not retry it.")
	})
}

func TestTheAgentHearsWhoIsStillNeededAndThenFromEveryApprover(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		ops := policy.Rule{Name: "ops", Effect: policy.Ask, Tool: []string{"*"}, Approvers: []string{"group:ops"}, Quorum: 2}
		w.SetRules(policy.Options{}, ops, onlyAna)
		cy, dee, eve := w.Enrol("Cy", 0, "ops"), w.Enrol("Dee", 0, "ops"), w.Enrol("Eve", 0, "ops")
		r := w.Submit(w.Agent, shell("deploy"))

		answer(w, eve, r.ID, api.ApproveOnce, "from someone who then leaves")
		w.Must(w.Keeper.RemovePerson(t.Context(), directory.Operator(), "Eve"))
		answer(w, cy, r.ID, api.ApproveOnce, "staging first")
		check.DeepEqual(t, answer(w, dee, r.ID, api.ApproveOnce, "").Message, "Waiting for approval from Ana. Nothing has run.")

		approved := answer(w, w.Ana, r.ID, api.ApproveOnce, "tell support")
		check.DeepEqual(t, approved.Message, "Approved by Cy, Dee and Ana. They said: “Cy: staging first\nAna: tell support”. It has not run yet.")
		check.DeepEqual(t, len(approved.Votes), 3)
	})
}

func TestARulesNoteEndsBeforeTheNextSentence(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		message := w.Wire(w.Submit(w.Agent, shell("assent approve 1"))).Message
		check.Contains(t, message, "administering commands. It did not run.")
	})
}
