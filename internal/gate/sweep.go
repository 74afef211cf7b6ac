package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

const (
	sweepInterval = time.Second
	sweepBatch    = 64
)

// sweeper remembers what has been swept for already.
type sweeper struct {
	mu        sync.Mutex
	directory *approval.Directory
	unheard   bool // callers that never came back after the start
}

// Run sweeps once a second until ctx ends.
func (g *Gate) Run(ctx context.Context) {
	failing := false
	for {
		next := g.clock.Now().Add(sweepInterval)
		err := g.Sweep(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			g.log.ErrorContext(ctx, "cannot end overdue requests; trying again each second", "error", err)
		}
		failing = err != nil
		select {
		case <-g.clock.At(next):
		case <-ctx.Done():
			return
		}
	}
}

// Sweep stores what has happened to requests by itself, so that their cards close and their
// waiters hear of it. Nothing depends on it for safety: every use of a request checks the same.
func (g *Gate) Sweep(ctx context.Context) error {
	g.sweeper.mu.Lock()
	defer g.sweeper.mu.Unlock()
	if err := g.catchUp(ctx); err != nil {
		return err
	}
	due, err := g.store.Read(ctx).DueIDs(g.clock.Now())
	if err != nil {
		return err
	}
	departed, unheardToo := g.callers.departed()
	if err := g.lapse(ctx, slices.Concat(due, departed)); err != nil {
		return err
	}
	dir, err := g.store.Directory(ctx)
	if err != nil {
		return err
	}
	before := g.sweeper.directory
	if before != nil && before.Version == dir.Version && (g.sweeper.unheard || !unheardToo) {
		return nil
	}
	if err := g.review(ctx, before, dir); err != nil {
		return err
	}
	g.sweeper.directory, g.sweeper.unheard = dir, g.sweeper.unheard || unheardToo
	return nil
}

func (g *Gate) lapse(ctx context.Context, ids []string) error {
	for batch := range slices.Chunk(ids, sweepBatch) {
		var over []string
		err := g.store.Write(ctx, func(tx *store.Tx) error {
			over = nil
			for _, id := range batch {
				r, err := g.current(tx, id)
				if err != nil && approval.CodeOf(err) != api.CodeNotFound {
					return err
				}
				if r == nil || !r.NeedsCaller() {
					over = append(over, id)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		for _, id := range over {
			g.callers.forget(id)
		}
	}
	return nil
}

// review looks at every open request, after a change that can touch any of them.
func (g *Gate) review(ctx context.Context, before, dir *approval.Directory) error {
	ids, err := g.store.Read(ctx).OpenIDs()
	if err != nil {
		return err
	}
	var lapsed []string
	for _, id := range ids {
		r, err := g.store.Read(ctx).Request(id)
		switch {
		case err != nil:
		case r.Lapse(g.clock.Now(), g.callers.gone(id), dir):
			lapsed = append(lapsed, id)
		case r.Pending() && r.Routed && before != nil && authority(r, before) != authority(r, dir):
			err = g.store.Write(ctx, func(tx *store.Tx) error { return tx.RefreshCards(id) })
		}
		if err != nil {
			return err
		}
	}
	return g.lapse(ctx, lapsed)
}

// authority sums up what a pending card says that depends on the directory.
func authority(r *approval.Request, dir *approval.Directory) string {
	var tallies []int
	for _, q := range r.Requirements {
		tallies = append(tallies, r.Tally(q, dir))
	}
	return fmt.Sprint(r.DeciderNames(dir), r.OffersAlways(dir), tallies)
}

// catchUp publishes what other processes have committed.
func (g *Gate) catchUp(ctx context.Context) error {
	for {
		entries, err := g.store.Read(ctx).EntriesAfter(g.hub.published())
		if err != nil || len(entries) == 0 {
			return err
		}
		commit := store.Commit{Entries: entries, Cards: true}
		for _, entry := range entries {
			if !g.hub.awaited(entry.RequestID) {
				continue
			}
			r, err := g.store.Read(ctx).Request(entry.RequestID)
			if err == nil {
				commit.Requests = append(commit.Requests, r)
			} else if !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
		g.hub.publish(commit)
		if len(entries) < store.MaxPageSize {
			return nil
		}
	}
}
