package gate_test

import (
	"slices"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

const (
	cysID   int64 = 333
	silence       = 3 * time.Minute
)

// patient is a gate whose callers need not be held while time passes.
var patient = gate.Config{Chats: gatetest.Telegram, CallerGrace: 24 * time.Hour}

// escalating is a rule for every call, which is the approver's at first.
func escalating(name, approver string, to ...string) policy.Rule {
	return policy.Rule{Name: name, Effect: policy.Ask, Approvers: []string{approver}, EscalateAfter: silence, EscalateTo: to}
}

// eachEscalating runs a test with Cy, a lead, and a rule that escalates from Ana to the leads.
func eachEscalating(t *testing.T, test func(t *testing.T, w *world, cy gatetest.Credential)) {
	gatetest.Each(t, patient, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{}, escalating("ops", "Ana", "group:leads"))
		test(t, w, w.Enrol("Cy", cysID, "leads"))
	})
}

// cardChats lists the Telegram chats of a request's cards, oldest first.
func cardChats(w *world, id string) []string {
	chats := []string{}
	for _, card := range cardsOf(w, id) {
		chats = append(chats, card.Chat.ID)
	}
	return chats
}

func timesEscalated(w *world, id string) int {
	return len(slices.DeleteFunc(w.Events(id), func(event string) bool { return event != approval.EventEscalated }))
}

// comeBack is a caller's first contact with a gate that has just started.
func comeBack(w *world, r *approval.Request) {
	check.Must(w.Gate.Get(w.TB.Context(), w.Agent.Token, r.ID, gate.Wait{}))
}

func TestAfterASilenceMorePeopleMayDecideAndGetCards(t *testing.T) {
	eachEscalating(t, func(t *testing.T, w *world, cy gatetest.Credential) {
		w.Bind(group)
		private, named := w.Submit(w.Agent, shell("a")), w.Submit(w.Host, from("Ana", "telegram:-1001", shell("b")))
		due := w.Clock.Now().Add(silence)
		check.DeepEqual(t, w.Wire(private).Escalations, []api.Escalation{{Rule: "ops", To: []string{"Cy"}, At: due}})
		w.Advance(silence - time.Microsecond)
		check.Equal(t, decide(w, cy.Who(), private.ID, api.Deny), api.CodeNotYours)
		check.DeepEqual(t, [][]string{cardChats(w, private.ID), cardChats(w, named.ID)}, [][]string{{"111"}, {"-1001"}})

		w.Advance(time.Microsecond)
		w.Advance(time.Second)
		check.DeepEqual(t, [][]string{cardChats(w, private.ID), cardChats(w, named.ID)}, [][]string{{"111", "333"}, {"-1001", "333"}})
		check.DeepEqual(t, w.Events(private.ID), []string{"requested", "decision_refused", "escalated"})
		check.Equal(t, w.Entries(private.ID)[2].Detail, "Rule ops was not met in time, so Cy may decide too.")
		check.Equal(t, len(check.Must(w.Store.Read(t.Context()).EscalatingIDs(due.Add(time.Hour)))), 0)
		check.Equal(t, decide(w, w.Ben.Who(), private.ID, api.ApproveOnce), api.CodeNotYours)
		approved := w.Decide(cy, private.ID, api.ApproveOnce)
		check.DeepEqual(t, w.Wire(approved).Escalations, []api.Escalation{{Rule: "ops", To: []string{"Cy"}, At: due, Escalated: true}})
		check.Equal(t, claim(w, w.Agent, private, ""), "")
		check.Equal(t, w.Decide(cy, named.ID, api.Deny).Status, api.StatusDenied)
	})
}

func TestAnEscalationNeedsNoSweepAndOutlivesARestart(t *testing.T) {
	eachEscalating(t, func(t *testing.T, w *world, cy gatetest.Credential) {
		used, swept := w.Submit(w.Agent, shell("a")), w.Submit(w.Agent, shell("b"))
		w.Clock.Advance(silence)
		w.Decide(cy, used.ID, api.ApproveOnce)
		for range 2 {
			w.Restart()
			w.Advance(0)
		}
		check.DeepEqual(t, []int{timesEscalated(w, used.ID), timesEscalated(w, swept.ID)}, []int{1, 1})
		check.DeepEqual(t, cardChats(w, swept.ID), []string{"111", "333"})
		check.Equal(t, claim(w, w.Agent, used, ""), "")
	})
}

