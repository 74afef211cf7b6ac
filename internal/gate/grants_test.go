package gate_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

func always(w *world, person, agent gatetest.Credential, in api.Submission) approval.Grant {
	w.Decide(person, w.Submit(agent, in).ID, api.ApproveAlways)
	grants, err := w.View().Grants(w.TB.Context())
	w.Must(err)
	return grants[0]
}

func TestAGrantOnACommandCoversThatCommandAlone(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		grant := always(w, w.Ana, w.Host, from("Ana", "", shell("ls /tmp")))
		check.DeepEqual(t, []string{grant.Person, grant.Command, grant.Cwd}, []string{"Ana", "ls /tmp", "/srv/shop"})
		w.Restart()
		for name, c := range map[string]struct {
			change  func(*api.Submission)
			covered bool
		}{
			"the same":          {func(*api.Submission) {}, true},
			"no initiator":      {func(in *api.Submission) { in.Initiator = "" }, false},
			"described afresh":  {func(in *api.Submission) { in.Args = []byte(`{"description":"x","command":"ls /tmp"}`) }, true},
			"another argument":  {func(in *api.Submission) { in.Args = []byte(`{"command":"ls /tmp","sandbox":false}`) }, false},
			"another spelling":  {func(in *api.Submission) { in.Args = []byte(`{"Command":"ls /tmp"}`) }, false},
			"another command":   {func(in *api.Submission) { in.Args = shell("rm -rf data").Args }, false},
			"another directory": {func(in *api.Submission) { in.Cwd = "/" }, false},
			"another tool":      {func(in *api.Submission) { in.Tool = "Bash" }, false},
			"another project":   {func(in *api.Submission) { in.Project = "bank" }, false},
			"another initiator": {func(in *api.Submission) { in.Initiator = "Ben" }, false},
		} {
			in := from("Ana", "", shell("ls /tmp"))
			c.change(&in)
			if r := w.Submit(w.Host, in); (r.Status == api.StatusApproved) != c.covered || r.Pending() == c.covered {
				t.Errorf("%s: %s", name, r.Status)
			}
		}
		check.DeepEqual(t, w.Submit(w.Agent, shell("ls /tmp")).Status, api.StatusPending)
	})
}

func TestCommandsThatDifferOnlyUnderAMaskShareNoGrant(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		always(w, w.Ana, w.Agent, shell("curl -H 'Authorization: Bearer aaaa1111bbbb2222' https://example.com"))
		check.DeepEqual(t, w.Submit(w.Agent, shell("curl -H 'Authorization: Bearer cccc3333dddd4444' https://example.com")).Status, api.StatusPending)
	})
}

func TestAGrantOnAnotherToolCoversAnyArgumentsButNoCommand(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		call := func(args string) api.Submission { return api.Submission{Tool: "search", Args: []byte(args)} }
		always(w, w.Ana, w.Agent, call(`{"q":"a"}`))
		check.DeepEqual(t, w.Submit(w.Agent, call(`{"q":"b"}`)).Status, api.StatusApproved)
		check.DeepEqual(t, w.Submit(w.Agent, call(`{"command":["rm","x"]}`)).Status, api.StatusPending)
	})
}

func TestAlwaysSettlesAnEqualPendingCall(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		equal, bens, other := w.Submit(w.Host, shell("ls")), w.Submit(w.Host, from("Ben", "", shell("ls"))), w.Submit(w.Host, shell("rm"))
		grant := always(w, w.Ana, w.Host, shell("ls"))
		check.DeepEqual(t, []string{state(w, equal.ID), state(w, bens.ID), state(w, other.ID)}, []string{"approved grant", "pending", "pending"})
		entry := w.Entries(equal.ID)[1]
		check.DeepEqual(t, []string{entry.Event, entry.Person, entry.Surface, entry.Detail}, []string{"approved", "Ana", "grant", "grant " + grant.ID})
		check.DeepEqual(t, claim(w, w.Host, equal, ""), "")
	})
}

func TestAGrantEnds(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *world, approval.Grant){
		"revoked": func(t *testing.T, w *world, g approval.Grant) {
			check.DeepEqual(t, code(w.Keeper.RevokeGrant(t.Context(), w.Agent.Who(), g.ID)), api.CodeForbidden)
			check.DeepEqual(t, code(w.Keeper.RevokeGrant(t.Context(), w.Ben.Who(), g.ID)), "")
			check.DeepEqual(t, code(w.Keeper.RevokeGrant(t.Context(), w.Ben.Who(), g.ID)), api.CodeNotFound)
		},
		"its giver's name is reused": func(t *testing.T, w *world, _ approval.Grant) {
			w.Must(w.Keeper.RemovePerson(t.Context(), directory.Operator(), "Ana"))
			w.Enrol("Ana", 333)
		},
		"in time": func(_ *testing.T, w *world, _ approval.Grant) { w.Advance(gate.DefaultGrantLife) },
	} {
		t.Run(name, func(t *testing.T) {
			gatetest.Each(t, queued, func(t *testing.T, w *world) {
				grant := always(w, w.Ana, w.Agent, shell("ls"))
				covered := w.Submit(w.Agent, shell("ls"))
				end(t, w, grant)
				check.DeepEqual(t, claim(w, w.Agent, covered, ""), api.CodeNotApproved)
				check.DeepEqual(t, w.Request(covered.ID).Outcome, api.OutcomeNotRun)
				check.DeepEqual(t, w.Submit(w.Agent, shell("ls")).Status, api.StatusPending)
			})
		})
	}
}
