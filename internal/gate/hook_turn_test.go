package gate_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

const leakedKey = "ghp_" + "R8x2mQ7vL4nT9wK1cZ5bY3hJ6fD0sA2eG7uP"

func turnEvent(stage api.HookStage, text string) api.HookEvent {
	return api.HookEvent{
		Stage: stage, Text: text, Call: api.Submission{Session: "main"}, Folder: "shop", Origin: api.Origin{Program: "claude", Branch: "fix"},
	}
}

// passes sends a stage that must not hold the agent up.
func passes(w *world, agent gatetest.Credential, event api.HookEvent) {
	w.TB.Helper()
	got, _ := hook(w, agent, event)
	check.Equal(w.TB, got, "pass")
}

// told lists what a person has been told, oldest first, as "kind: text".
func told(w *world, person gatetest.Credential) (lines []string) {
	for _, notice := range check.Must(w.Views.For(person.Token).Notices(w.TB.Context())) {
		lines = append([]string{string(notice.Kind) + ": " + notice.Text}, lines...)
	}
	return lines
}

func outbox(w *world) []approval.Outgoing {
	return check.Must(w.Store.Read(w.TB.Context()).Outbox("telegram"))
}

func setHere(w *world, person gatetest.Credential, here bool) {
	w.Must(w.Keeper.SetHere(w.TB.Context(), person.Who(), here))
}

// eachOwned runs a test with an agent of Ana's, and a group that is bound to every project.
func eachOwned(t *testing.T, test func(t *testing.T, w *world, anas gatetest.Credential)) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		w.Bind(group)
		test(t, w, w.Token(approval.Token{Agent: "mine", Owner: "Ana"}))
	})
}

func TestOnlyALongOrUnattendedTurnIsNews(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		turn := func(took time.Duration, end api.HookEvent) {
			passes(w, anas, turnEvent(api.HookTurnStart, ""))
			w.Advance(took)
			passes(w, anas, end)
			passes(w, anas, end)
		}
		headless := turnEvent(api.HookTurnEnd, "headless")
		headless.Headless = true
		turn(2*time.Minute-time.Second, turnEvent(api.HookTurnEnd, "short"))
		turn(2*time.Minute, turnEvent(api.HookTurnEnd, "long, with "+leakedKey))
		turn(time.Second, headless)

		check.DeepEqual(t, told(w, w.Ana), []string{"finished: long, with [masked]", "finished: headless"})
		check.DeepEqual(t, told(w, w.Ben), nil)
		sent := outbox(w)
		check.Equal(t, len(sent), 2)
		check.Equal(t, sent[0].Chat, account(gatetest.AnaID).Account.Place())
		check.DeepEqual(t, []any{sent[0].Project, sent[0].Origin.Branch, sent[0].Took}, []any{"shop", "fix", 2 * time.Minute})
	})
}

func TestAFailureOrAPromptIsToldOnceUntilTheAgentWorksAgain(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		for _, event := range []api.HookEvent{
			turnEvent(api.HookFailure, "overloaded"), turnEvent(api.HookFailure, "overloaded again"), turnEvent(api.HookWaiting, "idle"),
			turnEvent(api.HookTurnStart, ""), turnEvent(api.HookWaiting, "may I?"), turnEvent(api.HookWaiting, "may I, still?"),
			turnEvent(api.HookTurnStart, ""),
		} {
			passes(w, anas, event)
		}
		setHere(w, w.Ana, true)
		passes(w, anas, turnEvent(api.HookWaiting, "in front of her"))
		check.DeepEqual(t, told(w, w.Ana), []string{"failed: overloaded", "waiting: may I?"})
	})
}

func TestAnAgentWithNoOwnerBelongsOnlyToASolePerson(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		setHere(w, w.Ana, false)
		passes(w, w.Agent, turnEvent(api.HookTurnEnd, "whose?"))
		check.Equal(t, len(outbox(w)), 0)
		_, err := w.Gate.Notify(t.Context(), w.Agent.Token, api.Notice{Text: "hello"}, "")
		check.Contains(t, err.Error(), "nobody to tell", "--owner")

		w.Must(w.Keeper.RemovePerson(t.Context(), directory.Operator(), "Ben"))
		_, wait := hook(w, w.Agent, turnEvent(api.HookTurnEnd, "Ana's"))
		check.DeepEqual(t, w.Wire(wait).Approvers, []string{"Ana"})
	})
}

