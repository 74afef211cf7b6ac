package hook

import (
	"context"
	"time"

	"github.com/assent/assent/api"
)

// endWait bounds how long a gate in trouble can keep an agent from exiting.
const endWait = time.Second

// endSession tells the gate that the agent's session has ended. It is best effort: without it, the
// session's grants run out by themselves.
func (h Hook) endSession(ctx context.Context, p *payload, limit deadline) {
	if h.Agent.dropsFailure && h.Agent.isHeadless(h, p) {
		h.tellTurnInTime(ctx, p, api.HookFailure, limit) // the gate tells of a failure once, however often it hears
	}
	gate, err := h.Connect()
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, endWait)
	defer cancel()
	_, _ = gate.Hook(ctx, api.HookEvent{
		Stage: api.HookEnd, Origin: api.Origin{Program: h.Agent.Name}, Call: api.Submission{Session: field[string](p, "session_id")},
	})
}

// Guards reports whether a hook at this stage can stop a call, and so must block it if it fails.
func Guards(stage api.HookStage) bool { return stage == api.HookCall || stage == api.HookPrompt }

// HasTool reports whether a stage is about a tool call, and not about a turn or a session.
func HasTool(stage api.HookStage) bool { return Guards(stage) || stage == api.HookResult }
