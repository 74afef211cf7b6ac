package gate_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

func liveAgents(w *world) []api.AgentSession {
	return check.Must(w.Views.For(w.Ben.Token).Agents(w.TB.Context()))
}

func toolCall(command string) api.HookEvent {
	event := turnEvent(api.HookCall, "")
	event.Call = shell(command)
	event.Call.Session = "main"
	return event
}

func TestASessionIsListedWithItsStateUntilItEnds(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		after := func(event api.HookEvent, want api.AgentState) *approval.Request {
			t.Helper()
			_, r := hook(w, anas, event)
			live := liveAgents(w)
			check.Equal(t, len(live), 1)
			s := live[0]
			check.DeepEqual(t, []string{s.Program, s.Project, s.Branch, s.Owner, string(s.State)}, []string{"claude", "shop", "fix", "Ana", string(want)})
			return r
		}
		after(turnEvent(api.HookTurnStart, ""), api.AgentWorking)
		push := after(toolCall("git push"), api.AgentAsking)
		w.Decide(w.Ana, push.ID, api.Deny)
		after(turnEvent(api.HookWaiting, ""), api.AgentWaiting)
		after(turnEvent(api.HookFailure, ""), api.AgentFailed)
		after(turnEvent(api.HookTurnEnd, ""), api.AgentFinished)
		check.Equal(t, code(w.Views.For(anas.Token).Agents(t.Context())), api.CodeForbidden)

		passes(w, anas, turnEvent(api.HookEnd, ""))
		check.Equal(t, len(liveAgents(w)), 0)
		after(turnEvent(api.HookTurnStart, ""), api.AgentWorking)
		w.Advance(approval.SessionSilence)
		check.Equal(t, len(liveAgents(w)), 0)
	})
}

func TestAPersonStopsALiveSessionFromWhereItIsShown(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		_, push := hook(w, anas, toolCall("git push"))
		id := liveAgents(w)[0].ID
		elsewhere := account(gatetest.BenID)
		elsewhere.Chat = w.Bind(group-1, "blog")

		check.Equal(t, code(w.Gate.StopAgent(t.Context(), anas.Who(), id)), api.CodeForbidden)
		check.Equal(t, code(w.Gate.StopAgent(t.Context(), account(999), id)), approval.CodeNotEnrolled)
		check.Equal(t, code(w.Gate.StopAgent(t.Context(), elsewhere, id)), api.CodeNotFound)
		check.Equal(t, len(check.Must(w.Views.InChat(elsewhere.Chat, approval.Person{}, w.Store.LastDirectory()).Agents(t.Context()))), 0)
		check.Equal(t, state(w, push.ID), "pending")

		for range 2 {
			check.Equal(t, check.Must(w.Gate.StopAgent(t.Context(), w.Ben.Who(), id)).State, api.AgentStopped)
		}
		check.Equal(t, state(w, push.ID), "denied session_stopped")
		next, _ := hook(w, anas, toolCall("ls"))
		check.Equal(t, next, "denied session_stopped")
		check.Equal(t, notify(w, anas, "in no session", ""), "")
		check.Equal(t, code(w.Gate.Notify(t.Context(), anas.Token, api.Notice{Text: "let me go", Session: "main"}, "")), api.CodeForbidden)
	})
}
