package gate_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// shellIn is a command in a project, in a session that every project shares.
func shellIn(project, command string) api.Submission {
	in := shell(command)
	in.Project, in.Session = project, "shared"
	return in
}

func limitTo(w *world, name string, projects ...string) {
	w.Change(name, directory.PersonChange{Projects: projects})
}

func TestPeopleDecideOnlyInTheirProjectsAndAuditorsNowhere(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		sam, ida := w.EnrolAs("Sam", 0, api.RoleApprover, "support"), w.EnrolAs("Ida", 0, api.RoleAuditor)
		w.SetRules(policy.Options{}, policy.Rule{Name: "named", Command: []string{"pay *"}, Effect: policy.Ask, Approvers: []string{"Sam", "Ida", "Ana"}})
		for _, command := range []string{"ls", "pay 1"} {
			for project, want := range map[string]api.Code{"support": "", "finance": api.CodeNotFound, "Support": api.CodeNotFound, "": api.CodeNotFound} {
				r := w.Submit(w.Agent, shellIn(project, command))
				check.Equal(t, decide(w, ida.Who(), r.ID, api.ApproveOnce), api.CodeNotYours)
				check.Equal(t, decide(w, ida.Who(), r.ID, api.Deny), api.CodeNotYours)
				check.Equal(t, decide(w, sam.Who(), r.ID, api.ApproveOnce), want)
			}
		}
	})
}

func TestWhatAPersonGaveEndsWithTheirProjectOrRole(t *testing.T) {
	for name, change := range map[string]directory.PersonChange{
		"narrowed": {Projects: []string{"shop"}},
		"auditor":  {Role: api.RoleAuditor},
	} {
		t.Run(name, func(t *testing.T) {
			gatetest.Each(t, queued, func(t *testing.T, w *world) {
				approved := w.Decide(w.Ben, w.Submit(w.Agent, shellIn("finance", "pay")).ID, api.ApproveOnce)
				w.Decide(w.Ben, w.Submit(w.Agent, shellIn("finance", "ls")).ID, api.ApproveAlways)
				w.Change("Ben", change)
				check.Equal(t, claim(w, w.Agent, approved, ""), api.CodeNotApproved)
				check.Equal(t, state(w, approved.ID), "approved not_run "+string(api.ReasonApproverGone))
				check.Equal(t, w.Submit(w.Agent, shellIn("finance", "ls")).Status, api.StatusPending)
			})
		})
	}
}

func TestARequestWithNobodyInItsProjectSaysWhy(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		limitTo(w, "Ana", "shop")
		w.Change("Ben", directory.PersonChange{Role: api.RoleAuditor})
		for want, in := range map[string]api.Submission{
			"No enrolled approver has its project": shellIn("finance", "ls"),
			"It names no project":                  shellIn("", "ls"),
			"Ana, is limited to other projects":    from("Ana", "", shellIn("finance", "ls")),
			"Ben, is an auditor":                   from("Ben", "", shellIn("shop", "ls")),
		} {
			r := w.Submit(w.Host, in)
			check.Equal(t, r.Status, api.StatusUndeliverable)
			check.Contains(t, r.Detail, want)
		}
	})
}

func TestAnOwnedTokenNarrowsWithItsOwner(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		ctx := t.Context()
		mine := w.Token(approval.Token{Agent: "mine", Owner: "Ben"})
		books := w.Token(approval.Token{Agent: "books", Owner: "Ben", Projects: []string{"finance"}})
		waiting := w.Submit(mine, shellIn("finance", "pay"))
		limitTo(w, "Ben", "support")

		narrowed := check.Must(w.Keeper.Authenticate(ctx, mine.Secret))
		check.Equal(t, code(w.Gate.Get(ctx, narrowed, waiting.ID, gate.Wait{})), api.CodeNotFound)
		check.Equal(t, state(w, waiting.ID), "cancelled token_revoked")
		check.Equal(t, code(w.Gate.Submit(ctx, narrowed, shellIn("finance", "pay"), "")), api.CodeForbidden)
		check.Equal(t, check.Must(w.Gate.Submit(ctx, narrowed, shell("ls"), "")).Project, "support")

		_, err := w.Keeper.Authenticate(ctx, books.Secret)
		check.Contains(t, err.Error(), "no longer has any of its projects")
		_, _, err = w.Keeper.CreateToken(ctx, directory.Operator(), approval.Token{Agent: "books", Owner: "Ben", Projects: []string{"finance"}})
		check.Contains(t, err.Error(), "Ben is limited to support")
	})
}

