package gate_test

import (
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func ballotOf(w *world, r *approval.Request, comment string) gate.Ballot {
	return gate.Ballot{RequestID: r.ID, Decision: api.ApproveOnce, Comment: comment, Who: w.Ana.Who()}
}

// hookedWrite and relayedWrite are one MCP call, as the agent's hook and the proxy see it.
func hookedWrite(stage api.HookStage, callID string) api.HookEvent {
	return api.HookEvent{Stage: stage, CallID: callID, Folder: "shop", Report: &api.Report{Outcome: api.OutcomeUnknown}, Call: api.Submission{
		Tool: "mcp__my-files__write", Args: []byte(`{"path":"a","text":"hi"}`), Session: "main", Cwd: "/srv/shop",
	}}
}

func relayedWrite() api.HookEvent {
	return api.HookEvent{Stage: api.HookRelay, Call: api.Submission{
		Tool: "mcp__my-files__write", Args: []byte(`{"text": "hi", "path": "a"}`), Session: "mcp-1", Annotations: []byte(`{"destructiveHint":true}`),
	}}
}

func TestAHooksApprovalLetsOneRelayedCallThrough(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect expectHook) {
		approved := expect(hookedWrite(api.HookCall, "1"), "pending")
		approveAndClaim(w, approved, "")
		var calls sync.WaitGroup
		through := make(chan string, 8)
		for range cap(through) {
			calls.Go(func() {
				r, err := w.Gate.Hook(t.Context(), w.Agent.Token, relayedWrite(), "")
				if err != nil {
					t.Error(err)
				} else if !r.Pending() {
					through <- r.ID
				}
			})
		}
		calls.Wait()
		if len(through) != 1 || <-through != approved.ID {
			t.Fatal("want one call to go through, on the hook's approval")
		}
		expect(hookedWrite(api.HookPrompt, ""), "pending")
		expect(hookedWrite(api.HookResult, "1"), "pass") // the proxy reports
		_, err := w.Gate.Report(t.Context(), w.Agent.Token, approved.ID, api.Report{Outcome: api.OutcomeSucceeded})
		w.Must(err)
		check.DeepEqual(t, w.Events(approved.ID), []string{"requested", "approved", "claimed", "succeeded"})
	})
}

func TestAHooksApprovalCoversNoOtherRelayedCall(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect expectHook) {
		approved := expect(hookedWrite(api.HookCall, "1"), "pending")
		approveAndClaim(w, approved, "")
		for _, change := range []func(*api.Submission){
			func(in *api.Submission) { in.Tool = "mcp__other__write" },
			func(in *api.Submission) { in.Tool = "mcp__my-files__remove" },
			func(in *api.Submission) { in.Args = []byte(`{"path":"b","text":"hi"}`) },
			func(in *api.Submission) { in.Project = "payroll" },
		} {
			other := relayedWrite()
			other.CallID = "1"
			change(&other.Call)
			expect(other, "pending")
		}
		for _, spec := range []approval.Token{{Agent: "other"}, {Agent: w.Agent.Agent, Owner: "Ben"}} {
			got, _ := hook(w, w.Token(spec), relayedWrite())
			check.DeepEqual(t, got, "pending")
		}
		check.DeepEqual(t, expect(relayedWrite(), "approved running person").ID, approved.ID)

		own := expect(relayedWrite(), "pending")
		approveAndClaim(w, own, "")
		expect(relayedWrite(), "pending")

		approveAndClaim(w, expect(hookedWrite(api.HookCall, "2"), "pending"), "")
		w.Advance(5 * time.Minute)
		expect(relayedWrite(), "pending")
	})
}

func TestWhatRulesSayOfTheProxysViewHolds(t *testing.T) {
	const destructive = `has(annotations.destructiveHint)`
	allow := policy.Rule{Name: "free", Tool: []string{"mcp__*"}, Effect: policy.Allow}
	for name, c := range map[string]struct {
		rules         []policy.Rule
		hooked, wants string
	}{
		"deny":     {[]policy.Rule{{Name: "no", When: destructive, Effect: policy.Deny}}, "pending", "denied rule"},
		"quorum":   {[]policy.Rule{{Name: "two", When: destructive, Effect: policy.Ask, Approvers: []string{"anyone"}, Quorum: 2}}, "pending", "pending"},
		"Ben":      {[]policy.Rule{{Name: "ben", When: destructive, Effect: policy.Ask, Approvers: []string{"Ben"}}}, "pending", "pending"},
		"Ana":      {[]policy.Rule{{Name: "ana", When: destructive, Effect: policy.Ask, Approvers: []string{"Ana"}}}, "pending", "approved running person"},
		"a person": {[]policy.Rule{allow, {Name: "ask", When: destructive, Effect: policy.Ask}}, "approved running rule", "pending"},
	} {
		t.Run(name, func(t *testing.T) {
			eachHookWorld(t, func(_ *testing.T, w *world, expect expectHook) {
				w.SetRules(policy.Options{}, c.rules...)
				hooked := expect(hookedWrite(api.HookCall, "1"), c.hooked)
				if hooked.Pending() {
					approveAndClaim(w, hooked, "")
				}
				expect(relayedWrite(), c.wants)
			})
		})
	}
}

func TestARelayedCallIsCheckedBeforeItStarts(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect expectHook) {
		approved := expect(hookedWrite(api.HookCall, "1"), "pending")
		approveAndClaim(w, approved, "")
		stopping := expect(hookedWrite(api.HookCall, "2"), "pending")
		_, err := w.Gate.Decide(t.Context(), gate.Ballot{RequestID: stopping.ID, Decision: api.Deny, Stop: true, Who: w.Ana.Who()})
		w.Must(err)
		expect(relayedWrite(), "pending")
		check.DeepEqual(t, state(w, approved.ID), "approved not_run session_stopped")
	})
}

func TestALostReplyToALaterStageIsReplayed(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect expectHook) {
		approved := expect(hookedWrite(api.HookCall, "1"), "pending")
		approveAndClaim(w, approved, "")
		for _, event := range []api.HookEvent{hookedWrite(api.HookPrompt, ""), relayedWrite()} {
			for range 2 {
				r, err := w.Gate.Hook(t.Context(), w.Agent.Token, event, string(event.Stage))
				w.Must(err)
				check.DeepEqual(t, r.ID, approved.ID)
			}
		}
	})
}

func TestAGrantServesTheProxyOnlyUnderTheRulesThatItWasGivenFor(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect expectHook) {
		hooked, relayed := hookedWrite(api.HookCall, "1"), relayedWrite()
		first := expect(hooked, "pending")
		w.Decide(w.Ana, first.ID, api.ApproveAlways)
		granted := expect(hooked, "approved running grant")
		check.DeepEqual(t, expect(relayed, "approved running grant").ID, granted.ID)

		w.SetRules(policy.Options{}, policy.Rule{Name: "careful", When: "has(annotations.destructiveHint)", Effect: policy.Ask})
		expect(hooked, "approved running grant")
		expect(relayed, "pending")
	})
}
