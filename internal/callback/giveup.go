package callback

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

const (
	// LimitDays is how long a callback is owed before it is given up.
	LimitDays = 3

	giveUpInterval = time.Hour
	// giveUpBatch keeps each transaction short, since every other writer waits for it.
	giveUpBatch = 64
)

// keepGivingUp waits before its first look, so that what has aged while no gate ran is tried first.
// It runs on a node with no receivers too, for the callbacks of a section that was removed.
func (s *Sender) keepGivingUp(ctx context.Context) {
	clk := s.store.Clock()
	for clock.SleepUntil(ctx, clk, clk.Now().Add(giveUpInterval)) {
		count, err := s.giveUpOld(ctx)
		if count > 0 {
			s.log.WarnContext(ctx, "gave up callbacks that were never delivered; the audit names each", "count", count)
		}
		if err != nil && ctx.Err() == nil {
			s.log.ErrorContext(ctx, "cannot give up old callbacks", "error", err)
		}
	}
}

// giveUpOld ends the callbacks that are past the limit, and counts them.
func (s *Sender) giveUpOld(ctx context.Context) (count int, err error) {
	limit := s.store.Clock().Now().Add(-LimitDays * 24 * time.Hour)
	for {
		oldest, err := s.store.Read(ctx).OldestCallbacks(giveUpBatch)
		if err != nil {
			return count, err
		}
		old := slices.DeleteFunc(oldest, func(c approval.Callback) bool { return c.CreatedAt.After(limit) })
		if len(old) == 0 {
			return count, nil
		}
		if err := s.store.Write(ctx, func(tx *store.Tx) error { return giveUp(tx, old) }); err != nil {
			return count, err
		}
		count += len(old)
	}
}

func giveUp(tx *store.Tx, old []approval.Callback) error {
	for _, seen := range old {
		c, owed, err := stillOwed(tx, seen)
		if err != nil {
			return err
		}
		if !owed {
			continue
		}
		if err := remove(tx, c, approval.EventCallbackGivenUp, whyGivenUp(c, tx.Directory())); err != nil {
			return err
		}
	}
	return nil
}

func whyGivenUp(c approval.Callback, dir *approval.Directory) string {
	why := fmt.Sprintf("not delivered in %d days", LimitDays)
	if !dir.HasReceiver(c.Receiver) {
		return why + "; the callback is no longer configured"
	}
	if c.Failures > 0 {
		return why + "; at the last try, " + failure(c.Failure).explain().what
	}
	return why
}
