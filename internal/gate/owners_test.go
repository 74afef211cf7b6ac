package gate_test

import (
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

func TestAnAgentsNameAloneReachesNothingOfAnOwners(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		anas := w.Token(approval.Token{Agent: "bot", Owner: "Ana"})
		namesakeHost := w.Token(approval.Token{Agent: "bot", Host: true})
		r := w.Submit(anas, shell("deploy"))
		w.Decide(w.Ana, r.ID, api.ApproveAlways)

		for _, namesake := range []gatetest.Credential{w.Agent, namesakeHost} {
			check.DeepEqual(t, claim(w, namesake, r, ""), api.CodeNotFound)
			check.DeepEqual(t, code(w.Gate.Cancel(t.Context(), namesake.Token, r.ID)), api.CodeNotFound)
			check.DeepEqual(t, w.Submit(namesake, shell("deploy")).Status, api.StatusPending)
		}
		listed, _, err := w.Views.For(w.Agent.Token).Requests(t.Context(), store.RequestFilter{})
		w.Must(err)
		check.DeepEqual(t, len(listed), 2)

		check.DeepEqual(t, claim(w, anas, r, ""), "")
		check.DeepEqual(t, w.Submit(anas, shell("deploy")).Reason, api.ReasonGrant)
	})
}

func TestTheNextOwnerOfANameReadsNothingOfTheLast(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		readWithANewToken := func(id string) api.Code {
			token, err := w.Keeper.Authenticate(t.Context(), w.Token(approval.Token{Agent: "bot", Owner: "Ben"}).Secret)
			w.Must(err)
			return code(w.Gate.Get(t.Context(), token, id, gate.Wait{}))
		}
		r := w.Submit(w.Token(approval.Token{Agent: "bot", Owner: "Ben"}), shell("deploy"))
		w.Advance(time.Second)
		check.DeepEqual(t, readWithANewToken(r.ID), "")
		removeBen(w)
		w.Enrol("Ben", 0)
		check.DeepEqual(t, readWithANewToken(r.ID), api.CodeNotFound)
	})
}

func TestATokenLimitedToProjectsSeesOnlyTheirStops(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		in := shell("deploy")
		in.Project, in.Session = "payroll", "night"
		stop := gate.Ballot{RequestID: w.Submit(w.Agent, in).ID, Decision: api.Deny, Stop: true, Who: w.Ana.Who()}
		check.DeepEqual(t, code(w.Gate.Decide(t.Context(), stop)), "")
		for project, want := range map[string]int{"payroll": 1, "shop": 0} {
			limited := w.Token(approval.Token{Agent: "bot", Projects: []string{project}})
			check.DeepEqual(t, len(w.Store.LastDirectory().Switches(limited.Token).Sessions), want)
		}
	})
}

func TestAGrantNeverCoversAnotherInitiator(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{}, onlyAna) // so that Ana could approve each of these calls alone
		w.Enrol("Cy", 0)
		always(w, w.Ana, w.Host, from("Ben", "", shell("deploy")))
		for initiator, want := range map[string]api.Status{
			"Ben": api.StatusApproved, "Ana": api.StatusApproved, "Cy": api.StatusPending, "": api.StatusPending,
		} {
			if got := w.Submit(w.Host, from(initiator, "", shell("deploy"))).Status; got != want {
				t.Errorf("a call of %q is %s, want %s", initiator, got, want)
			}
		}
	})
}

func TestAGrantCoversOnlyWhatItsGiverCouldApproveAlone(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		rule := onlyAna
		w.SetRules(policy.Options{}, rule)
		always(w, w.Ana, w.Agent, shell("deploy"))
		check.DeepEqual(t, w.Submit(w.Agent, shell("deploy")).Reason, api.ReasonGrant)

		rule.Approvers = []string{"Ben"} // under the same name, so it is no new rule
		w.SetRules(policy.Options{}, rule)
		check.DeepEqual(t, w.Submit(w.Agent, shell("deploy")).Status, api.StatusPending)

		rule.Approvers, rule.Quorum = []string{"Ana", "Ben"}, 2
		w.SetRules(policy.Options{}, rule)
		check.DeepEqual(t, w.Submit(w.Agent, shell("deploy")).Status, api.StatusPending)
	})
}
