package gate_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func TestWhoeverNewlyMayDecideGetsOneCard(t *testing.T) {
	gatetest.Each(t, patient, func(t *testing.T, w *world) {
		ops := []string{"ops"}
		w.SetRules(policy.Options{}, policy.Rule{Name: "ops", Effect: policy.Ask, Approvers: []string{"Ana", "group:ops"}})
		w.Change("Unpaired", directory.PersonChange{Groups: ops})
		w.Change("Limited", directory.PersonChange{Accounts: gatetest.Accounts(5), Groups: ops, Projects: []string{"blog"}})
		w.Change("Auditor", directory.PersonChange{Accounts: gatetest.Accounts(6), Groups: ops, Role: api.RoleAuditor})
		in := shell("ls")
		in.Project = "shop"
		r, want := w.Submit(w.Agent, in), []string{"111"}
		for _, step := range []struct {
			name   string
			change directory.PersonChange
			chat   string
		}{
			{"New", directory.PersonChange{Accounts: gatetest.Accounts(3), Groups: ops}, "3"},
			{"Unpaired", directory.PersonChange{Accounts: gatetest.Accounts(4)}, "4"},
			{"Ben", directory.PersonChange{Groups: ops}, "222"},
			{"Limited", directory.PersonChange{Projects: []string{"blog", "shop"}}, "5"},
			{"Auditor", directory.PersonChange{Role: api.RoleApprover}, "6"},
		} {
			w.Advance(0)
			check.DeepEqual(t, cardChats(w, r.ID), want)
			w.Change(step.name, step.change)
			want = append(want, step.chat)
		}
		w.Restart() // the last change is one that no running gate saw
		w.Advance(0)
		check.DeepEqual(t, cardChats(w, r.ID), want)

		w.Bind(group) // which nobody needs, until someone has no chat of their own
		w.Advance(0)
		check.DeepEqual(t, cardChats(w, r.ID), want)
		w.Enrol("Chatless", 0, "ops")
		w.Advance(0)
		check.DeepEqual(t, cardChats(w, r.ID), append(want, "-1001"))
	})
}

func TestAReviewWritesOnlyForCardsThatNeedIt(t *testing.T) {
	gatetest.Each(t, patient, func(t *testing.T, w *world) {
		w.Bind(group, "shop")
		in := from("Ana", "telegram:-1001", shell("ls"))
		in.Project = "shop"
		r := w.Submit(w.Host, in)
		w.Advance(0)
		wanted := cardsOf(w, r.ID)[0].Wanted

		w.Enrol("Cy", cysID)
		var writes atomic.Int32
		w.SetFault(func(statement string, _ bool) error {
			if !strings.HasPrefix(strings.TrimSpace(statement), "SELECT") {
				writes.Add(1)
			}
			return nil
		})
		w.Advance(0)
		check.Equal(t, writes.Load(), 0)

		w.Bind(group, "blog")
		w.Advance(0)
		check.Equal(t, cardsOf(w, r.ID)[0].Wanted > wanted, true)
	})
}
