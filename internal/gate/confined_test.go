package gate_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func TestAnApprovalForTheSandboxServesNoOtherCaller(t *testing.T) {
	const key = "k1"
	w := onSQLite(t)
	w.SetRules(policy.Options{}, policy.Rule{Name: "make", Command: []string{"make"}, Effect: policy.Sandbox})
	confined := claudeRuns("make")
	confined.Sandbox.Ready = true
	r, err := w.Gate.Hook(t.Context(), w.Agent.Token, confined, key)
	w.Must(err)
	check.DeepEqual(t, state(w, r.ID), "approved running sandbox")
	check.DeepEqual(t, code(w.Gate.Hook(t.Context(), w.Agent.Token, confined, key)), "") // its own reply was lost

	check.DeepEqual(t, claim(w, w.Agent, r, key), api.CodeClaimed)
	check.DeepEqual(t, code(w.Gate.Submit(t.Context(), w.Agent.Token, confined.Call, key)), api.CodeKeyReused)
	check.DeepEqual(t, code(w.Gate.Hook(t.Context(), w.Agent.Token, claudeRuns("make"), key)), api.CodeKeyReused)
	for _, stage := range []api.HookStage{api.HookRelay, api.HookPrompt} {
		later := confined
		later.Stage, later.Routine = stage, true
		check.DeepEqual(t, code(w.Gate.Hook(t.Context(), w.Agent.Token, later, key)), api.CodeKeyReused)
		check.DeepEqual(t, ask(w, later).Status, api.StatusPending)
	}
}
