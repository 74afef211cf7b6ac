package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/test/bench/load"
)

// tripAgents is how many agents the callers of round trips are spread over.
const tripAgents = 8

var crowdRow = fmt.Sprintf("round trips a second, %d at a time", load.Crowd)

// trips is the figures of some rounds of round trips. All but rates are in milliseconds.
type trips struct {
	rates, medians                  figures
	nodes, postgres, relay, callers figures // processor time for each round trip
}

// takeTrips adds one round on one side.
func (sc *scene) takeTrips(ctx context.Context, e entrant, callers int, profile string, t *trips) error {
	return sc.profile(e.side, profile, func() error {
		var done outcome
		busy, err := e.spentOn(func() (err error) {
			done, err = e.run(ctx, load.Job{Work: load.Trip, Callers: callers, Spell: sc.spell})
			return err
		})
		if err != nil {
			return err
		}
		count := float64(len(done.Steps[load.RoundTrip]))
		each := func(total time.Duration) float64 { return milliseconds(total) / count }
		t.rates.add(e.column, count/done.Elapsed.Seconds())
		t.medians.add(e.column, done.medianOf(load.RoundTrip))
		t.nodes.add(e.column, each(busy.nodes))
		t.callers.add(e.column, each(done.busy))
		if e.postgres != nil {
			t.postgres.add(e.column, each(busy.postgres))
		}
		if e.postgres != nil && len(e.postgres.relay) > 0 {
			t.relay.add(e.column, each(busy.relay))
		}
		return nil
	})
}

// warm opens each side's connections to its database, and fills its caches.
func (sc *scene) warm(ctx context.Context, entrants ...entrant) error {
	for _, e := range entrants {
		if _, err := e.run(ctx, load.Job{Work: load.Trip, Callers: load.Crowd / 4, Spell: sc.spell / 4}); err != nil {
			return err
		}
	}
	return nil
}

func (sc *scene) processorRows(t trips) {
	sc.row("  processor time for each: the gate", "%.3f ms", t.nodes)
	sc.row("  PostgreSQL", "%.3f ms", t.postgres)
	sc.row("  the relay", "%.3f ms", t.relay)
	sc.row("  the clients", "%.3f ms", t.callers)
}

func measureSQLite(ctx context.Context, sc *scene) error {
	l := layout{agents: tripAgents}
	entrants, err := sc.startEach(ctx, l, sc.everyone()...)
	if err != nil {
		return err
	}
	if err := sc.warm(ctx, entrants...); err != nil {
		return err
	}
	sc.heading(l.String())
	var alone, crowded trips
	if err := sc.inTurns(entrants, func(e entrant) error { return sc.takeTrips(ctx, e, 1, "sqlite-alone", &alone) }); err != nil {
		return err
	}
	sc.row("a round trip alone, median", "%.3f ms", alone.medians, atMost(2).times(floor))
	sc.processorRows(alone)
	if err := sc.inTurns(entrants, func(e entrant) error { return sc.takeTrips(ctx, e, load.Crowd, "sqlite", &crowded) }); err != nil {
		return err
	}
	sc.row(crowdRow, "%.0f", crowded.rates, atLeast(1).times(released))
	sc.processorRows(crowded)
	return nil
}

func measureNear(ctx context.Context, sc *scene) error {
	return sc.measurePostgres(ctx, "near", 0, atLeast(3).times(released))
}

func measureFar(ctx context.Context, sc *scene) error {
	return sc.measurePostgres(ctx, "far", sc.delay, atLeast(10).times(released))
}

// measurePostgres has one node and several take turns in the same rounds, since a row divides one by the other.
func (sc *scene) measurePostgres(ctx context.Context, name string, delay time.Duration, goal target) error {
	l := layout{postgres: true, delay: delay, agents: tripAgents}
	single, err := sc.startEach(ctx, l, sc.everyone()...)
	if err != nil {
		return err
	}
	sc.heading(l.String())
	if err := sc.describeLink(ctx, single[0].postgres); err != nil {
		return err
	}
	var several []entrant
	if sc.nodes > 1 {
		l.nodes = sc.nodes
		several, err = sc.startEach(ctx, l, sc.gates()...)
		if err != nil {
			return err
		}
	}
	entrants := slices.Concat(single, several)
	if err := sc.warm(ctx, entrants...); err != nil {
		return err
	}
	var onOne, onSeveral trips
	err = sc.inTurns(entrants, func(e entrant) error {
		if len(e.nodes) > 1 {
			return sc.takeTrips(ctx, e, load.Crowd, name+"-nodes", &onSeveral)
		}
		return sc.takeTrips(ctx, e, load.Crowd, name, &onOne)
	})
	if err != nil {
		return err
	}
	sc.row(crowdRow, "%.0f", onOne.rates, goal)
	sc.processorRows(onOne)
	if sc.nodes > 1 {
		sc.row(fmt.Sprintf("the same on %d nodes", sc.nodes), "%.0f", onSeveral.rates)
		sc.processorRows(onSeveral)
		sc.row(fmt.Sprintf("%d nodes over one", sc.nodes), "%.2f", onSeveral.rates.over(onOne.rates), atLeast(0.9))
	}
	return nil
}

// describeLink prints what the relay really gives, if there is one.
func (sc *scene) describeLink(ctx context.Context, p *postgres) error {
	if len(p.relay) == 0 {
		return nil
	}
	direct, err := measureLink(ctx, p.server.URL())
	if err != nil {
		return err
	}
	relayed, err := measureLink(ctx, p.url)
	if err != nil {
		return err
	}
	sc.say("  Through the relay an empty query takes %.2f ms, and a large reply comes at %.0f MB/s. Without it: %.2f ms and %.0f MB/s.",
		relayed.roundTrip, relayed.megabytesSec, direct.roundTrip, direct.megabytesSec)
	return nil
}

// measureHistory compares today's gate with itself on an empty database, since the history is in today's format.
func measureHistory(ctx context.Context, sc *scene) error {
	return sc.onEachDatabase("A long history", func(l layout) error {
		l.agents = tripAgents
		empty, err := sc.start(ctx, today, l)
		if err != nil {
			return err
		}
		l.history = sc.history
		full, err := sc.start(ctx, today, l)
		if err != nil {
			return err
		}
		if err := sc.warm(ctx, empty, full); err != nil {
			return err
		}
		var withNone, withAll trips
		err = sc.inTurns([]entrant{empty, full}, func(e entrant) error {
			if e == empty {
				return sc.takeTrips(ctx, e, load.Crowd, "history-empty", &withNone)
			}
			return sc.takeTrips(ctx, e, load.Crowd, "history", &withAll)
		})
		if err != nil {
			return err
		}
		sc.row(fmt.Sprintf("round trips a second with %d ended requests stored", sc.history), "%.0f", withAll.rates)
		sc.row("that over the rate with none", "%.2f", withAll.rates.over(withNone.rates), atLeast(0.8))
		return nil
	})
}
