package clock

import (
	"context"
	"log/slog"
	"time"
)

// SleepUntil waits for a time, and reports false if ctx ended first.
func SleepUntil(ctx context.Context, c Clock, t time.Time) bool {
	select {
	case <-c.At(t):
		return true
	case <-ctx.Done():
		return false
	}
}

// Repeat runs a job at an interval until ctx ends. It logs the first of each run of failures.
func Repeat(ctx context.Context, c Clock, interval time.Duration, log *slog.Logger, failure string, job func(context.Context) error) {
	failing := false
	for {
		next := c.Now().Add(interval)
		err := job(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.ErrorContext(ctx, failure+"; trying again", "error", err)
		}
		failing = err != nil
		if !SleepUntil(ctx, c, next) {
			return
		}
	}
}
