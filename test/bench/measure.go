package main

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// The call that both servers are asked about.
const (
	sampleTool = "shell"
	sampleArgs = `{"command":"git push --force-with-lease origin release/2.4"}`
)

// trip makes one round trip, and says how long the agent waited.
type trip func(context.Context) (time.Duration, error)

// side is a running server, with its figure from each round.
type side struct {
	trip trip
	stop func() error
	pids []int
	// wait is a caller that nobody answers. It says when it is waiting, and returns when ctx ends.
	wait    func(ctx context.Context, waiting func()) error
	medians []float64 // in milliseconds
	rates   []float64 // a second
}

func (s *side) alone(ctx context.Context, spell time.Duration) error {
	waits, _, err := measure(ctx, s.trip, 1, spell)
	if err == nil {
		s.medians = append(s.medians, median(waits).Seconds()*1000)
	}
	return err
}

func (s *side) crowded(ctx context.Context, spell time.Duration) error {
	waits, elapsed, err := measure(ctx, s.trip, crowd, spell)
	s.rates = append(s.rates, float64(len(waits))/elapsed.Seconds())
	return err
}

// measure has each caller make trips, one after another and at least one, until the spell is over.
func measure(ctx context.Context, next trip, callers int, spell time.Duration) (waits []time.Duration, elapsed time.Duration, err error) {
	group, ctx := errgroup.WithContext(ctx)
	byCaller, start := make([][]time.Duration, callers), time.Now()
	for i := range callers {
		group.Go(func() error {
			for {
				waited, err := next(ctx)
				if byCaller[i] = append(byCaller[i], waited); err != nil || time.Since(start) >= spell {
					return err
				}
			}
		})
	}
	err = group.Wait()
	elapsed = time.Since(start)
	return slices.Concat(byCaller...), elapsed, err
}

func median[T float64 | time.Duration](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