func TestALimitedPersonPausesOnlyTheirProjects(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		ctx, sam := t.Context(), w.EnrolAs("Sam", 0, api.RoleApprover, "support")
		waiting := w.Submit(w.Agent, shellIn("support", "refund"))
		approved := w.Decide(w.Ana, w.Submit(w.Agent, shellIn("support", "send")).ID, api.ApproveOnce)
		setPaused(w, sam.Who(), true)
		w.Restart()
		asked := func(project string) api.Reason { return w.Submit(w.Agent, shellIn(project, "ls")).Reason }
		check.DeepEqual(t, []api.Reason{asked("support"), asked("finance"), asked("")}, []api.Reason{api.ReasonPaused, "", ""})
		check.Equal(t, decide(w, w.Ana.Who(), waiting.ID, api.ApproveOnce), api.CodePaused)
		check.Equal(t, claim(w, w.Agent, approved, ""), api.CodePaused)
		check.Equal(t, code(w.Keeper.SetPaused(ctx, sam.Who(), true, "finance")), api.CodeForbidden)

		setPaused(w, w.Ana.Who(), true)
		check.Equal(t, code(w.Keeper.SetPaused(ctx, sam.Who(), false)), api.CodeForbidden)
		check.Equal(t, code(w.Keeper.SetPaused(ctx, sam.Who(), false, "support")), api.CodeForbidden)
		check.Equal(t, asked("finance"), api.ReasonPaused)
		setPaused(w, w.Ana.Who(), false) // which leaves Sam's
		check.DeepEqual(t, []api.Reason{asked("support"), asked("finance")}, []api.Reason{api.ReasonPaused, ""})

		check.Must(w.Keeper.SetPaused(ctx, w.Ana.Who(), true, "finance"))
		told := check.Must(w.Keeper.SetPaused(ctx, sam.Who(), false))
		check.DeepEqual(t, told, api.Pause{})
		check.DeepEqual(t, []api.Reason{asked("support"), asked("finance")}, []api.Reason{"", api.ReasonPaused})
		check.Equal(t, claim(w, w.Agent, approved, ""), "")
		setPaused(w, w.Ben.Who(), false)
		check.Equal(t, asked("finance"), "")
	})
}

func TestALimitedPersonStopsASessionOnlyInTheirProject(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		ctx, sam := t.Context(), w.EnrolAs("Sam", 0, api.RoleApprover, "support")
		stop := func(who gatetest.Credential, id string) {
			check.Must(w.Gate.Decide(ctx, gate.Ballot{RequestID: id, Decision: api.Deny, Stop: true, Who: who.Who()}))
		}
		asked := func(project string) api.Reason { return w.Submit(w.Agent, shellIn(project, "ls")).Reason }
		payment, other := w.Submit(w.Agent, shellIn("finance", "pay")), w.Submit(w.Agent, shellIn("support", "send"))
		stop(sam, w.Submit(w.Agent, shellIn("support", "refund")).ID)
		check.DeepEqual(t, []string{state(w, other.ID), state(w, payment.ID)}, []string{"denied session_stopped", "pending"})
		check.DeepEqual(t, []api.Reason{asked("support"), asked("finance")}, []api.Reason{api.ReasonSessionStopped, ""})

		stop(w.Ana, payment.ID)
		w.Must(w.Keeper.ResumeSession(ctx, sam.Who(), "", "shared"))
		check.Equal(t, approval.CodeOf(w.Keeper.ResumeSession(ctx, sam.Who(), "", "shared")), api.CodeNotFound)
		check.DeepEqual(t, []api.Reason{asked("support"), asked("finance")}, []api.Reason{api.ReasonSessionStopped, api.ReasonSessionStopped})
		w.Must(w.Keeper.ResumeSession(ctx, w.Ana.Who(), "", "shared"))
		check.DeepEqual(t, []api.Reason{asked("support"), asked("finance")}, []api.Reason{"", ""})

		stop(w.Ana, w.Submit(w.Agent, shellIn("support", "close")).ID) // which holds every project
		w.Must(w.Keeper.ResumeSession(ctx, sam.Who(), "", "shared"))
		check.DeepEqual(t, []api.Reason{asked("support"), asked("finance")}, []api.Reason{"", api.ReasonSessionStopped})
	})
}

func TestAnAuditorChangesNothing(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		ctx, ida := t.Context(), w.EnrolAs("Ida", 0, api.RoleAuditor).Who()
		w.Decide(w.Ana, w.Submit(w.Agent, shell("ls")).ID, api.ApproveAlways)
		grant := check.Must(w.View().Grants(ctx))[0]
		for what, got := range map[string]api.Code{
			"pause":   code(w.Keeper.SetPaused(ctx, ida, true)),
			"resume":  code(w.Keeper.SetPaused(ctx, ida, false)),
			"revoke":  code(w.Keeper.RevokeGrant(ctx, ida, grant.ID)),
			"stop":    code(w.Gate.StopAgent(ctx, ida, "any")),
			"session": code(0, w.Keeper.ResumeSession(ctx, ida, "", "any")),
			"here":    code(0, w.Keeper.SetHere(ctx, ida, true)),
			"remove":  code(0, w.Keeper.RemovePerson(ctx, ida, "Ben")),
		} {
			check.DeepEqual(t, got, api.CodeForbidden, what)
		}
	})
}

