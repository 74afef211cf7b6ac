package gate

import (
	"context"

	"github.com/assent/assent/internal/admission"
	"github.com/assent/assent/internal/approval"
)

// PendingPerAgent is how many requests one agent may have pending.
func (g *Gate) PendingPerAgent() int { return g.config.PendingPerAgent }

// makeRoomFor refuses a call whose answer would hold a request that there is no room for. A small
// call can have a large answer, so this comes before the call changes anything.
func makeRoomFor(ctx context.Context, r *approval.Request) error {
	return admission.Of(ctx).Hold(r.Size())
}

// KeepCaller counts a call that found no room as a sign of life, if its request is the agent's own
// and its caller has been in contact with this node.
func (g *Gate) KeepCaller(ctx context.Context, token approval.Token, id string) {
	if token.Agent == "" || !g.callers.heardFrom(id) {
		return
	}
	agent, err := g.store.Read(ctx).AgentOf(id)
	if err != nil { // the caller's next try counts, or meets the fault itself
		return
	}
	if agent == token.Agent {
		leave := g.callers.enter(id)
		leave()
	}
}
