package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/assent/assent/internal/store"
)

const pruneEvery = time.Hour

// keepPruning deletes what is older than the retention, until ctx ends. With none, it deletes nothing.
func keepPruning(ctx context.Context, s *store.Store, retention time.Duration, log *slog.Logger) error {
	for clock := s.Clock(); retention > 0 && ctx.Err() == nil; {
		now := clock.Now()
		if err := s.Prune(ctx, now.Add(-retention)); err != nil && ctx.Err() == nil {
			log.ErrorContext(ctx, "cannot delete old requests; trying again in an hour", "error", err)
		}
		select {
		case <-clock.At(now.Add(pruneEvery)):
		case <-ctx.Done():
		}
	}
	return nil
}
