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
	var ids []string
	for _, l := range runningLike(call) {
		found, err := columnOf[string](r, l)
		if err != nil {
			return nil, fmt.Errorf("look for a running call: %w", err)
		}
		found = slices.DeleteFunc(found, func(id string) bool { return slices.Contains(ids, id) })
		ids = append(ids, found...)
	}
	return ids, nil
}

func runningLike(call *approval.Request) []lookup {
	// A request with another id is another call, unless it is for a host that this one reached.
	sameArgs := lookup{
		about: subject{ofHookArgs, call.Hook.Args},
		query: `SELECT id FROM (SELECT id, seq, due_at, session, tool, hook_id, hook_stage FROM requests
		WHERE ` + isRunningHook + ` AND agent = ? AND hook_args = ? ORDER BY due_at DESC LIMIT ?) AS latest
		WHERE session = ? AND tool = ? AND (hook_id = '' OR ? = '' OR hook_stage = 'network') ORDER BY due_at, seq LIMIT ?`,
		args: []any{call.Agent, call.Hook.Args, MaxPageSize, call.Session, call.Tool, call.Hook.ID, mostRunning},
	}
	if call.Hook.ID == "" {
		return []lookup{sameArgs}
	}
	sameID := lookup{
		about: subject{ofHookID, call.Hook.ID},
		query: `SELECT id FROM requests WHERE outcome = 'running' AND hook_id <> '' AND agent = ? AND hook_id = ?
			AND session = ? AND tool = ? ORDER BY due_at LIMIT ?`,
		args: []any{call.Agent, call.Hook.ID, call.Session, call.Tool, mostRunning},
	}
	return []lookup{sameID, sameArgs}
}
