package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assent/assent/test/bench/load"
)

// waitersPerAgent is how many of the waiting callers share a token.
const waitersPerAgent = 200

// agentsFor spreads requests over agents, so that none nears its default limits.
func agentsFor(requests, perAgent int) int { return max(tripAgents, (requests+perAgent-1)/perAgent) }

// beginWaiting returns once every caller has asked, and has had time to settle into its wait.
func (sc *scene) beginWaiting(ctx context.Context, e entrant) (callers, error) {
	waiters, err := e.begin(ctx, load.Job{Work: load.Wait, Callers: sc.waiters})
	if err != nil {
		return callers{}, err
	}
	if err := sleep(ctx, sc.spell); err != nil {
		waiters.kill()
		return callers{}, err
	}
	return waiters, nil
}

// waitingRoom is a side and its waiting callers.
type waitingRoom struct {
	entrant
	layout           layout
	waiters          callers
	idleMiB, fullMiB float64
	busy             spent // in the window
}

// measureWaiting has every side wait through the same window, since that is long. It counts processor time, so
// the sides do not have to take turns.
func measureWaiting(ctx context.Context, sc *scene) error {
	rooms, err := sc.openRooms(ctx)
	if err != nil {
		return err
	}
	for _, room := range rooms {
		room.waiters, err = sc.beginWaiting(ctx, room.entrant)
		if err != nil {
			return err
		}
		defer room.waiters.kill()
	}
	var windows errgroup.Group
	for _, room := range rooms {
		windows.Go(func() error { return sc.watchRoom(ctx, room) })
	}
	if err := windows.Wait(); err != nil {
		return err
	}
	for _, room := range rooms {
		if _, err := room.waiters.end(); err != nil {
			return err
		}
	}
	for _, l := range sc.databases {
		sc.waitingRows(l, rooms)
	}
	return nil
}

// openRooms starts each gate on each database, and one floor.
func (sc *scene) openRooms(ctx context.Context) (rooms []*waitingRoom, err error) {
	for _, c := range sc.everyone() {
		for _, l := range sc.databases {
			room := &waitingRoom{layout: l}
			l.agents = agentsFor(sc.waiters, waitersPerAgent)
			room.entrant, err = sc.start(ctx, c, l)
			if err != nil {
				return nil, err
			}
			room.idleMiB, err = memoryMiB(resident, room.nodes...)
			if err != nil {
				return nil, err
			}
			rooms = append(rooms, room)
			if c == floor {
				break
			}
		}
	}
	return rooms, nil
}

func (sc *scene) watchRoom(ctx context.Context, room *waitingRoom) error {
	name := "waiting-sqlite"
	if room.layout.postgres {
		name = "waiting-postgres"
	}
	return sc.profile(room.side, name, func() (err error) {
		room.busy, err = room.spentOn(func() error { return sleep(ctx, sc.window) })
		if err != nil {
			return err
		}
		room.fullMiB, err = memoryMiB(resident, room.nodes...)
		return err
	})
}

func (sc *scene) waitingRows(l layout, rooms []*waitingRoom) {
	var nodes, database, memory figures
	for _, room := range rooms {
		if room.layout != l && room.column != floor {
			continue
		}
		nodes.add(room.column, percentOf(room.busy.nodes, sc.window))
		memory.add(room.column, (room.fullMiB-room.idleMiB)*1024/float64(sc.waiters))
		if room.postgres != nil {
			database.add(room.column, percentOf(room.busy.postgres, sc.window))
		}
	}
	sc.heading("Waiting, " + l.String())
	sc.row(fmt.Sprintf("share of a core with %d waiting, over %s", sc.waiters, sc.window), "%.2f%%", nodes, atMost(3))
	sc.row("  and PostgreSQL's", "%.2f%%", database)
	sc.row("memory for each", "%.1f KiB", memory)
}

func percentOf(busy, window time.Duration) float64 { return 100 * busy.Seconds() / window.Seconds() }