func TestTwoNodesEscalateOnceAndSendOneCard(t *testing.T) {
	a, b := twoNodes(t, patient)
	for _, node := range []*world{a, b} {
		node.SetRules(policy.Options{}, escalating("ops", "Ana", "group:leads"))
	}
	cy := a.Enrol("Cy", cysID, "leads")
	r := a.Submit(a.Agent, shell("ls"))
	pass(silence-time.Second, a, b)
	sweepTogether := func() {
		errs := make(chan error)
		for _, node := range []*world{a, b} {
			go func() { errs <- node.Gate.Sweep(t.Context()) }()
		}
		a.Must(<-errs)
		a.Must(<-errs)
	}
	a.Clock.Advance(time.Second)
	sweepTogether()
	a.Enrol("Dee", 444, "leads")
	sweepTogether()
	check.Equal(t, timesEscalated(a, r.ID), 1)
	check.DeepEqual(t, cardChats(a, r.ID), []string{"111", "333", "444"})
	comeBack(b, r)
	b.Decide(cy, r.ID, api.ApproveOnce)
	check.Equal(t, claim(b, b.Agent, r, ""), "")
}

func TestAnEscalatedApprovalStartsOnlyIfTheRulesStillEscalateSo(t *testing.T) {
	eachEscalating(t, func(t *testing.T, w *world, cy gatetest.Credential) {
		same := escalating("ops", "Ana", "group:leads")
		sooner, later, never := same, same, same
		sooner.EscalateAfter, later.EscalateAfter = time.Minute, 9*time.Minute
		never.EscalateAfter, never.EscalateTo = 0, nil
		const starts, ends = "approved running person", "approved not_run rules_changed"
		for _, c := range []struct {
			rule policy.Rule
			want string
		}{{same, starts}, {sooner, starts}, {later, ends}, {never, ends}, {escalating("ops", "Ana", "Ben"), ends}} {
			w.SetRules(policy.Options{}, same)
			r := w.Submit(w.Agent, shell("ls"))
			w.Advance(silence)
			w.Decide(cy, r.ID, api.ApproveOnce)
			w.SetRules(policy.Options{}, c.rule)
			claim(w, w.Agent, r, "")
			check.Equal(t, state(w, r.ID), c.want)
		}
	})
}

func TestAnEscalationKeepsTheQuorumAndEveryBar(t *testing.T) {
	eachEscalating(t, func(t *testing.T, w *world, cy gatetest.Credential) {
		auditor, outsider := w.EnrolAs("Aud", 555, api.RoleAuditor), w.EnrolAs("Out", 666, api.RoleApprover, "blog")
		rule := escalating("pair", "Ana", approval.Anyone, "Ben", "Aud", "Out")
		rule.Approvers, rule.Quorum, rule.ExcludeInitiator = []string{"Ana", "Away"}, 2, true
		w.SetRules(policy.Options{}, rule)
		in := from("Ben", "", shell("ls"))
		in.Project = "shop"
		voted, silent := w.Submit(w.Host, in), w.Submit(w.Host, in)
		check.Equal(t, w.Wire(w.Decide(w.Ana, voted.ID, api.ApproveOnce)).Needed, "Cy")
		w.Advance(silence)
		check.Equal(t, decide(w, w.Ben.Who(), voted.ID, api.ApproveOnce), api.CodeNotYours)
		check.Equal(t, decide(w, auditor.Who(), voted.ID, api.ApproveOnce), api.CodeNotYours)
		check.Equal(t, decide(w, outsider.Who(), voted.ID, api.ApproveOnce), api.CodeNotFound)
		check.DeepEqual(t, cardChats(w, voted.ID), []string{"111", "333"})
		check.Equal(t, w.Decide(cy, voted.ID, api.ApproveOnce).Status, api.StatusApproved)
		check.Equal(t, w.Decide(cy, silent.ID, api.ApproveOnce).Status, api.StatusPending)
	})
}

