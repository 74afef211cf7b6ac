package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/internal/store"
)

// An edit that nobody waits for any more can still land, and overwrite a newer one. So its card is
// edited again, twice. That is a recheck: it nearly always changes nothing, and goes after all else.
const (
	// Such an edit has most likely landed after recheckSoon, and has surely timed out after recheckLast.
	recheckSoon = 5 * time.Second
	recheckLast = time.Minute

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
	note, err := read.Note(recheckNote)
	if err != nil {
		return nil, fmt.Errorf("read the cards to recheck: %w", err)
	}
	if note == "" {
		return nil, nil
	}
	err = json.Unmarshal([]byte(note), &owed)
	return owed, err
}

func saveRechecks(tx *store.Tx, owed []recheck) error {
	slices.SortFunc(owed, func(a, b recheck) int { return a.At.Compare(b.At) })
	note, err := json.Marshal(owed)
	if err != nil {
		return err
	}
	return tx.SetNote(recheckNote, string(note))
}

// RecheckCard has a card edited again later, because an earlier edit got no answer and may yet land.
func (g *Gate) RecheckCard(ctx context.Context, cardID int64) error {
	err := g.store.Write(ctx, func(tx *store.Tx) error { return distrust(tx, []int64{cardID}) })
	if err != nil {
		return err
	}
	g.node.renewed.fire() // The leader looks for due rechecks each time that this fires.
	return nil
}

// distrust schedules the two rechecks of each card. They replace any that it was still owed, so
// that restarts cannot pile them up.
func distrust(tx *store.Tx, cardIDs []int64) error {
	if len(cardIDs) == 0 {
		return nil
	}
	earlier, err := rechecks(tx.Reader)
	if err != nil {
		return err
	}
	owed := []recheck{{tx.Now.Add(recheckSoon), cardIDs}, {tx.Now.Add(recheckLast), cardIDs}}
	for _, batch := range earlier {
		batch.Cards = slices.DeleteFunc(batch.Cards, func(id int64) bool { return slices.Contains(cardIDs, id) })
		if len(batch.Cards) > 0 {
			owed = append(owed, batch)
		}
	}
	return saveRechecks(tx, owed)
}

// recheckCards has the cards that are due edited again, and returns when to call it next, or zero.
func (g *Gate) recheckCards(ctx context.Context) time.Time {
	owed, err := rechecks(g.store.Read(ctx))
	if err == nil && firstIsDue(owed, g.clock.Now()) {
		err = g.store.Write(ctx, func(tx *store.Tx) (err error) {
			owed, err = startDueRechecks(tx)
			return err
		})
	}
	switch {
	case err != nil: // the sweep reports a store that fails
		return g.clock.Now().Add(RenewInterval)
	case len(owed) == 0:
		return time.Time{}
	}
	return owed[0].At
}

func firstIsDue(owed []recheck, now time.Time) bool {
	return len(owed) > 0 && !owed[0].At.After(now)
}

// startDueRechecks returns the rechecks that are left for later.
func startDueRechecks(tx *store.Tx) ([]recheck, error) {
	owed, err := rechecks(tx.Reader)
	if err != nil {
		return nil, err
	}
	for firstIsDue(owed, tx.Now) {
		if err := editAgain(tx, owed[0].Cards); err != nil {
			return nil, err
		}
		owed = owed[1:]
	}
	return owed, saveRechecks(tx, owed)
}

func editAgain(tx *store.Tx, cardIDs []int64) error {
	for _, id := range cardIDs {
		if err := tx.RecheckCard(id); err != nil {
			return fmt.Errorf("recheck card %d: %w", id, err)
		}
	}
	return nil
}
