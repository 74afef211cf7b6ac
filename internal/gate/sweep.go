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

const sweepInterval = time.Second

// sweeper remembers what has been swept for already.
type sweeper struct {
	mu         sync.Mutex
	unheard    bool // the grace is over for callers that never came back after a start, or after their node went
	gracesOver int  // how often that has come true

	reviewing sync.Mutex
	reviewed  swept

	doingChores sync.Mutex
}

// swept is what one sweep found, for the longer work that follows it.
type swept struct {
	directory  *approval.Directory
	lastEntry  int64 // of the audit, from before the directory was read
	gracesOver int
}

// Run does the gate's own work until ctx ends: it sweeps, hears of other nodes' commits, and runs
// confirmed proposals. Reviews and chores can be long, so each has a goroutine, and no sweep waits for them.
func (g *Gate) Run(ctx context.Context) {
	var work sync.WaitGroup
	work.Go(func() { g.runActions(ctx) })
	work.Go(func() { g.store.Listen(ctx, func(news store.News) { g.hearOthers(ctx, news) }) })
	forReview, forChores := make(chan swept, 1), make(chan swept, 1)
	work.Go(func() { g.followSweeps(ctx, forReview, "cannot review the open requests", g.review) })
	work.Go(func() { g.followSweeps(ctx, forChores, "cannot finish a change of many requests", g.finishChores) })
	clock.Repeat(ctx, g.clock, sweepInterval, g.log, "cannot end overdue requests", func(ctx context.Context) error {
		found, err := g.sweep(ctx)
		if err != nil {
			return err
		}
		replace(forReview, found)
		replace(forChores, found)
		return nil
	})
	work.Wait()
}

// replace puts the latest sweep in place of any that still waits. It is for a channel's only sender.
func replace(waiting chan swept, latest swept) {
	select {
	case <-waiting:
	default:
	}
	waiting <- latest
}

// followSweeps does a job after each sweep, until ctx ends. It logs the first of a row of failures.
func (g *Gate) followSweeps(ctx context.Context, sweeps <-chan swept, failure string, job func(context.Context, swept) error) {
	failing := false
	for {
		select {
		case found := <-sweeps:
			err := job(ctx, found)
			if err != nil && !failing && ctx.Err() == nil {
				g.log.ErrorContext(ctx, failure+"; trying again", "error", err)
			}
			failing = err != nil
		case <-ctx.Done():
			return
		}
	}
}

// Sweep stores what has happened to requests by itself, so that their cards close and their
// waiters hear of it. Nothing depends on it for safety: every use of a request checks the same.
// It also adds the reminders and summaries that are due to the outbox. Unlike Run's sweeps, it
// returns only when the review and the chores are done too.
func (g *Gate) Sweep(ctx context.Context) error {
	found, err := g.sweep(ctx)
	if err != nil {
		return err
	}
	if err := g.finishChores(ctx, found); err != nil {
		return err
	}
	return g.review(ctx, found)
}

func (g *Gate) sweep(ctx context.Context) (swept, error) {
	g.sweeper.mu.Lock()
	defer g.sweeper.mu.Unlock()
	found, err := g.endOverdue(ctx)
	if err == nil {
		err = g.remind(ctx)
	}
	if err == nil {
		err = g.sumUp(ctx, found.directory)
	}
	if err != nil { // callers cannot get through either
		g.callers.restartGrace()
	}
	return found, err
}

// endOverdue ends the requests, the turns and the graces whose time has come.
func (g *Gate) endOverdue(ctx context.Context) (swept, error) {
	if err := g.catchUp(ctx); err != nil {
		return swept{}, err
	}
	lastEntry := g.hub.published()
	due, err := g.store.Read(ctx).DueIDs(g.clock.Now())
	if err != nil {
		return swept{}, err
	}
	escalating, err := g.store.Read(ctx).EscalatingIDs(g.clock.Now())
	if err != nil {
		return swept{}, err
	}
	dir, err := g.store.Directory(ctx)
	if err != nil {
		return swept{}, err
	}
	departed, unheardToo := g.callers.departed(dir)
	if unheardToo && !g.sweeper.unheard {
		g.sweeper.gracesOver++
	}
	g.sweeper.unheard = unheardToo
	if err := g.lapse(ctx, slices.Concat(due, escalating, departed)); err != nil {
		return swept{}, err
	}
	if err := g.finishAbandonedTurns(ctx, dir); err != nil {
		return swept{}, err
	}
	return swept{directory: dir, lastEntry: lastEntry, gracesOver: g.sweeper.gracesOver}, g.sweepWatchers(ctx, dir)
}

func (g *Gate) lapse(ctx context.Context, ids []string) error {
	for batch := range slices.Chunk(ids, store.Stride) {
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
		}, g.aheadOfChanges(batch)...)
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

func (g *Gate) aheadOfChanges(ids []string) []store.Ahead {
	var ahead []store.Ahead
	for _, id := range ids {
		ahead = append(ahead, g.store.AheadOfChange(id))
	}
	return ahead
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
