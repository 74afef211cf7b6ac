package gate_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func hookEvent(stage api.HookStage, command, callID string) api.HookEvent {
	return api.HookEvent{Stage: stage, Call: shell(command), CallID: callID, Prompts: true, Report: &api.Report{Outcome: api.OutcomeSucceeded}}
}

// hook returns "pass" or the request's state, with the request.
func hook(w *world, agent gatetest.Credential, event api.HookEvent) (string, *approval.Request) {
	reply, err := w.Gate.AnswerHook(w.TB.Context(), agent.Token, event, "")
	w.Must(err)
	if reply.Pass {
		return "pass", nil
	}
	return state(w, reply.Request.ID), w.Request(reply.Request.ID)
}

func eachHookWorld(t *testing.T, test func(t *testing.T, w *world, expect func(api.HookEvent, string) *approval.Request)) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{HookEffect: policy.Pass}, commandRule("look", policy.Allow, "ls"), commandRule("push", policy.Ask, "push"))
		test(t, w, func(event api.HookEvent, want string) *approval.Request {
			t.Helper()
			got, r := hook(w, w.Agent, event)
			check.DeepEqual(t, got, want)
			return r
		})
	})
}

func TestAnUnmatchedHookCallPassesOnlyToPromptsInForce(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect func(api.HookEvent, string) *approval.Request) {
		event := hookEvent(api.HookCall, "make", "1")
		expect(event, "pass")
		entries := w.Entries("")
		check.DeepEqual(t, []string{entries[len(entries)-1].Event, entries[len(entries)-1].Detail}, []string{"passed", "make"})
		expect(hookEvent(api.HookResult, "make", "1"), "pass")
		expect(hookEvent(api.HookCall, "push && make", "2"), "pending")
		check.DeepEqual(t, w.Submit(w.Agent, shell("make")).Status, api.StatusPending)
		setPaused(w, w.Ana.Who(), true)
		expect(event, "denied paused")
		setPaused(w, w.Ana.Who(), false)
		event.Prompts = false
		expect(event, "pending")
	})
}

func TestAHookCallIsJudgedFromItsRootToTheEnd(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect func(api.HookEvent, string) *approval.Request) {
		write := func(cwd string) api.HookEvent {
			return api.HookEvent{Stage: api.HookCall, Root: "/srv/shop", Call: api.Submission{Tool: "Write", Args: []byte(`{"file_path":"a"}`), Cwd: cwd}}
		}
		check.DeepEqual(t, expect(write("/etc"), "pending").Grantable(), false)
		event := write("/srv/shop/keys")
		r := expect(event, "pending")
		check.DeepEqual(t, r.Grantable(), true)
		stored, err := w.Store.Read(t.Context()).Request(r.ID)
		w.Must(err)
		check.DeepEqual(t, stored.Hook.Root, "/srv/shop")
		event.Protected = []string{"/srv/shop/keys"}
		expect(event, "denied rule")
	})
}

func TestARelayedCallIsClaimedAtOnceAndNeverPasses(t *testing.T) {
	eachHookWorld(t, func(_ *testing.T, _ *world, expect func(api.HookEvent, string) *approval.Request) {
		expect(hookEvent(api.HookRelay, "ls", ""), "approved running rule")
		expect(hookEvent(api.HookRelay, "make", ""), "pending")
	})
}

func TestAResultFindsItsOwnCall(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect func(api.HookEvent, string) *approval.Request) {
		first := expect(hookEvent(api.HookCall, "ls", "1"), "approved running rule")
		second := expect(hookEvent(api.HookCall, "ls", "2"), "approved running rule")
		got, _ := hook(w, w.Host, hookEvent(api.HookResult, "ls", "2"))
		check.DeepEqual(t, got, "pass")
		expect(hookEvent(api.HookResult, "ls", "3"), "pass")
		check.DeepEqual(t, expect(hookEvent(api.HookResult, "rewritten", "2"), "approved succeeded rule").ID, second.ID)
		check.DeepEqual(t, expect(hookEvent(api.HookResult, "ls", ""), "approved succeeded rule").ID, first.ID)
	})
}

func TestOneApprovalAnswersOnePrompt(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect func(api.HookEvent, string) *approval.Request) {
		approve := func(r *approval.Request) {
			w.Decide(w.Ana, r.ID, api.ApproveOnce)
			check.DeepEqual(t, claim(w, w.Agent, r, ""), "")
		}
		asked := expect(hookEvent(api.HookCall, "push", "1"), "pending")
		approve(asked)
		elsewhere := hookEvent(api.HookPrompt, "push", "")
		elsewhere.Call.Cwd = "/"
		expect(elsewhere, "pending")
		check.DeepEqual(t, expect(hookEvent(api.HookPrompt, "push", ""), "approved running person").ID, asked.ID)
		expect(hookEvent(api.HookPrompt, "push", ""), "pending")

		prompted := expect(hookEvent(api.HookPrompt, "make", ""), "pending")
		approve(prompted)
		expect(hookEvent(api.HookPrompt, "make", ""), "pending")
		check.DeepEqual(t, expect(hookEvent(api.HookResult, "make", "9"), "approved succeeded person").ID, prompted.ID)

		w.SetRules(policy.Options{Effect: policy.Allow})
		expect(hookEvent(api.HookCall, "other", "2"), "approved running default")
		expect(hookEvent(api.HookPrompt, "other", ""), "pending")
	})
}

func TestPromptsStayWithAnOwnerWhoIsHere(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect func(api.HookEvent, string) *approval.Request) {
		prompt := hookEvent(api.HookPrompt, "make", "")
		prompt.Folder = "repo"
		bens := w.Token(approval.Token{Agent: "bens", Owner: "Ben", Projects: []string{"shop"}})
		w.Must(w.Keeper.SetHere(t.Context(), w.Ana.Who(), true))
		expect(prompt, "pass")
		expect(hookEvent(api.HookCall, "push", "1"), "pending")
		_, r := hook(w, bens, prompt)
		check.DeepEqual(t, r.Project, "shop")
		w.Must(w.Keeper.SetHere(t.Context(), w.Ana.Who(), false))
		check.DeepEqual(t, expect(prompt, "pending").Project, "repo")
	})
}

func TestALostReplyToAnAllowedHookCallIsReplayed(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, _ func(api.HookEvent, string) *approval.Request) {
		first, err := w.Gate.Hook(t.Context(), w.Agent.Token, hookEvent(api.HookCall, "ls", "1"), "key")
		w.Must(err)
		again, err := w.Gate.Hook(t.Context(), w.Agent.Token, hookEvent(api.HookCall, "ls", "1"), "key")
		w.Must(err)
		check.DeepEqual(t, again.ID, first.ID)
		check.DeepEqual(t, w.Events(first.ID), []string{"requested", "approved", "claimed"})
	})
}
