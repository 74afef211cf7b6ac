package gate

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/assent/assent/internal/store"
)

const (
	// A former leader's calls to the chat service have most likely landed after recheckSoon, and
	// have surely timed out after recheckLast.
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
	if err == nil && note != "" {
		err = json.Unmarshal([]byte(note), &owed)
	}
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

// distrust records that an edit which nobody waits for may yet overwrite these cards.
func distrust(tx *store.Tx, cardIDs []int64) error {
	owed, err := rechecks(tx.Reader)
	if err != nil || len(cardIDs) == 0 {
		return err
	}
	return saveRechecks(tx, append(owed, recheck{tx.Now.Add(recheckSoon), cardIDs}, recheck{tx.Now.Add(recheckLast), cardIDs}))
}

// recheckCards has the cards that are due edited again, and returns when to call it next, or zero.
func (g *Gate) recheckCards(ctx context.Context) time.Time {
	owed, err := rechecks(g.store.Read(ctx))
	if err == nil && len(owed) > 0 && !owed[0].At.After(g.clock.Now()) {
		err = g.store.Write(ctx, func(tx *store.Tx) (err error) {
			for owed, err = rechecks(tx.Reader); err == nil && len(owed) > 0 && !owed[0].At.After(tx.Now); owed = owed[1:] {
				err = editAgain(tx, owed[0].Cards)
			}
			if err != nil {
				return err
			}
			return saveRechecks(tx, owed)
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

func editAgain(tx *store.Tx, cardIDs []int64) error {
	for _, id := range cardIDs {
		card, err := tx.Card(id)
		if err == nil {
			card.Wanted++
			err = tx.SaveCard(card)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}
