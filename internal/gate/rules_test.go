package gate_test

import (
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func commandRule(name string, effect policy.Effect, glob string) policy.Rule {
	return policy.Rule{Name: name, Effect: effect, Command: []string{glob}}
}

func call(tool, args string) api.Submission {
	return api.Submission{Tool: tool, Args: []byte(args), Cwd: "/srv/shop"}
}

func TestRulesSettleACallWithoutAnyone(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{Effect: policy.Allow}, commandRule("look", policy.Allow, "ls *"), commandRule("keep", policy.Deny, "rm *"))
		for command, want := range map[string][3]string{
			"ls -l":         {"approved rule", "rule", "Allowed by rule look. It has not run yet."},
			"ls && rm -r x": {"denied rule", "rule", "Denied by rule keep. It did not run. Do not retry it."},
			"make":          {"approved default", "default", "Allowed by default. It has not run yet."},
		} {
			r := w.Submit(w.Agent, shell(command))
			check.DeepEqual(t, [3]string{state(w, r.ID), r.DecidedBy.Surface, w.Wire(r).Message}, want)
		}
		asking := shell("make")
		asking.Ask = true
		check.DeepEqual(t, w.Submit(w.Agent, asking).Reason, api.ReasonNoSurface)
		setPaused(w, w.Ana.Who(), true)
		check.DeepEqual(t, state(w, w.Submit(w.Agent, shell("ls -l")).ID), "denied paused")
	})
}

func TestANewDenyRuleBeatsAnEarlierApprovalAndAGrant(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("rm x"))
		w.Decide(w.Ana, r.ID, api.ApproveAlways)
		w.SetRules(policy.Options{}, commandRule("keep", policy.Deny, "rm *"))
		check.DeepEqual(t, claim(w, w.Agent, r, ""), api.CodeNotApproved)
		check.DeepEqual(t, state(w, r.ID), "approved not_run rule")
		check.DeepEqual(t, state(w, w.Submit(w.Agent, shell("rm x")).ID), "denied rule")
	})
}

func TestAQuorumCountsPeopleNotSurfaces(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		rule := commandRule("deploy", policy.Ask, "deploy *")
		rule.Approvers, rule.Quorum = []string{"anyone"}, 2
		w.SetRules(policy.Options{}, rule)
		r := w.Submit(w.Agent, shell("deploy now"))
		card := show(w, r.ID)
		check.DeepEqual(t, tap(w, ana, r.ID, api.ApproveAlways, card), api.CodeNotOffered)
		check.DeepEqual(t, tap(w, ana, r.ID, api.ApproveOnce, card), "")
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		w.SetRules(policy.Options{}) // requirements stay as they were stored
		w.Restart()
		w.Hold(w.Agent, r.ID)
		check.DeepEqual(t, len(w.Request(r.ID).Votes), 1)
		check.DeepEqual(t, claim(w, w.Agent, r, ""), "")
		check.DeepEqual(t, state(w, r.ID), "pending")
		w.Decide(w.Ben, r.ID, api.ApproveOnce)
		check.DeepEqual(t, state(w, r.ID), "approved person")

		rule.ExcludeInitiator = true
		w.SetRules(policy.Options{}, rule)
		check.DeepEqual(t, w.Submit(w.Host, from("Ana", "", shell("deploy now"))).Reason, api.ReasonNoApprover)
		check.DeepEqual(t, w.Submit(w.Host, shell("deploy now")).Reason, api.ReasonUnknownInitiator)
		cy := w.Enrol("Cy", 0)
		r = w.Submit(w.Host, from("Ana", "", shell("deploy now")))
		check.DeepEqual(t, decide(w, w.Ana.Who(), r.ID, api.ApproveOnce), api.CodeNotYours)
		w.Decide(w.Ben, r.ID, api.ApproveOnce)
		check.DeepEqual(t, w.Decide(cy, r.ID, api.Deny).Status, api.StatusDenied)
	})
}

func TestEachPartOfAShellCallKeepsItsOwnAuthority(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		rule := commandRule("harmless", policy.Ask, "harmless")
		rule.Approvers, rule.Expires = []string{"anyone"}, 8*time.Hour
		w.SetRules(policy.Options{}, rule)
		alone, mixed := w.Submit(w.Host, from("Ana", "", shell("harmless"))), w.Submit(w.Host, from("Ana", "", shell("harmless; rm -rf data")))
		check.DeepEqual(t, alone.ExpiresAt.Sub(alone.CreatedAt), 8*time.Hour)
		check.DeepEqual(t, mixed.ExpiresAt.Sub(mixed.CreatedAt), gate.DefaultExpires)
		check.DeepEqual(t, w.Decide(w.Ben, alone.ID, api.ApproveOnce).Status, api.StatusApproved)
		check.DeepEqual(t, w.Decide(w.Ben, mixed.ID, api.ApproveOnce).Status, api.StatusPending)
		check.DeepEqual(t, w.Decide(w.Ana, mixed.ID, api.ApproveOnce).Status, api.StatusApproved)
	})
}

