package store

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/test/check"
)

// Writes share a transaction. One that still found a pruned request would give it an entry, which
// a verifier takes for a request that was deleted behind the gate's back.
func TestAPrunedRequestIsGoneForTheRestOfItsTransaction(t *testing.T) {
	s := check.Must(Open(t.Context(), filepath.Join(t.TempDir(), "assent.db"), Options{}))
	t.Cleanup(func() { check.NoError(t, s.Close()) })
	var afterwards error
	check.NoError(t, s.Write(t.Context(), func(tx *Tx) error {
		r := &approval.Request{Call: approval.Call{ID: "old"}, State: approval.State{Status: api.StatusDenied}}
		if err := tx.AddRequest(r, r.StateEntry(approval.Actor{}, tx.Now.Add(-time.Hour))); err != nil {
			return err
		}
		if err := tx.pruneRequests(0, r.Seq, tx.Now); err != nil {
			return err
		}
		_, afterwards = tx.Request(r.ID)
		return nil
	}))
	check.Equal(t, errors.Is(afterwards, ErrNotFound), true)
}
