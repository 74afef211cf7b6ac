package delivery

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

// A chat service cannot be fenced: an edit that nobody waits for any more, or one of a former
// leader, can still land and overwrite a newer one. So its card is
// edited again, twice. That is a recheck: it nearly always changes nothing, and goes after all else.
const (
	// Such an edit has most likely landed after recheckSoon, and has surely timed out after recheckLast.
	recheckSoon = 5 * time.Second
	recheckLast = time.Minute

	// rechecksAtOnce keeps a transaction short, since every other writer waits for it.
	rechecksAtOnce = 64

	storeRetry  = 2 * time.Second
	recheckNote = "cards_to_recheck"
)

// recheck is some cards that are owed another edit. It is stored, since the leader that owes it
// may not live that long either.
type recheck struct {
	At    time.Time
	Cards []int64
}

// rechecks come earliest first.
func rechecks(read store.Reader) (owed []recheck, err error) {
	err = read.ReadJSONNote(recheckNote, &owed)
	return owed, err
}

// scheduleRechecks schedules the two rechecks of each card. They replace any that it was still owed, so
// that restarts cannot pile them up.
func scheduleRechecks(tx *store.Tx, cardIDs []int64) error {
	if len(cardIDs) == 0 {
		return nil
	}
	earlier, err := rechecks(tx.Reader)
	if err != nil {
		return err
	}
	owed := []recheck{{tx.Now.Add(recheckSoon), cardIDs}, {tx.Now.Add(recheckLast), cardIDs}}
	replaced := map[int64]bool{}
	for _, id := range cardIDs {
		replaced[id] = true
	}
	for _, batch := range earlier {
		batch.Cards = slices.DeleteFunc(batch.Cards, func(id int64) bool { return replaced[id] })
		if len(batch.Cards) > 0 {
			owed = append(owed, batch)
		}
	}
	slices.SortFunc(owed, func(a, b recheck) int { return a.At.Compare(b.At) })
	tx.WakeChatWork()
	return tx.SetJSONNote(recheckNote, owed)
}

// takeOver schedules rechecks of the cards that a former leader may have been editing. It tries
// until that is stored, or ctx ends.
func (r *Reconciler) takeOver(ctx context.Context) {
	r.untilStored(ctx, func() error {
		stale, err := r.store.Read(ctx).CardsToEdit()
		if err != nil {
			return err
		}
		var underWay []int64
		for _, card := range stale {
			if card.Chat.Service == r.naming.Service {
				underWay = append(underWay, card.ID)
			}
		}
		return r.store.WriteUnder(ctx, r.lead, func(tx *store.Tx) error { return scheduleRechecks(tx, underWay) })
	})
}

// HandOver has the cards edited again that this node may have touched after it lost the lead. Call
// it after Run, with a context that outlasts the lead.
func (r *Reconciler) HandOver(ctx context.Context) {
	var touched []int64
	for cardID := range r.sending.Range {
		touched = append(touched, cardID.(int64))
	}
	r.sending.Clear()
	r.untilStored(ctx, func() error {
		return r.store.Write(ctx, func(tx *store.Tx) error {
			if err := editAgain(tx, touched); err != nil {
				return err
			}
			return scheduleRechecks(tx, touched)
		})
	})
}

// untilStored repeats a write. It leaves it to the gate's sweep to report a store that fails.
func (r *Reconciler) untilStored(ctx context.Context, write func() error) {
	for ctx.Err() == nil {
		again := r.clock.Now().Add(storeRetry)
		if err := write(); err == nil {
			return
		}
		clock.SleepUntil(ctx, r.clock, again)
	}
}

// recheckWhenDue puts cards out of date as their rechecks fall due, until ctx ends.
func (r *Reconciler) recheckWhenDue(ctx context.Context) {
	for ctx.Err() == nil {
		changed := r.store.ChatWork.Next()
		next := r.clock.Now().Add(storeRetry)
		owed, err := rechecks(r.store.Read(ctx))
		if firstIsDue(owed, r.clock.Now()) {
			err = r.store.WriteUnder(ctx, r.lead, func(tx *store.Tx) (err error) {
				owed, err = startDueRechecks(tx)
				return err
			})
		}
		var due <-chan time.Time
		if err != nil {
			due = r.clock.At(next)
		} else if len(owed) > 0 {
			due = r.clock.At(owed[0].At)
		}
		select {
		case <-changed:
		case <-due:
		case <-ctx.Done():
		}
	}
}

func firstIsDue(owed []recheck, now time.Time) bool {
	return len(owed) > 0 && !owed[0].At.After(now)
}

// startDueRechecks starts up to rechecksAtOnce, and returns the rechecks that are left for later.
func startDueRechecks(tx *store.Tx) ([]recheck, error) {
	owed, err := rechecks(tx.Reader)
	if err != nil {
		return nil, err
	}
	for room := rechecksAtOnce; room > 0 && firstIsDue(owed, tx.Now); {
		count := min(room, len(owed[0].Cards))
		if err := editAgain(tx, owed[0].Cards[:count]); err != nil {
			return nil, err
		}
		room -= count
		owed[0].Cards = owed[0].Cards[count:]
		if len(owed[0].Cards) == 0 {
			owed = owed[1:]
		}
	}
	return owed, tx.SetJSONNote(recheckNote, owed)
}

func editAgain(tx *store.Tx, cardIDs []int64) error {
	for _, id := range cardIDs {
		if err := tx.RecheckCard(id); err != nil {
			return fmt.Errorf("recheck card %d: %w", id, err)
		}
	}
	return nil
}
