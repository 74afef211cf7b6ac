package gate_test

import (
	"slices"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestEachStepOfARequestTakesTwoFlightsToPostgreSQL(t *testing.T) {
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	w := gatetest.New(t, proxy.URL(), chatted)
	w.SetRules(policy.Options{}, policy.Rule{Name: "look", Effect: policy.Allow, Command: []string{"pwd"}})
	w.AnotherNode() // so that each commit notifies
	w.Must(w.Store.Write(t.Context(), func(tx *store.Tx) error { return tx.SetReceivers(w.Node.ID(), []approval.Receiver{{Name: "app"}}) }))
	life := func(command string) []int {
		r := check.Must(w.Gate.Submit(t.Context(), w.Host.Token, from("Ana", "", shell(command)), "key of "+command))
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		check.DeepEqual(t, claim(w, w.Host, r, "claim"), "")
		check.DeepEqual(t, code(w.Gate.Report(t.Context(), w.Host.Token, r.ID, api.Report{Outcome: api.OutcomeSucceeded})), "")
		denied := w.Submit(w.Host, from("Ana", "", shell(command+" again")))
		check.DeepEqual(t, code(w.Gate.Decide(t.Context(), gate.Ballot{RequestID: denied.ID, Decision: api.Deny, Who: w.Ana.Who()})), "")
		event := api.HookEvent{Stage: api.HookCall, CallID: command, Call: shell("pwd")}
		check.Must(w.Gate.AnswerHook(t.Context(), w.Agent.Token, event, command))
		event.Stage, event.Report = api.HookResult, &api.Report{Outcome: api.OutcomeSucceeded}
		check.Equal(t, check.Must(w.Gate.AnswerHook(t.Context(), w.Agent.Token, event, "")).Request.Outcome, api.OutcomeSucceeded)
		return proxy.Flights()
	}
	life("ls") // which prepares the statements

	// A machine that stalls within a transaction adds a sign of life to it, so the best of a few lives counts.
	fewest := life("ls a")
	for _, command := range []string{"ls b", "ls c"} {
		for step, flights := range life(command) {
			fewest[step] = min(fewest[step], flights)
		}
	}
	check.DeepEqual(t, fewest, slices.Repeat([]int{2}, 8))
}
