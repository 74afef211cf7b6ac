package main

import (
	"context"
	"fmt"
	"time"

	"github.com/assent/assent/test/bench/load"
)

const (
	detachedPerAgent = 800
	glances          = 5 // at the inbox, in each round
)

// responses is how long a gate takes over each thing, in milliseconds.
type responses struct{ asking, deciding, inbox figures }

// measureDetached compares today's gate with an empty one of the same kind. The released version has no detached requests.
func measureDetached(ctx context.Context, sc *scene) error {
	l := layout{postgres: true, nodes: sc.nodes, agents: agentsFor(sc.detached, detachedPerAgent)}
	sc.heading(fmt.Sprintf("%d detached requests, %s", sc.detached, l))
	gates, err := sc.startEach(ctx, l, today, today)
	if err != nil {
		return err
	}
	empty, full := gates[0], gates[1]
	if err := sc.warm(ctx, empty, full); err != nil {
		return err
	}
	if err := sc.fill(ctx, full); err != nil {
		return err
	}
	if err := sc.restingRows(ctx, full); err != nil {
		return err
	}
	var onEmpty, onFull responses
	err = sc.inTurns(gates, func(e entrant) error {
		if e == empty {
			return sc.takeResponses(ctx, e, &onEmpty)
		}
		return sc.profile(e.side, "detached", func() error { return sc.takeResponses(ctx, e, &onFull) })
	})
	if err != nil {
		return err
	}
	compare := func(name string, full, empty figures) {
		sc.row(name+", median", "%.2f ms", full)
		sc.row("  on an empty gate", "%.2f ms", empty)
		sc.row("  the one over the other", "%.2f", full.over(empty), atMost(2))
	}
	compare("asking", onFull.asking, onEmpty.asking)
	compare("deciding", onFull.deciding, onEmpty.deciding)
	compare("the inbox's first page", onFull.inbox, onEmpty.inbox)
	return nil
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

// takeResponses adds one round. Each request that it makes is denied, so the empty gate stays empty.
func (sc *scene) takeResponses(ctx context.Context, e entrant, r *responses) error {
	done, err := e.run(ctx, load.Job{Work: load.Settle, Callers: 1, Spell: sc.spell})
	if err != nil {
		return err
	}
	r.asking.add(today, done.medianOf(load.Asking))
	r.deciding.add(today, done.medianOf(load.Deciding))

	person, err := e.visit(ctx)
	if err != nil {
		return err
	}
	var taken []time.Duration
	for range glances {
		start := time.Now()
		if err := person.glance(ctx, livePage); err != nil {
			return err
		}
		taken = append(taken, time.Since(start))
	}
	r.inbox.add(today, milliseconds(median(taken)))
	return nil
}
