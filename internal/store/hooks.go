package store

import "github.com/assent/assent/internal/approval"

// RunningWithArgs lists the running requests that a hook or a proxy made with the agent and the
// arguments of a call, in any session. The oldest comes first.
func (r Reader) RunningWithArgs(call *approval.Request) ([]string, error) {
	return column[string](r, `SELECT id FROM requests WHERE due_at > 0 AND due_at <> 0 AND outcome = 'running'
		AND agent = ? AND hook_args = ? ORDER BY due_at`, call.Agent, call.Hook.Args)
}
