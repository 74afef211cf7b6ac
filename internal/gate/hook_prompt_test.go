package gate_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

type expectHook = func(api.HookEvent, string) *approval.Request

// approveAndClaim does what Ana and a waiting hook do.
func approveAndClaim(w *world, r *approval.Request, comment string) {
	w.TB.Helper()
	_, err := w.Gate.Decide(w.TB.Context(), ballotOf(w, r, comment))
	w.Must(err)
	_, err = w.Gate.Claim(w.TB.Context(), w.Agent.Token, r.ID, r.Args, "", 0)
	w.Must(err)
}

func askRule(command string, quorum int, approvers ...string) policy.Rule {
	return policy.Rule{Name: command, Command: []string{command}, Effect: policy.Ask, Approvers: approvers, Quorum: quorum}
}

func TestTheKeyboardAnswersOnlyWhatItsPersonCouldApproveAlone(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, _ expectHook) {
		w.SetRules(policy.Options{HookEffect: policy.Pass},
			askRule("two", 2, "anyone"), askRule("bens", 1, "Ben"), askRule("anas", 1, "Ana"), askRule("anyones", 1, "anyone"),
			policy.Rule{Name: "others", Command: []string{"others"}, Effect: policy.Ask, ExcludeInitiator: true})
		w.Must(w.Keeper.SetHere(t.Context(), w.Ana.Who(), true))
		anas := w.Token(approval.Token{Agent: "anas", Owner: "Ana"})
		ownerless := w.Token(approval.Token{Agent: "shared"})
		for command, want := range map[string][2]string{
			"make": {"pass", "pass"}, "anyones": {"pass", "pass"},
			"anas": {"pass", "pending"}, // nothing says whose keyboard that is
			"two":  {"pending", "pending"}, "bens": {"pending", "pending"}, "make && two": {"pending", "pending"},
			"others": {"pending", "undeliverable unknown_initiator"},
		} {
			own, _ := hook(w, anas, hookEvent(api.HookPrompt, command, ""))
			shared, _ := hook(w, ownerless, hookEvent(api.HookPrompt, command, ""))
			if got := [2]string{own, shared}; got != want {
				t.Errorf("%s: got %q, want %q", command, got, want)
			}
		}
		forBen := hookEvent(api.HookPrompt, "make", "")
		forBen.Call.Initiator = "Ben"
		got, _ := hook(w, w.Token(approval.Token{Agent: "host", Host: true}), forBen)
		check.DeepEqual(t, got, "pending")
	})
}

func TestAPromptLeftToTheKeyboardIsAudited(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect expectHook) {
		w.Must(w.Keeper.SetHere(t.Context(), w.Ana.Who(), true))
		expect(hookEvent(api.HookPrompt, "make", ""), "pass")
		entries := w.Entries("")
		last := entries[len(entries)-1]
		check.DeepEqual(t, []string{last.Event, last.Reason, last.Detail}, []string{"passed", "here", "make"})
	})
}

func TestARuleAnswersOnlyARoutinePrompt(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect expectHook) {
		prompt := hookEvent(api.HookPrompt, "ls", "")
		allowed := expect(hookEvent(api.HookCall, "ls", "1"), "approved running rule")
		asked := expect(prompt, "pending")
		check.DeepEqual(t, state(w, allowed.ID), "approved not_run prompted")
		approveAndClaim(w, asked, "")
		check.DeepEqual(t, expect(hookEvent(api.HookResult, "ls", "1"), "approved succeeded person").ID, asked.ID)
		expect(prompt, "pending")

		prompt.Routine = true
		allowed = expect(hookEvent(api.HookCall, "ls", "2"), "approved running rule")
		check.DeepEqual(t, expect(prompt, "approved running rule").ID, allowed.ID)
	})
}

func TestAnApprovalThatNoLongerHoldsAnswersNoPrompt(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect expectHook) {
		first := expect(hookEvent(api.HookCall, "push", "1"), "pending")
		approveAndClaim(w, first, "")
		w.SetRules(policy.Options{}, askRule("push", 2, "anyone"))
		expect(hookEvent(api.HookPrompt, "push", ""), "pending")
		check.DeepEqual(t, w.Request(first.ID).Outcome, api.OutcomeNotRun)
	})
}

func TestEachNetworkHostIsARequestOfItsOwn(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect expectHook) {
		reach := func(command, host string) api.HookEvent {
			event := hookEvent(api.HookPrompt, command, "")
			event.Routine, event.Network = true, true
			event.Call.Args = []byte(`{"command":"` + command + `","network_access":"` + host + `"}`)
			return event
		}
		expect(hookEvent(api.HookCall, "ls", "1"), "approved running rule")
		always := expect(reach("ls", "https://a.example:443"), "pending")
		w.Decide(w.Ana, always.ID, api.ApproveAlways)
		expect(reach("ls", "https://a.example:443"), "approved running grant")
		expect(reach("ls", "https://b.example:443"), "pending")

		push := expect(hookEvent(api.HookCall, "push", "2"), "pending")
		approveAndClaim(w, push, "said at the call")
		var hosts []*approval.Request
		for _, host := range []string{"https://a.example:443", "https://b.example:443"} {
			r := expect(reach("push", host), "pending")
			approveAndClaim(w, r, "about "+host)
			hosts = append(hosts, r)
		}
		reply, err := w.Gate.AnswerHook(t.Context(), w.Agent.Token, hookEvent(api.HookResult, "push", "2"), "")
		w.Must(err)
		check.DeepEqual(t, reply.Request.ID, push.ID)
		check.DeepEqual(t, strings.Count(reply.Comment, "about https"), 2)
		check.DeepEqual(t, strings.Contains(reply.Comment, "at the call"), false)
		for _, r := range append(hosts, push) {
			check.DeepEqual(t, state(w, r.ID), "approved succeeded person")
		}
	})
}

func TestAPromptAfterAConfinedCallGoesToAPerson(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect expectHook) {
		w.SetRules(policy.Options{HookEffect: policy.Sandbox}, policy.Rule{Name: "tests", Command: []string{"pytest"}, Effect: policy.Sandbox})
		for _, command := range []string{"make", "pytest"} {
			call, prompt := hookEvent(api.HookCall, command, command), hookEvent(api.HookPrompt, command, "")
			call.Sandbox.Ready, prompt.Sandbox.Ready, prompt.Routine = true, true, true
			_, confined := hook(w, w.Agent, call)
			check.DeepEqual(t, w.Wire(confined).Reason, api.ReasonSandbox)
			expect(prompt, "pending")
		}
	})
}

// The agent ran the edited call without a prompt. While that runs, it sends the same call itself.
func TestAnEditsApprovalAnswersNoPromptOfASecondCall(t *testing.T) {
	eachHookWorld(t, func(_ *testing.T, w *world, expect expectHook) {
		first, second := hookEvent(api.HookCall, "push", "first"), hookEvent(api.HookCall, "make", "second")
		second.Prompts = true
		editHook(w, first, `{"command":"make"}`)
		expect(second, "pass")
		expect(hookEvent(api.HookPrompt, "make", ""), "pending")
	})
}
