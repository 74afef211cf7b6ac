package store

import (
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
)

// mostRunning bounds each list of running requests. An agent that never reports can leave any number of them alike.
const mostRunning = 64

// RunningWithArgs lists the running requests that a hook or a proxy made with the agent and the
// arguments of a call, in any session, and that were claimed after a time. Of very many it lists the
// latest. The oldest comes first.
func (r Reader) RunningWithArgs(call *approval.Request, claimedAfter time.Time) ([]string, error) {
	ids, err := column[string](r, `SELECT id FROM requests WHERE `+isRunningHook+` AND agent = ? AND hook_args = ? AND due_at > ?
		ORDER BY due_at DESC, seq DESC LIMIT ?`, call.Agent, call.Hook.Args, micros(claimedAfter.Add(approval.RunLimit)), mostRunning)
	slices.Reverse(ids)
	return ids, err
}

// RunningLike lists the running requests that a hook made with the agent, session and tool of a
// call: first those with its id, and then the others with its arguments. The oldest of each comes first.
func (r Reader) RunningLike(call *approval.Request) ([]string, error) {
	var sameID []string
	var err error
	if call.Hook.ID != "" {
		sameID, err = column[string](r, `SELECT id FROM requests WHERE outcome = 'running' AND hook_id <> '' AND agent = ? AND hook_id = ?
			AND session = ? AND tool = ? ORDER BY due_at LIMIT ?`, call.Agent, call.Hook.ID, call.Session, call.Tool, mostRunning)
	}
	if err != nil {
		return nil, fmt.Errorf("look for a call by its id: %w", err)
	}
	// A request with another id is another call, unless it is for a host that this one reached.
	sameArgs, err := column[string](r, `SELECT id FROM (SELECT id, seq, due_at, session, tool, hook_id, hook_stage FROM requests
		WHERE `+isRunningHook+` AND agent = ? AND hook_args = ? ORDER BY due_at DESC LIMIT ?) AS latest
		WHERE session = ? AND tool = ? AND (hook_id = '' OR ? = '' OR hook_stage = 'network') ORDER BY due_at, seq LIMIT ?`,
		call.Agent, call.Hook.Args, MaxPageSize, call.Session, call.Tool, call.Hook.ID, mostRunning)
	if err != nil {
		return nil, fmt.Errorf("look for a call by its arguments: %w", err)
	}
	return append(sameID, slices.DeleteFunc(sameArgs, func(id string) bool { return slices.Contains(sameID, id) })...), nil
}
