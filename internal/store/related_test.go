package store_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

// The first release tied a resume to no request.
func TestAStopIsRelatedOnlyToTheResumeThatEndedIt(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		r := &approval.Request{
			Call:  approval.Call{ID: "r", Agent: "bot", Session: "main", Args: []byte("{}")},
			State: approval.State{Status: api.StatusDenied},
		}
		check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error {
			return tx.AddRequest(r, r.Entry(approval.EventSessionStopped, approval.Actor{}, tx.Now))
		}))
		for _, e := range []api.AuditEntry{
			{Agent: "other", Detail: "main"}, {Agent: "bot", Detail: "side"},
			{Agent: "bot", Detail: "main", Person: "Ana"}, {Agent: "bot", Detail: "main", Person: "Ben"},
		} {
			e.Event = approval.EventSessionResumed
			check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error { return tx.Audit(e) }))
		}
		found, _, err := s.Read(t.Context()).Entries(store.AuditFilter{RequestID: r.ID, Related: true})
		check.NoError(t, err)
		if len(found) != 2 || found[0].Person != "Ana" {
			t.Errorf("want Ana's resume and the stop, got %+v", found)
		}
	})
}
