package server

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// garbageAllowed is how much garbage may gather between collections, as far as the bounds in
// collectorPercent allow.
const garbageAllowed = 24 << 20

// tuneCollector suits the collector to a gate until ctx ends, unless GOGC is set. By default it
// lets garbage grow as large as what is live. That doubles the memory of thousands of waiting
// callers, and yet has it run all the time on the tiny heap of a busy gate with few.
func tuneCollector(ctx context.Context) error {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	defer debug.SetGCPercent(100)
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for current := 0; ; {
		metrics.Read(samples)
		if percent := collectorPercent(samples[0].Value.Uint64() + samples[1].Value.Uint64()); percent != current {
			current = percent
			debug.SetGCPercent(percent)
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			return nil
		}
	}
}

func collectorPercent(live uint64) int { return int(min(max(100*garbageAllowed/(live+1), 15), 600)) }