func TestOnlyTheOwnersReplyIsAFinishedAgentsNextInstruction(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		setHere(w, w.Ben, false)
		passes(w, anas, turnEvent(api.HookTurnEnd, "Ben's absence holds up nobody else's agent"))

		setHere(w, w.Ana, false)
		_, wait := hook(w, anas, turnEvent(api.HookTurnEnd, "Done, with "+leakedKey))
		check.Equal(t, wait.Question.Text, "Done, with [masked]")
		check.Equal(t, wait.ExpiresAt.Sub(wait.CreatedAt), gate.DefaultReplyWindow)
		cards := cardsOf(w, wait.ID)
		check.Equal(t, len(cards), 1)
		check.Equal(t, cards[0].Chat, account(gatetest.AnaID).Account.Place())
		check.Equal(t, len(outbox(w)), 1) // the card is the one message

		check.Equal(t, answerWith(w, w.Ben, wait.ID, "push to main"), api.CodeNotFound)
		check.Equal(t, answerWith(w, anas, wait.ID, "push to main"), api.CodeForbidden)
		check.Equal(t, answerWith(w, w.Ana, wait.ID, "now the tests"), "")
		check.DeepEqual(t, w.Request(wait.ID).Answer, []string{"now the tests"})
		check.Equal(t, liveAgents(w)[0].State, api.AgentWorking)
	})
}

func TestAWaitForAReplyEndsWhenItWouldHoldUpTheKeyboard(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		for want, end := range map[string]func(){
			"cancelled owner_here":    func() { setHere(w, w.Ana, true) },
			"cancelled new_turn":      func() { passes(w, anas, turnEvent(api.HookTurnStart, "")) },
			"cancelled session_ended": func() { passes(w, anas, turnEvent(api.HookEnd, "")) },
			"expired timeout":         func() { w.Advance(gate.DefaultReplyWindow) },
		} {
			setHere(w, w.Ana, false)
			_, wait := hook(w, anas, turnEvent(api.HookTurnEnd, want))
			show(w, wait.ID)
			release := w.Hold(anas, wait.ID)
			setHere(w, w.Ben, true)
			check.Equal(t, state(w, wait.ID), "pending")
			end()
			check.Equal(t, state(w, wait.ID), want)
			release()
		}
		check.DeepEqual(t, told(w, w.Ana), []string{"finished: expired timeout"}) // which she may not have seen
		check.Equal(t, len(outbox(w)), 0)
	})
}

func TestARepeatedEndOfATurnFindsItsReply(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		setHere(w, w.Ana, false)
		end := func() *api.Request {
			return check.Must(w.Gate.AnswerHook(t.Context(), anas.Token, turnEvent(api.HookTurnEnd, "Done."), "key")).Request
		}
		first := end()
		check.Equal(t, end().ID, first.ID)
		check.Equal(t, answerWith(w, w.Ana, first.ID, "go on"), "")
		check.DeepEqual(t, end().Answer, []string{"go on"})
	})
}

func TestAHaltedAgentWaitsForNoReplyAndIsNewsOnce(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		setHere(w, w.Ana, false)
		setPaused(w, w.Ben.Who(), true)
		for i := range 3 {
			passes(w, anas, turnEvent(api.HookTurnStart, ""))
			passes(w, anas, turnEvent(api.HookTurnEnd, "blocked "+strconv.Itoa(i)))
		}
		check.DeepEqual(t, told(w, w.Ana), []string{"finished: blocked 0"})
		check.Equal(t, code(w.Gate.Notify(t.Context(), anas.Token, api.Notice{Text: "let me go"}, "")), api.CodePaused)
	})
}

func TestALongLastMessageKeepsItsEnd(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		long := turnEvent(api.HookTurnEnd, "I fixed it. "+strings.Repeat("Détails. ", 1000)+"Shall I push?")
		passes(w, anas, long)
		setHere(w, w.Ana, false)
		_, wait := hook(w, anas, long)
		for _, text := range []string{told(w, w.Ana)[0], wait.Question.Text} {
			check.Contains(t, text, "I fixed it.", "Shall I push?")
		}
	})
}

func TestAFinishedAgentsCardGoesToNoNamesakeOfItsOwner(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		w.Must(w.Keeper.RemovePerson(t.Context(), directory.Operator(), "Ben"))
		w.Must(w.Keeper.SetHere(t.Context(), w.Ana.Who(), false))
		finished := api.HookEvent{Stage: api.HookTurnEnd, Text: "Done.", Call: api.Submission{Session: "main"}}
		id := check.Must(w.Gate.AnswerHook(t.Context(), w.Agent.Token, finished, "")).Request.ID

		// No sweep comes between the two, as when the gate is stopped.
		w.Clock.Advance(time.Second)
		w.Must(w.Keeper.RemovePerson(t.Context(), directory.Operator(), "Ana"))
		const otherID = 7001
		w.Enrol("Ana", otherID)
		chat := approval.Reach{Place: account(otherID).Account.Place()}
		check.Equal(t, check.Must(w.Gate.Fetch(t.Context(), account(otherID), chat, false)).Sent, 0)
		check.Equal(t, state(w, id), "undeliverable no_approver")
	})
}

func TestAnAgentThatCanTakeNoReplyWaitsForNoneAndAnOwnerWhoIsAwayHearsWhy(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		end := turnEvent(api.HookTurnEnd, "Done.")
		end.NoReply = "It has had enough."
		passes(w, anas, end)
		setHere(w, w.Ana, false)
		passes(w, anas, end)
		check.DeepEqual(t, told(w, w.Ana), []string{"finished: Done.", "finished: Done.\n\nIt has had enough."})
	})
}
