package gate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// ErrStopping is the cause with which a server ends the context of a Watch when the gate stops.
var ErrStopping = errors.New("the gate is stopping")

const unwatchTimeout = 3 * time.Second

// watchers knows this node's terminals and inboxes by their tokens.
type watchers struct {
	mu       sync.Mutex
	tokenIDs []string             // one for each that is open
	expected map[string]time.Time // those that were cut off → when their grace ends

	sweptNodes []string // the nodes at the last sweepWatchers, which alone uses it
}

func (w *watchers) add(tokenID string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tokenIDs = append(w.tokenIDs, tokenID)
}

// remove is for a terminal or an inbox that its person has closed, so it is not expected back.
func (w *watchers) remove(tokenID string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.Index(w.tokenIDs, tokenID)
	w.tokenIDs = slices.Delete(w.tokenIDs, i, i+1)
	delete(w.expected, tokenID)
}

// list returns the tokens of those that are open, sorted.
func (w *watchers) list() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(w.tokenIDs)))
}

// watched reports whether someone who may decide the request would see it without a chat.
func (g *Gate) watched(r *approval.Request, dir *approval.Directory) bool {
	if g.config.Queue {
		return true
	}
	tokenIDs := g.watchers.list()
	for _, other := range dir.Nodes {
		if other.ID != g.node.ID() {
			tokenIDs = append(tokenIDs, other.Watching...)
		}
	}
	return g.anyMayDecide(tokenIDs, r, dir)
}

// anyMayDecide reports whether one of the tokens is valid, and of a person who may decide the request.
func (g *Gate) anyMayDecide(tokenIDs []string, r *approval.Request, dir *approval.Directory) bool {
	return slices.ContainsFunc(tokenIDs, func(id string) bool {
		token, _ := dir.Token(id)
		person, enrolled := dir.Person(token.Person)
		return enrolled && token.Valid(g.clock.Now()) && r.MayDecide(person)
	})
}

// Watch makes a person's open terminal or inbox a surface, until stop is called. If ctx has by
// then ended with ErrStopping, the gate that runs next expects it back.
func (g *Gate) Watch(ctx context.Context, token approval.Token) (stop func(), err error) {
	if err := token.RequirePerson(); err != nil {
		return nil, err
	}
	g.watchers.add(token.ID)
	stop = sync.OnceFunc(func() { g.unwatch(ctx, token.ID) })
	err = g.store.Write(ctx, func(tx *store.Tx) error {
		if err := g.storeWatchers(tx); err != nil {
			return err
		}
		person, enrolled := tx.Directory().Person(token.Person)
		valid := tx.Directory().CheckToken(token.ID, tx.Now) == nil
		if !enrolled || !valid {
			return nil
		}
		return tx.RecordSighting(person)
	})
	if err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

// unwatch works after ctx has ended.
func (g *Gate) unwatch(ctx context.Context, tokenID string) {
	if errors.Is(context.Cause(ctx), ErrStopping) {
		return
	}
	g.watchers.remove(tokenID)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unwatchTimeout)
	defer cancel()
	if err := g.store.Write(ctx, g.storeWatchers); err != nil {
		g.watchers.expect([]string{tokenID}, g.clock.Now()) // a grace that is over makes the next sweep store the list
	}
}
