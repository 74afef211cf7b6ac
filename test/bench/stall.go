package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/test/bench/load"
)

// stalls is the figures of an inbox that opens on a backlog. The calls' times are in milliseconds.
type stalls struct {
	unseen, readySeconds                   figures
	ordinary, longestBefore, longestOnOpen figures
}

// measureStall sends the requests to a chat, which shows about one a second, so that nearly all are unseen.
// With inbox.queue they would count as seen from the start.
func measureStall(ctx context.Context, sc *scene) error {
	return sc.onEachDatabase("An inbox opens", func(l layout) error {
		l.agents, l.chat = agentsFor(sc.waiters, waitersPerAgent), true
		var s stalls
		if err := sc.oneAtATime(ctx, l, sc.gates(), func(e entrant) error { return sc.takeStall(ctx, e, &s) }); err != nil {
			return err
		}
		sc.row(fmt.Sprintf("of %d waiting, those that no card had shown", sc.waiters), "%.0f", s.unseen)
		sc.row("the inbox is ready after", "%.2f s", s.readySeconds)
		sc.row(fmt.Sprintf("an ordinary commit, %d at a time, median", load.Crowd), "%.1f ms", s.ordinary)
		sc.row("the longest before the inbox opens", "%.1f ms", s.longestBefore)
		sc.row("the longest as it opens", "%.1f ms", s.longestOnOpen)
		sc.row("that stall over an ordinary commit", "%.1f", s.longestOnOpen.over(s.ordinary), atMost(5))
		return nil
	})
}

func (sc *scene) takeStall(ctx context.Context, e entrant, s *stalls) error {
	person, err := e.visit(ctx)
	if err != nil {
		return err
	}
	waiters, err := sc.beginWaiting(ctx, e)
	if err != nil {
		return err
	}
	defer waiters.kill()
	writers, err := e.begin(ctx, load.Job{Work: load.Allowed, Callers: load.Crowd})
	if err != nil {
		return err
	}
	defer writers.kill()
	warm := time.Now().Add(sc.spell / 2)
	if err := sleep(ctx, time.Until(warm)+2*sc.spell); err != nil {
		return err
	}
	s.unseen.add(e.column, float64(sc.waiters-e.chat.cardsShown()))

	opened := time.Now()
	err = sc.profile(e.side, "stall", func() error {
		if err := person.open(ctx, livePage); err != nil {
			return err
		}
		s.readySeconds.add(e.column, time.Since(opened).Seconds())
		return sleep(ctx, 2*sc.spell) // for any work that the gate has put off
	})
	if err != nil {
		return err
	}
	written, err := writers.end()
	if err != nil {
		return err
	}
	if _, lost := waiters.end(); lost != nil { // a long stall can cause this, so its figure is still wanted
		sc.say("  The waiting callers of the %s column left early: %v", e.column, lost)
	}
	before, after := splitAt(written.Steps[load.Commit], warm, opened)
	if len(before) == 0 || len(after) == 0 {
		sc.say("  No commit of the %s column ended in %s, so it has no stall; give a longer -time.", e.column, 2*sc.spell)
		return nil
	}
	s.ordinary.add(e.column, milliseconds(median(before)))
	s.longestBefore.add(e.column, milliseconds(slices.Max(before)))
	s.longestOnOpen.add(e.column, milliseconds(slices.Max(after)))
	return nil
}

// splitAt returns the times of the calls that ended between warm and opened, and of those that ended later.
func splitAt(calls []load.Timing, warm, opened time.Time) (before, after []time.Duration) {
	for _, call := range calls {
		switch ended := call.Start.Add(call.Took); {
		case ended.After(opened):
			after = append(after, call.Took)
		case ended.After(warm):
			before = append(before, call.Took)
		}
	}
	return before, after
}