func TestEachRuleEscalatesByItself(t *testing.T) {
	eachEscalating(t, func(t *testing.T, w *world, cy gatetest.Credential) {
		dee, slow := w.Enrol("Dee", 444), escalating("slow", "Ben", "Dee")
		slow.EscalateAfter = 2 * silence
		w.SetRules(policy.Options{}, escalating("ops", "Ana", "Cy"), slow)
		r := w.Submit(w.Agent, shell("ls"))
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		w.Advance(silence)
		check.DeepEqual(t, w.Wire(w.Request(r.ID)).Approvers, []string{"Ana", "Ben"})
		w.Advance(silence)
		check.DeepEqual(t, w.Wire(w.Request(r.ID)).Approvers, []string{"Ana", "Ben", "Dee"})

		w.Change("Ana", directory.PersonChange{Role: api.RoleAuditor}) // so the rule that was met no longer is
		w.Advance(0)
		check.Equal(t, timesEscalated(w, r.ID), 2)
		check.Equal(t, w.Decide(dee, r.ID, api.ApproveOnce).Status, api.StatusPending)
		check.Equal(t, w.Decide(cy, r.ID, api.ApproveOnce).Status, api.StatusApproved)
	})
}

func TestAVoteForOneRuleDoesNotComeToCountForAnother(t *testing.T) {
	eachEscalating(t, func(t *testing.T, w *world, cy gatetest.Credential) {
		leads := policy.Rule{Name: "leads", Effect: policy.Ask, Approvers: []string{"Cy", "Ben"}}
		w.SetRules(policy.Options{}, escalating("ops", "Ana", "Cy"), leads)
		r := w.Submit(w.Agent, shell("ls"))
		w.Decide(cy, r.ID, api.ApproveOnce)
		w.Advance(silence)
		waiting := w.Wire(w.Decide(w.Ben, r.ID, api.ApproveOnce))
		check.Equal(t, waiting.Needed, "1 of Ana or Cy")
		check.DeepEqual(t, []bool{waiting.Votes[0].AskedAgain, waiting.Votes[1].AskedAgain}, []bool{true, false})
		approved := w.Decide(cy, r.ID, api.ApproveOnce)
		check.Equal(t, len(approved.Votes), 2)
		check.Equal(t, claim(w, w.Agent, r, ""), "")
	})
}

func TestAnEscalationGivesNoGrantAndWakesNone(t *testing.T) {
	eachEscalating(t, func(t *testing.T, w *world, cy gatetest.Credential) {
		w.SetRules(policy.Options{}, escalating("ops", "Cy", "Ben"))
		w.Decide(cy, ask(w, claudeRuns("go test ./...")).ID, api.ApproveAlways)
		w.SetRules(policy.Options{}, escalating("ops", "Ana", "Cy"))
		r := ask(w, claudeRuns("go test ./..."))
		other := ask(w, claudeRuns("go test ./other"))
		w.Advance(silence)
		check.Equal(t, offer(w, r.ID), "go test, with any arguments")
		check.Equal(t, decide(w, cy.Who(), r.ID, api.ApproveAlways), api.CodeNotOffered)
		check.Equal(t, decide(w, cy.Who(), r.ID, api.ApproveSession), api.CodeNotOffered)
		dir := check.Must(w.Store.Directory(t.Context()))
		check.Equal(t, len(w.Request(r.ID).CoveringGrants(liveGrants(w), dir, w.Clock.Now())), 0)
		check.Equal(t, state(w, r.ID), "pending")

		w.Decide(w.Ana, other.ID, api.ApproveSession)
		check.Equal(t, w.Request(r.ID).DecidedBy.Person, "Ana")
	})
}

func TestAnEditKeepsARulesEscalationAndStartsANewRulesWait(t *testing.T) {
	eachEscalating(t, func(t *testing.T, w *world, cy gatetest.Credential) {
		large := escalating("large", "Ben", "Cy")
		large.When = "args.amount > 500"
		w.SetRules(policy.Options{}, escalating("ops", "Ana", "Cy"), large)
		lowered, raised := w.Submit(w.Agent, refund(`{"amount":100}`)), w.Submit(w.Agent, refund(`{"amount":200}`))
		w.Advance(silence)
		w.Must(approveEdit(w, cy, lowered.ID, 0, `{"amount":90}`))
		check.Equal(t, claim(w, w.Agent, lowered, ""), "")

		w.Must(approveEdit(w, cy, raised.ID, 0, `{"amount":900}`))
		w.Advance(silence - time.Second)
		check.Equal(t, w.Wire(w.Request(raised.ID)).Needed, "Ben")
		w.Advance(time.Second)
		w.Must(approveEdit(w, cy, raised.ID, 1, ""))
		check.Equal(t, claim(w, w.Agent, raised, ""), "")
	})
}

