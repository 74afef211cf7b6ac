package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// pollPeriod is how often a waiting client calls again. Idle cost is taken over one whole period,
// so that it includes every caller doing so.
const pollPeriod = 30 * time.Second

// waitingCost is of all of a side's processes together, except that idleMiB is of each.
type waitingCost struct{ idleMiB, callerKiB, corePercent float64 }

func waitingRows(ctx context.Context, s settings, l layout) (string, error) {
	gate, err := costOfWaiting(ctx, s, l.start)
	if err != nil {
		return "", err
	}
	floor, err := costOfWaiting(ctx, s, startFloor)
	one := func(figure float64) []float64 { return []float64{figure} }
	return row("memory, idle", "%.1f MiB", one(gate.idleMiB), one(floor.idleMiB), "at most 40 MiB") +
		row(fmt.Sprintf("memory for each of %d callers", s.callers), "%.1f KiB", one(gate.callerKiB), one(floor.callerKiB), "at most 50 KiB") +
		row("of a core, while they wait", "%.1f%%", one(gate.corePercent), one(floor.corePercent), "at most 5%"), err
}

func costOfWaiting(ctx context.Context, s settings, start start) (cost waitingCost, err error) {
	server, err := start(ctx, s)
	if err != nil {
		return cost, err
	}
	defer func() { err = errors.Join(err, server.stop()) }()
	if _, err := server.trip(ctx); err != nil {
		return cost, err
	}
	idle, err := usageOf(server.pids)
	if err != nil {
		return cost, err
	}

	ctx, leave := context.WithCancel(ctx)
	callers, ctx := errgroup.WithContext(ctx)
	defer func() {
		leave()
		if failure := callers.Wait(); !errors.Is(failure, context.Canceled) {
			err = errors.Join(err, failure)
		}
	}()
	arriving := make(chan struct{}, crowd)
	for range s.callers {
		arriving <- struct{}{}
		callers.Go(func() error { return server.wait(ctx, func() { <-arriving }) })
	}
	var readings [2]usage
	for i, pause := range []time.Duration{s.spell, pollPeriod} {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return cost, ctx.Err()
		}
		if readings[i], err = usageOf(server.pids); err != nil {
			return cost, err
		}
	}
	return waitingCost{
		idleMiB:     idle.residentKiB / 1024 / float64(len(server.pids)),
		callerKiB:   (max(readings[0].residentKiB, readings[1].residentKiB) - idle.residentKiB) / float64(s.callers),
		corePercent: 100 * (readings[1].busySeconds - readings[0].busySeconds) / pollPeriod.Seconds(),
	}, nil
}

type usage struct{ residentKiB, busySeconds float64 }

// usageOf reads Linux's /proc, where processor time is in hundredths of a second.
func usageOf(pids []int) (total usage, err error) {
	for _, pid := range pids {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil {
			return total, fmt.Errorf("this measure needs Linux: %w", err)
		}
		afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		var user, system, pages float64
		if _, err := fmt.Sscan(afterName[11]+" "+afterName[12]+" "+afterName[21], &user, &system, &pages); err != nil {
			return total, err
		}
		total.busySeconds += (user + system) / 100
		total.residentKiB += pages * float64(os.Getpagesize()) / 1024
	}
	return total, nil
}