func TestAGrantDoesNotReachPastItsRules(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		large := policy.Rule{Name: "large", Effect: policy.Ask, When: "args.amount > 100"}
		w.SetRules(policy.Options{}, large)
		always(w, w.Ana, w.Agent, call("pay", `{"amount":5}`))
		check.DeepEqual(t, w.Submit(w.Agent, call("pay", `{"amount":6}`)).Status, api.StatusApproved)
		check.DeepEqual(t, w.Submit(w.Agent, call("pay", `{"amount":500}`)).Rules(), []string{"large"})
		always(w, w.Ana, w.Agent, call("pay", `{"amount":500}`))
		check.DeepEqual(t, w.Submit(w.Agent, call("pay", `{"amount":600}`)).Status, api.StatusApproved)
		large.Always = new(false)
		w.SetRules(policy.Options{}, large)
		r := w.Submit(w.Agent, call("pay", `{"amount":600}`))
		check.DeepEqual(t, decide(w, w.Ana.Who(), r.ID, api.ApproveAlways), api.CodeNotOffered)
	})
}

func TestAGrantOnAFileToolStaysInItsFolder(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		write := func(path string) api.Submission { return call("Write", `{"file_path":"`+path+`","content":""}`) }
		always(w, w.Ana, w.Agent, write("/srv/shop/a"))
		for path, want := range map[string]api.Status{
			"/srv/shop/b/c": api.StatusApproved, "d": api.StatusApproved, "/srv/shop2/a": api.StatusPending,
			"/srv/shop/../x": api.StatusPending, "../x": api.StatusPending, "~/.bashrc": api.StatusPending,
		} {
			r := w.Submit(w.Agent, write(path))
			if r.Status != want || (r.Pending() && w.Wire(r).Always != "") {
				t.Errorf("%s: %s, offering %q", path, r.Status, w.Wire(r).Always)
			}
		}
	})
}

func TestARepeatOfADeniedCallIsDeniedWithNoCard(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("rm x"))
		check.DeepEqual(t, code(w.Gate.Decide(t.Context(), gate.Ballot{RequestID: r.ID, Decision: api.Deny, Comment: "keep x", Who: w.Ana.Who()})), "")
		for range 5 {
			w.Advance(gate.DefaultRepeatWindow / 6)
			repeat := w.Submit(w.Agent, call("shell", `{"description":"please","command":"rm x"}`))
			check.DeepEqual(t, state(w, repeat.ID), "denied repeat")
			check.Contains(t, w.Wire(repeat).Message, "keep x")
			check.DeepEqual(t, len(cardsOf(w, repeat.ID)), 0)
		}
		check.DeepEqual(t, w.Submit(w.Agent, shell("rm y")).Status, api.StatusPending)
		w.Advance(gate.DefaultRepeatWindow / 6)
		check.DeepEqual(t, w.Submit(w.Agent, shell("rm x")).Status, api.StatusPending)
	})
}

func TestStoppingASession(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{}, commandRule("look", policy.Allow, "ls"))
		in := func(session, command string) *approval.Request {
			submission := shell(command)
			submission.Session = session
			return w.Submit(w.Agent, submission)
		}
		stop := func(r *approval.Request, decision api.Decision) api.Code {
			return code(w.Gate.Decide(t.Context(), gate.Ballot{RequestID: r.ID, Decision: decision, Stop: true, Who: w.Ana.Who()}))
		}
		r, waiting, unclaimed, elsewhere := in("s", "a"), in("s", "b"), in("s", "ls"), in("", "c")
		check.DeepEqual(t, []api.Code{stop(r, api.ApproveOnce), stop(elsewhere, api.Deny), stop(r, api.Deny)}, []api.Code{api.CodeInvalid, api.CodeNotOffered, ""})
		w.Restart()
		check.DeepEqual(t, []string{state(w, waiting.ID), state(w, unclaimed.ID), state(w, in("s", "ls").ID), state(w, elsewhere.ID)},
			[]string{"denied session_stopped", "approved not_run session_stopped", "denied session_stopped", "pending"})
		check.DeepEqual(t, approval.CodeOf(w.Keeper.ResumeSession(t.Context(), w.Agent.Who(), "", "s")), api.CodeForbidden)
		w.Must(w.Keeper.ResumeSession(t.Context(), w.Ben.Who(), "", "s"))
		check.DeepEqual(t, approval.CodeOf(w.Keeper.ResumeSession(t.Context(), w.Ben.Who(), "", "s")), api.CodeNotFound)
		check.DeepEqual(t, in("s", "ls").Status, api.StatusApproved)
	})
}

func TestWhatAlwaysWouldCover(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		for _, c := range []struct{ tool, args, cwd, want string }{
			{"exec", `{"command":"ls","path":"a"}`, "/srv", "this command"},
			{"apply_patch", `{"command":"*** Begin Patch\n*** Add File: a\n+x\n*** End Patch"}`, "/srv", "in this folder"},
			{"apply_patch", `{"command":"garbage"}`, "/srv", ""},
			{"write_file", `{"path":"a"}`, "", "this exact call"},
			{"move_file", `{"source":"a","destination":"/etc/a"}`, "/srv", ""},
			{"exec_command", `{"cmd":"ls","path":"a"}`, "/srv", "this exact call"},
			{"search", `{"q":"a"}`, "/srv", "this tool"},
		} {
			in := api.Submission{Tool: c.tool, Args: []byte(c.args), Cwd: c.cwd}
			check.DeepEqual(t, w.Wire(w.Submit(w.Agent, in)).Always, c.want)
		}
	})
}
