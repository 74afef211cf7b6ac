package main

import (
	"context"
	"fmt"
	"time"

	"github.com/assent/assent/test/bench/load"
)

const (
	detachedPerAgent = 800
	fullPage         = 200 // requests, which is more than the inbox's first page holds
	glances          = 5   // at the inbox, in each round
)

// measureDetached compares today's gate with an empty one of the same kind. The released version has no detached requests.
func measureDetached(ctx context.Context, sc *scene) error {
	l := layout{postgres: true, nodes: sc.nodes, agents: agentsFor(sc.detached, detachedPerAgent)}
	sc.heading(fmt.Sprintf("%d detached requests, %s", sc.detached, l))
	gates, err := sc.startEach(ctx, l, today, today)
	if err != nil {
		return err
	}
	empty, full := gates[0], gates[1]
	empty.profiled = false
	if err := sc.warm(ctx, empty, full); err != nil {
		return err
	}
	if err := sc.fill(ctx, full); err != nil {
		return err
	}
	if err := sc.restingRows(ctx, full); err != nil {
		return err
	}
	if err := sc.responseRows(ctx, empty, full); err != nil {
		return err
	}
	if err := sc.inboxRows(ctx, empty, full, "on an empty gate"); err != nil {
		return err
	}
	// An empty inbox has no rows to draw, so this tells the cost of the backlog from that of a page.
	if _, err := empty.run(ctx, load.Job{Work: load.Detach, Callers: load.Crowd, Calls: min(fullPage, sc.detached)}); err != nil {
		return err
	}
	return sc.inboxRows(ctx, empty, full, "on a gate with just enough to fill that page")
}

// fill makes the requests, and prints what each takes.
func (sc *scene) fill(ctx context.Context, e entrant) error {
	beforeMiB, err := memoryMiB(resident, e.nodes...)
	if err != nil {
		return err
	}
	done, grownKiB, err := e.runWatchingDisk(ctx, load.Job{Work: load.Detach, Callers: load.Crowd, Calls: sc.detached})
	if err != nil {
		return err
	}
	afterMiB, err := memoryMiB(resident, e.nodes...)
	if err != nil {
		return err
	}
	count, nodes := float64(sc.detached), float64(len(e.nodes))
	sc.row(fmt.Sprintf("made in a second, %d at a time", load.Crowd), "%.0f", onlyToday(count/done.Elapsed.Seconds()))
	sc.row("disk for each", "%.2f KiB", onlyToday(grownKiB/count))
	sc.row("memory of a node before", "%.1f MiB", onlyToday(beforeMiB/nodes))
	sc.row("  and after", "%.1f MiB", onlyToday(afterMiB/nodes))
	sc.row("  which on each node is, for each request", "%.2f KiB", onlyToday((afterMiB-beforeMiB)*1024/nodes/count))
	return nil
}

// restingRows prints what the requests cost while nothing happens. The ratios would hide that, since it slows the empty gate too.
func (sc *scene) restingRows(ctx context.Context, e entrant) error {
	window := 3 * sc.spell
	return sc.profile(e.side, "detached-resting", func() error {
		busy, err := e.spentOn(func() error { return sleep(ctx, window) })
		if err != nil {
			return err
		}
		sc.row("share of a core at rest, all nodes together", "%.1f%%", onlyToday(percentOf(busy.nodes, window)))
		sc.row("  and PostgreSQL's", "%.1f%%", onlyToday(percentOf(busy.postgres, window)))
		return nil
	})
}

// responseRows has each request that it makes denied, so the empty gate stays empty.
func (sc *scene) responseRows(ctx context.Context, empty, full entrant) error {
	asking, deciding := map[entrant][]float64{}, map[entrant][]float64{}
	err := sc.inTurns([]entrant{empty, full}, func(e entrant) error {
		return sc.profile(e.side, "detached", func() error {
			done, err := e.run(ctx, load.Job{Work: load.Settle, Callers: 1, Spell: sc.spell})
			if err != nil {
				return err
			}
			asking[e] = append(asking[e], done.medianOf(load.Asking))
			deciding[e] = append(deciding[e], done.medianOf(load.Deciding))
			return nil
		})
	})
	if err != nil {
		return err
	}
	sc.comparisonRows("asking", "on an empty gate", asking[full], asking[empty])
	sc.comparisonRows("deciding", "on an empty gate", deciding[full], deciding[empty])
	return nil
}

func (sc *scene) inboxRows(ctx context.Context, other, full entrant, otherName string) error {
	opening := map[entrant][]float64{}
	err := sc.inTurns([]entrant{other, full}, func(e entrant) error {
		person, err := e.visit(ctx)
		if err != nil {
			return err
		}
		return sc.profile(e.side, "detached-inbox", func() error {
			var taken []time.Duration
			for range glances {
				start := time.Now()
				if err := person.glance(ctx, livePage); err != nil {
					return err
				}
				taken = append(taken, time.Since(start))
			}
			opening[e] = append(opening[e], milliseconds(median(taken)))
			return nil
		})
	})
	if err != nil {
		return err
	}
	sc.comparisonRows("the inbox's first page", otherName, opening[full], opening[other])
	return nil
}

// comparisonRows takes each round's milliseconds on the full gate and on another.
func (sc *scene) comparisonRows(name, otherName string, full, other []float64) {
	sc.row(name+", median", "%.2f ms", onlyToday(full...))
	sc.row("  "+otherName, "%.2f ms", onlyToday(other...))
	sc.row("  the one over the other", "%.2f", onlyToday(divide(full, other)...), atMost(2))
}