func TestNobodyIsToldOfAnotherProjectsAgent(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		limitTo(w, "Ben", "support")
		w.EnrolAs("Ida", 0, api.RoleAuditor)
		_, err := w.Gate.Notify(t.Context(), w.Host.Token, api.Notice{Text: "Paid.", Project: "finance", Initiator: "Ben"}, "")
		check.Contains(t, err.Error(), "limited to other projects")

		// Ana is the only one who works in finance, so its ownerless agents are hers.
		check.Must(w.Gate.Notify(t.Context(), w.Agent.Token, api.Notice{Text: "Paid.", Project: "finance"}, ""))
		check.Equal(t, len(check.Must(w.Views.For(w.Ana.Token).Notices(t.Context()))), 1)
		limitTo(w, "Ana", "shop")
		check.Equal(t, len(check.Must(w.Views.For(w.Ana.Token).Notices(t.Context()))), 0)
	})
}

func TestASessionDoesNotShowThatItAsksInAnotherProject(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		ctx, sam := t.Context(), w.EnrolAs("Sam", 0, api.RoleApprover, "shop")
		passes(w, w.Agent, turnEvent(api.HookTurnStart, ""))
		payment := shellIn("finance", "pay")
		payment.Session = "main"
		w.Submit(w.Agent, payment)

		inShop := w.Views.InChat(w.Bind(group, "shop"), approval.Person{}, w.Store.LastDirectory())
		check.Equal(t, check.Must(w.Views.For(sam.Token).Agents(ctx))[0].State, api.AgentWorking)
		check.Equal(t, check.Must(inShop.Agents(ctx))[0].State, api.AgentWorking)
		check.Equal(t, liveAgents(w)[0].State, api.AgentAsking)
	})
}

func TestATokenFollowsItsOwnerOnANodeThatHasNotHeard(t *testing.T) {
	w := gatetest.New(t, storetest.Postgres(t), queued)
	ctx, mine := t.Context(), w.Token(approval.Token{Agent: "mine", Owner: "Ben"})
	payment := w.Submit(mine, shellIn("finance", "pay"))
	other := w.AnotherNode()
	beforeItsBody := check.Must(other.Keeper.LookUpUnchecked(ctx, mine.Secret))

	limitTo(w, "Ben", "support")
	narrowed := check.Must(other.Keeper.LookUpUnchecked(ctx, mine.Secret))
	check.Equal(t, code(other.Gate.Claim(ctx, narrowed, payment.ID, payment.Args, "", 0)), api.CodeNotFound)
	check.Equal(t, code(other.Gate.Submit(ctx, beforeItsBody, shellIn("finance", "ls"), "")), api.CodeForbidden)

	limitTo(w, "Ben", "shop", "support")
	widened := check.Must(other.Keeper.LookUpUnchecked(ctx, mine.Secret))
	check.Equal(t, code(other.Gate.Submit(ctx, widened, shellIn("shop", "ls"), "")), "")
}

func TestAGuestWhoEnrolsIsHeldToTheirProjectsInAnUnboundChat(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		ctx, app := t.Context(), w.Token(approval.Token{Agent: "app", Host: true, Guests: true})
		payment := w.Submit(app, from("telegram:999", "telegram:999", shellIn("finance", "pay")))
		isShown := func() bool { return payment.Binding(payment.Chat, w.Store.LastDirectory()).Covers("finance") }
		check.Equal(t, isShown(), true)

		w.EnrolAs("Sam", 999, api.RoleApprover, "support")
		w.Must(w.Keeper.RemoveChat(ctx, directory.Operator(), payment.Chat))
		check.Equal(t, isShown(), false)
	})
}

// An auditor cannot say that they are back, so each finished turn would make a request that nobody can answer.
func TestSomeoneWhoBecomesAnAuditorIsNoLongerAway(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		setHere(w, w.Ana, false)
		w.Change("Ana", directory.PersonChange{Role: api.RoleAuditor})
		passes(w, anas, turnEvent(api.HookTurnEnd, "Done."))
		made, _, err := w.Store.Read(t.Context()).Requests(store.RequestFilter{})
		w.Must(err)
		check.Equal(t, len(made), 0)
	})
}
