package gate

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

const (
	sweepInterval = time.Second
	sweepBatch    = 64
)

// sweeper remembers what has been swept for already.
type sweeper struct {
	mu        sync.Mutex
	directory *approval.Directory
	unheard   bool // callers that never came back after a start, or after their node went
}

// Run does the gate's own work until ctx ends: it sweeps, hears of other nodes' commits, and runs
// confirmed proposals.
func (g *Gate) Run(ctx context.Context) {
	var work sync.WaitGroup
	work.Go(func() { g.runActions(ctx) })
	work.Go(func() { g.store.Listen(ctx, func(news store.News) { g.hearOthers(ctx, news) }) })
	clock.Repeat(ctx, g.clock, sweepInterval, g.log, "cannot end overdue requests", g.Sweep)
	work.Wait()
}

// Sweep stores what has happened to requests by itself, so that their cards close and their
// waiters hear of it. Nothing depends on it for safety: every use of a request checks the same.
// It also adds the reminders and summaries that are due to the outbox.
func (g *Gate) Sweep(ctx context.Context) error {
	g.sweeper.mu.Lock()
	defer g.sweeper.mu.Unlock()
	err := g.sweep(ctx)
	if err != nil { // callers cannot get through either
		g.callers.restartGrace()
	}
	return err
}

func (g *Gate) sweep(ctx context.Context) error {
	if err := g.catchUp(ctx); err != nil {
		return err
	}
	due, err := g.store.Read(ctx).DueIDs(g.clock.Now())
	if err != nil {
		return err
	}
	escalating, err := g.store.Read(ctx).EscalatingIDs(g.clock.Now())
	if err != nil {
		return err
	}
	dir, err := g.store.Directory(ctx)
	if err != nil {
		return err
	}
	departed, unheardToo := g.callers.departed(dir)
	if err := g.lapse(ctx, slices.Concat(due, escalating, departed)); err != nil {
		return err
	}
	if err := g.finishAbandonedTurns(ctx, dir); err != nil {
		return err
	}
	if err := g.sweepWatchers(ctx, dir); err != nil {
		return err
	}
	before := g.sweeper.directory
	if before == nil || before.Version != dir.Version || (unheardToo && !g.sweeper.unheard) {
		if err := g.review(ctx, before, dir); err != nil {
			return err
		}
	}
	g.sweeper.directory, g.sweeper.unheard = dir, unheardToo
	if err := g.remind(ctx); err != nil {
		return err
	}
	return g.sumUp(ctx, dir)
}

func (g *Gate) lapse(ctx context.Context, ids []string) error {
	for batch := range slices.Chunk(ids, sweepBatch) {
		var over []string
		err := g.store.Write(ctx, func(tx *store.Tx) error {
			over = nil
			for _, id := range batch {
				r, err := g.current(tx, id)
				if err == nil {
					err = g.tidy(tx, r)
				}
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
		g.callers.forgetDeparted(batch)
	}
	return nil
}

// tidy sends the cards that a turn which has gone still holds, and stops answering for a caller
// that has moved to another node.
func (g *Gate) tidy(tx *store.Tx, r *approval.Request) error {
	if abandoned(r, tx.Directory()) {
		return g.release(tx, r)
	}
	own := slices.Index(r.CallerNodes, g.node.ID())
	if own < 0 || !r.NeedsCaller() || !g.callers.gone(r.ID, tx.Directory()) {
		return nil
	}
	r.CallerNodes = slices.Delete(r.CallerNodes, own, own+1)
	return tx.SaveRequest(r)
}
