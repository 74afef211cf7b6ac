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

// CallerQueues counts a call that waits for its turn as contact, until done is called. Otherwise a gate
// that is far behind would end the requests of callers who are standing in its own queue.
func (g *Gate) CallerQueues(token approval.Token, id string) (done func()) {
	leave, _ := g.callers.reenter(id, token.ID)
	return leave
}

// KeepCaller counts a call that found no room as a sign of life, if its request is the agent's own.
func (g *Gate) KeepCaller(ctx context.Context, token approval.Token, id string) {
	if token.Agent == "" {
		return
	}
	leave, counted := g.callers.reenter(id, token.ID)
	leave()
	if !counted {
		g.keepNewCaller(ctx, token, id)
	}
}

// keepNewCaller is for a caller that has come from another node, or through a restart. That reads a whole
// request with no room for it, so it is done for one call at a time. The others are back within seconds.
func (g *Gate) keepNewCaller(ctx context.Context, token approval.Token, id string) {
	locked := g.keepingNewCaller.TryLock()
	if !locked {
		return
	}
	defer g.keepingNewCaller.Unlock()
	w, err := g.beginWait(ctx, token, id, 0, Wait{}.satisfied)
	if err != nil { // the caller's next try counts, or meets the refusal itself
		return
	}
	w.end()
}
