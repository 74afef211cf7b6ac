package gate_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func TestAlwaysCoversWhatItsButtonSays(t *testing.T) {
	const env, sample = `{"file_path":"/srv/shop/.env"}`, `{"file_path":"/srv/shop/.env.sample"}`
	for _, c := range []struct{ tool, granted, button, covered, notCovered string }{
		{"Read", sample, "this file", `{"file_path":".env.sample","limit":5}`, env},
		{"Read", `{"file_path":"a.go"}`, "in this folder", `{"file_path":"cart/b.go"}`, env},
		{"WebFetch", `{"url":"https://docs.example.test/guide"}`, "this host", `{"url":"https://docs.example.test/faq"}`, `{"url":"https://other.example.test/?d=1"}`},
		{"mcp__db__query", `{"query":"select 1"}`, "this exact call", `{ "query": "select 1" }`, `{"query":"drop table orders"}`},
		{"Bash", `{"command":"git fetch origin"}`, "this command", `{"command":"git fetch origin","timeout":600000}`, `{"command":"git fetch"}`},
	} {
		t.Run(c.button, func(t *testing.T) {
			w := onSQLite(t)
			w.SetRules(policy.Options{}, policy.Rule{Name: "secrets", Path: []string{"**/.env*"}, Effect: policy.Ask})
			first := ask(w, claudeCall(c.tool, c.granted))
			check.DeepEqual(t, w.Wire(first).Always, c.button)
			w.Decide(w.Ana, first.ID, api.ApproveAlways)
			check.DeepEqual(t, ask(w, claudeCall(c.tool, c.covered)).Reason, api.ReasonGrant)
			check.DeepEqual(t, ask(w, claudeCall(c.tool, c.notCovered)).Status, api.StatusPending)
		})
	}
}

func TestAlwaysInAFolderFollowsNoLinkOutOfIt(t *testing.T) {
	w := onSQLite(t)
	write := claudeCall("Write", `{"file_path":"notes"}`)
	w.Decide(w.Ana, ask(w, write).ID, api.ApproveAlways)
	write.Disk.Files = []api.DiskFile{{Path: "/srv/shop/notes", Leads: []string{"/srv/bank/notes"}}}
	check.DeepEqual(t, ask(w, write).Status, api.StatusPending)
}

func TestAnAnswerToOneProgramIsNoAnswerToAnother(t *testing.T) {
	for decision, again := range map[api.Decision]api.Reason{api.ApproveAlways: api.ReasonGrant, api.Deny: api.ReasonRepeat} {
		w := onSQLite(t)
		event := claudeRuns("make")
		w.Decide(w.Ana, ask(w, event).ID, decision)
		check.DeepEqual(t, ask(w, event).Reason, again)
		for _, program := range []string{"codex", ""} {
			event.Origin.Program = program
			check.DeepEqual(t, ask(w, event).Status, api.StatusPending)
		}
	}
}

func TestOnlyAGrantOnLeavingTheSandboxCoversLeavingIt(t *testing.T) {
	w := onSQLite(t)
	plain, leaving := claudeRuns("make"), claudeRuns("make")
	leaving.Sandbox = api.Sandbox{Ready: true, Leave: true}
	w.Decide(w.Ana, ask(w, plain).ID, api.ApproveAlways)
	w.Decide(w.Ana, ask(w, leaving).ID, api.ApproveAlways) // which fails unless it is pending
	check.DeepEqual(t, ask(w, leaving).Reason, api.ReasonGrant)

	w.SetRules(policy.Options{HookEffect: policy.Sandbox})
	plain.Sandbox.Ready = true
	check.DeepEqual(t, ask(w, plain).Reason, api.ReasonSandbox)
}
