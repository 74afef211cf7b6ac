package gate_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

// A node that took another gate's entries for its own would skip those, and their waiters would not wake.
func TestANodeHearsNothingOfAGateInAnotherSchema(t *testing.T) {
	a, b := twoNodes(t, queued)
	stranger, _ := twoNodes(t, queued)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var own string
	var heard []string
	a.Store.Listen(ctx, func(news store.News) {
		if own == "" { // the first call says that it is listening
			stranger.Submit(stranger.Agent, shell("ls"))
			own = b.Submit(b.Agent, shell("ls")).ID
		}
		heard = append(heard, news.Requests...)
		if slices.Contains(heard, own) {
			stop()
		}
	})
	check.DeepEqual(t, heard, []string{own})
}

func addEntries(w *world, count int) {
	w.Must(w.Store.Write(w.TB.Context(), func(tx *store.Tx) error {
		for range count {
			if err := tx.Audit(api.AuditEntry{At: tx.Now}); err != nil {
				return err
			}
		}
		return nil
	}))
}

func TestANodeCatchesUpPastEntriesThatWerePrunedBeforeItSawThem(t *testing.T) {
	a, b := twoNodes(t, queued)
	addEntries(b, 1)
	b.Clock.Advance(time.Second)
	b.Must(b.Store.Prune(t.Context(), b.Clock.Now()))
	addEntries(b, store.MaxPageSize)

	reads := 0
	a.SetFault(func(statement string, done bool) error {
		if done && strings.Contains(statement, "FROM audit WHERE id > ") {
			reads++
		}
		if reads > 10 {
			return errors.New("it reads the same entries again and again")
		}
		return nil
	})
	check.NoError(t, a.Gate.Sweep(t.Context()))
}