func TestAnEditGivesThoseWhoHadAnsweredTheWholeWaitAgain(t *testing.T) {
	eachEscalating(t, func(t *testing.T, w *world, cy gatetest.Credential) {
		second := policy.Rule{Name: "second", Effect: policy.Ask, Approvers: []string{"Cy"}}
		w.SetRules(policy.Options{}, escalating("ops", "Ana", "Cy"), second)
		for _, untilEdit := range []time.Duration{silence - time.Second, silence + time.Second} {
			r := w.Submit(w.Agent, refund(`{"amount":100}`))
			w.Decide(w.Ana, r.ID, api.ApproveOnce)
			w.Advance(untilEdit)
			w.Must(approveEdit(w, cy, r.ID, 0, `{"amount":900}`))
			w.Advance(silence - time.Second)
			check.Equal(t, timesEscalated(w, r.ID), 0)
			w.Advance(time.Second)
			check.Equal(t, timesEscalated(w, r.ID), 1)
		}
	})
}

func TestARequestThatOnlyAnEscalationCanHelpWaitsForIt(t *testing.T) {
	eachEscalating(t, func(t *testing.T, w *world, cy gatetest.Credential) {
		w.Enrol("Chatless", 0)
		for _, first := range []string{"Missing", "Chatless", "Ana"} {
			w.SetRules(policy.Options{}, escalating("ops", first, "Cy"))
			r := w.Submit(w.Agent, shell("ls"))
			for _, card := range cardsOf(w, r.ID) {
				w.Must(w.Gate.CardFailed(t.Context(), store.Guard{}, card.ID, "The bot is blocked."))
			}
			w.Advance(silence - time.Second)
			check.Equal(t, decide(w, cy.Who(), r.ID, api.ApproveOnce), api.CodeNotYours)
			w.Advance(time.Second)
			check.Equal(t, slices.Contains(cardChats(w, r.ID), "333"), true)
			check.Equal(t, w.Decide(cy, r.ID, api.ApproveOnce).Status, api.StatusApproved)
		}

		hasty := shell("ls")
		hasty.ExpiresIn = api.Duration(silence)
		w.SetRules(policy.Options{}, escalating("ops", "Missing", "Cy"))
		check.Equal(t, state(w, w.Submit(w.Agent, hasty).ID), "undeliverable no_approver")
		w.SetRules(policy.Options{}, escalating("ops", "Missing", "group:empty"))
		check.Equal(t, state(w, w.Submit(w.Agent, shell("ls")).ID), "undeliverable no_approver")
		w.SetRules(policy.Options{}, escalating("ops", "Missing", "Chatless"))
		check.Equal(t, state(w, w.Submit(w.Agent, shell("ls")).ID), "undeliverable no_surface")
	})
}

func TestAHeldProposalsSilenceStartsWhenItsCardsAreSent(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, _ sendAction) {
		w.SetRules(policy.Options{}, escalating("ops", "group:ops", "Ben"))
		w.Change("Ana", directory.PersonChange{Groups: []string{"ops"}})
		turn := beginTurn(w, ana, telegram.Place(ana, 0))
		r := propose(w, turn, "tally")
		w.Enrol("Cy", cysID, "ops")
		w.Advance(silence)
		check.DeepEqual(t, cardChats(w, r.ID), []string{})
		w.Must(w.Gate.ReleaseTurn(t.Context(), store.Guard{}, turn.ID))
		w.Advance(silence - time.Second)
		check.DeepEqual(t, cardChats(w, r.ID), []string{"111", "333"})
		w.Advance(time.Second)
		w.Decide(w.Ben, r.ID, api.ApproveOnce)
		check.Equal(t, marks(w), "|")
	})
}
