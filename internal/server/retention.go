package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

const pruneEvery = time.Hour

// keepPruning deletes what is older than the retention, until ctx ends. With none, it deletes nothing.
func keepPruning(ctx context.Context, s *store.Store, retention time.Duration, log *slog.Logger) error {
	if retention > 0 {
		clock.Repeat(ctx, s.Clock(), pruneEvery, log, "cannot delete old requests", func(ctx context.Context) error {
			return s.Prune(ctx, s.Clock().Now().Add(-retention))
		})
	}
	return nil
}
