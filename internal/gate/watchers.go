package gate

import (
	"context"
	"slices"
	"sync"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// watchers holds the token of each open terminal or inbox.
type watchers struct {
	mu       sync.Mutex
	tokenIDs []string
}

func (w *watchers) add(tokenID string) (remove func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tokenIDs = append(w.tokenIDs, tokenID)
	return sync.OnceFunc(func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		i := slices.Index(w.tokenIDs, tokenID)
		w.tokenIDs = slices.Delete(w.tokenIDs, i, i+1)
	})
}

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
		if other.ID != g.node.id() {
			tokenIDs = append(tokenIDs, other.Watching...)
		}
	}
	return slices.ContainsFunc(tokenIDs, func(id string) bool {
		token, _ := dir.Token(id)
		person, enrolled := dir.Person(token.Person)
		return enrolled && r.MayDecide(person)
	})
}

// Watch makes a person's open terminal or inbox a surface, until stop is called.
func (g *Gate) Watch(ctx context.Context, token approval.Token) (stop func(), err error) {
	if err := requirePerson(token); err != nil {
		return nil, err
	}
	stop = g.watchers.add(token.ID)
	err = g.store.Write(ctx, func(tx *store.Tx) error {
		if err := g.shareWatchers(tx); err != nil {
			return err
		}
		return eachPending(tx.Reader, func(r *approval.Request) error {
			if r.Seen || !g.watched(r, tx.Directory()) {
				return nil
			}
			r.Seen = true
			return tx.SaveRequest(r)
		})
	})
	if err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

// eachPending visits the pending requests, oldest first, with one in memory at a time.
func eachPending(reader store.Reader, visit func(*approval.Request) error) error {
	ids, err := reader.PendingIDs()
	if err != nil {
		return err
	}
	for _, id := range ids {
		r, err := reader.Request(id)
		if err != nil {
			return err
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}
