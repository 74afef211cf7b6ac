package server

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// garbageAllowed is how much garbage may gather between collections, as far as the bounds in
// collectorPercent allow.
const garbageAllowed = 40 << 20

// tuneCollector suits the collector to a gate until ctx ends, unless GOGC is set. By default it
// lets garbage grow as large as what is live. That doubles the memory of thousands of waiting
// callers, and yet has it run all the time on the tiny heap of a busy gate with few.
//
// It looks after every collection, since a few large calls can multiply what is live in an instant.
func tuneCollector(ctx context.Context) error {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	defer debug.SetGCPercent(100)
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for current := 0; ; {
		collected := nextCollection()
		metrics.Read(samples)
		if percent := collectorPercent(samples[0].Value.Uint64() + samples[1].Value.Uint64()); percent != current {
			current = percent
			debug.SetGCPercent(percent)
		}
		select {
		case <-collected:
		case <-ctx.Done():
			return nil
		}
	}
}

// nextCollection returns a channel that is closed once the collector has found a new piece of garbage.
func nextCollection() <-chan struct{} {
	collected := make(chan struct{})
	garbage := new(*int) // the runtime may put an object with no pointer in one block with live ones
	runtime.AddCleanup(garbage, func(done chan struct{}) { close(done) }, collected)
	return collected
}

func collectorPercent(live uint64) int { return int(min(max(100*garbageAllowed/(live+1), 15), 1000)) }
