package gate

import (
	"context"
	"errors"
	"time"

	"github.com/assent/assent/internal/admission"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// Wait says how long a read may wait, and for what.
type Wait struct {
	For time.Duration
	// UntilOutcome waits for the request to end altogether, and not only for its answer.
	UntilOutcome bool
}

func (w Wait) satisfied(r *approval.Request) bool {
	if w.UntilOutcome {
		return r.Ended()
	}
	return !r.Pending()
}

// Get returns a request once it is as the wait wants it, or as it stands when the wait is over.
// For the request's own agent, the call is a sign of life.
func (g *Gate) Get(ctx context.Context, token approval.Token, id string, wait Wait) (*approval.Request, error) {
	r, err := g.await(ctx, token, id, wait.For, wait.satisfied, func() {})
	if err != nil {
		return nil, err
	}
	if token.Person == "" || wait.For == 0 {
		return r, nil
	}
	// A person may have lost the request's project, or their token, while they waited.
	dir, err := g.store.Directory(ctx)
	if err != nil {
		return nil, err
	}
	current, known := dir.Token(token.ID)
	if !known || !current.Sees(r) {
		return nil, approval.ErrNoRequest()
	}
	return r, nil
}

// waiting is a caller's presence at a request.
type waiting struct {
	request *approval.Request        // as it stood at the start
	changed <-chan *approval.Request // the first later state that satisfies the caller
	end     func()
}

// beginWait subscribes before it reads, so that no commit can fall between the two.
func (g *Gate) beginWait(
	ctx context.Context, token approval.Token, id string, limit time.Duration, satisfied func(*approval.Request) bool,
) (*waiting, error) {
	defer g.CallerQueues(token, id)() // the read may have to queue
	changed, unsubscribe := g.hub.await(id, satisfied)
	r := g.fresh.take(id)
	willBlock := r != nil && limit > 0 && !satisfied(r) && !g.isBehind(r, g.store.LastDirectory())
	var err error
	if !willBlock {
		r, err = g.Request(ctx, id)
	}
	if err == nil && !token.Sees(r) {
		err = approval.ErrNoRequest()
	}
	if err != nil {
		unsubscribe()
		return nil, err
	}
	w := &waiting{request: r, changed: changed, end: unsubscribe}
	if token.Agent == "" || !r.NeedsCaller() {
		return w, nil
	}
	leave := g.callers.enter(id, token.ID)
	w.end = func() {
		leave()
		unsubscribe()
	}
	if err := g.recordCallerNode(ctx, r); err != nil {
		w.end()
		return nil, err
	}
	return w, nil
}

// await returns a request once it satisfies the caller, or as it stands when the limit is reached.
// If it has to wait, it calls admitted first. From then on the call cannot be refused as busy.
func (g *Gate) await(
	ctx context.Context, token approval.Token, id string, limit time.Duration, satisfied func(*approval.Request) bool, admitted func(),
) (*approval.Request, error) {
	deadline := g.clock.Now().Add(limit)
	w, err := g.beginWait(ctx, token, id, limit, satisfied)
	if err != nil {
		return nil, err
	}
	defer w.end()
	r := w.request
	if satisfied(r) || limit <= 0 {
		return r, makeRoomFor(ctx, r)
	}
	if err := admission.Of(ctx).Wait(r.Size()); err != nil {
		return nil, err
	}
	admitted()
	for !satisfied(r) && g.clock.Now().Before(deadline) {
		wake := deadline
		if due := r.DueAt(); !due.IsZero() && due.Before(wake) {
			wake = due
		}
		select {
		case r = <-w.changed:
		case <-g.clock.At(wake):
			r, err = g.Request(ctx, id)
			if err != nil {
				return nil, err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return r, nil
}

// Request reads a request for a part of the gate itself, with no check of who is asking. It
// never returns as pending one whose time has run out.
func (g *Gate) Request(ctx context.Context, id string) (*approval.Request, error) {
	r, err := g.store.Read(ctx).Request(id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, approval.ErrNoRequest()
	} else if err != nil {
		return nil, err
	}
	if !g.isBehind(r, g.store.LastDirectory()) {
		return r, nil
	}
	return g.update(ctx, id, func(*store.Tx, *approval.Request) error { return nil })
}
