package gate_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy"
)

func TestAnApprovalForTheSandboxServesNoOtherCaller(t *testing.T) {
	const key = "k1"
	w := onSQLite(t)
	w.SetRules(policy.Options{}, policy.Rule{Name: "make", Command: []string{"make"}, Effect: policy.Sandbox})
	confined := claudeRuns("make")
	confined.Sandbox.Ready = true
	r, err := w.Gate.Hook(t.Context(), w.Agent.Token, confined, key)
	w.Must(err)
	same(t, state(w, r.ID), "approved running sandbox")
	same(t, code(w.Gate.Hook(t.Context(), w.Agent.Token, confined, key)), "") // its own reply was lost

	same(t, claim(w, w.Agent, r, key), api.CodeClaimed)
	same(t, code(w.Gate.Submit(t.Context(), w.Agent.Token, confined.Call, key)), api.CodeKeyReused)
	same(t, code(w.Gate.Hook(t.Context(), w.Agent.Token, claudeRuns("make"), key)), api.CodeKeyReused)
	for _, stage := range []api.HookStage{api.HookRelay, api.HookPrompt} {
		later := confined
		later.Stage, later.Routine = stage, true
		same(t, code(w.Gate.Hook(t.Context(), w.Agent.Token, later, key)), api.CodeKeyReused)
		same(t, ask(w, later).Status, api.StatusPending)
	}
}
