package audit_test

import (
	"errors"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

// addEntries adds some that concern no request.
func (s scene) addEntries(count int) error {
	return s.Store.Write(s.t.Context(), func(tx *store.Tx) (err error) {
		for range count {
			err = errors.Join(err, tx.Audit(api.AuditEntry{At: tx.Now, Event: approval.EventHere}))
		}
		return err
	})
}

func TestEachDaysHeadHoldsThroughRetentionWhichKeepsLittle(t *testing.T) {
	eachScene(t, func(t *testing.T, s scene) {
		const retention = 3 * day
		random := rand.New(rand.NewPCG(3, 4))
		kept := s.Decide(s.Ana, s.ask("always"), api.ApproveAlways).ID
		s.sql(`UPDATE grants SET expires_at = expires_at * 2`) // which keeps its request, in the midst of what goes
		var heads []audit.Head
		for range 12 {
			s.ask("rm old")
			s.Must(s.addEntries(random.IntN(150)))
			s.ask("rm older")
			heads = append(heads, s.head())
			s.Advance(day)
			s.prune(retention)
			recent := heads[max(len(heads)-3, 0):]
			check.DeepEqual(t, s.expectIntact(recent...).Checked, recent)
		}
		report := s.expectIntact(heads...)
		check.Equal(t, len(report.Unchecked) > 0 && report.Removed > 500, true)
		check.Equal(t, report.Entries+report.Removed, report.Head.ID)
		// There are two gaps: before the kept request, and after it.
		check.Equal(t, s.count(`audit_removed`) <= int64(2*2*bits.Len(uint(report.Head.ID))), true)

		_, err := s.verify(report.Unchecked[0])
		check.ErrorIs(t, err, audit.ErrHeadRemoved)

		// A head from before the last gaps were made still covers what lies before them.
		all := s.lines()
		all[slices.IndexFunc(all, func(l audit.Line) bool { return l.Entry != nil && string(l.Entry.RequestID) == kept })].Entry.Person = "Ben"
		_, err = audit.Verify(all.rehashed().source, s.expected(heads[len(heads)-2]))
		expectChange(t, err, "the chain was rewritten")
	})
}

func TestARemovalCannotPoseAsRetention(t *testing.T) {
	eachScene(t, func(t *testing.T, s scene) {
		s.Advance(2 * day)
		s.Enrol("Cy", 0)
		s.Must(s.addEntries(3))
		s.prune(day)
		head, all := s.head(), s.lines()
		i := slices.IndexFunc(all, func(l audit.Line) bool { return l.Entry != nil && l.Entry.Event == approval.EventHere })
		gone := all[i].Entry.Span()
		s.sql(`DELETE FROM audit WHERE id = $1`, gone.First)
		s.sql(`INSERT INTO audit_removed VALUES ($1, $1, $2, $3)`, gone.First, gone.Latest, []byte(gone.Hash))
		s.expectChange("no `pruned` entry accounts for them", head)

		// Nor does it help to add such an entry, whatever its date, or to lie about the age of what went.
		all[i] = audit.Line{Removed: &gone}
		pruned := &audit.Entry{ID: head.ID + 1, At: s.Clock.Now().Add(9 * day).UnixMicro(), Event: approval.EventPruned}
		all = slices.Insert(all, len(all)-1, audit.Line{Entry: pruned})
		for says, age := range map[string]time.Duration{"sooner than the retention allows": 0, "the chain was rewritten": 2 * day} {
			gone.Latest = s.Clock.Now().Add(-age).UnixMicro()
			var removed []audit.Span
			for _, line := range all {
				if line.Removed != nil {
					removed = append(removed, *line.Removed)
				}
			}
			pruned.Gaps = audit.GapsDigest(removed)
			_, err := audit.Verify(all.rehashed().source, s.expected(head))
			expectChange(t, err, says)
		}

		// And the gate's own retention does not adopt the gap.
		s.Advance(2 * day)
		check.ErrorIs(t, s.Store.Prune(t.Context(), s.Clock.Now().Add(-day)), store.ErrUnaccounted)
	})
}

func TestAnEditStillShowsWhenRetentionHasRemovedItsEntry(t *testing.T) {
	eachScene(t, func(_ *testing.T, s scene) {
		s.Must(s.addEntries(3))
		s.sql(`UPDATE audit SET at = 1 WHERE id = 2`) // so that retention does the deleting
		s.prune(day)
		s.expectChange("so was the note of the entries removed before it")
	})
}

func TestVerifyingBesideAGateThatWritesAndPrunes(t *testing.T) {
	eachScene(t, func(t *testing.T, s scene) {
		s.Must(s.addEntries(1200)) // several pages
		s.ask("rm last")
		s.Advance(2 * day)
		head, record := s.head(), s.Store.AuditRecord(t.Context())
		meanwhile := sync.OnceFunc(func() {
			s.prune(day)
			s.live()
		})
		report, err := audit.Verify(func(use func(audit.Line) error) error {
			return record(func(line audit.Line) error {
				meanwhile()
				return use(line)
			})
		}, s.expected(head))
		check.NoError(t, err)
		check.Equal(t, report.Entries, head.ID)
		check.Equal(t, s.expectIntact().Removed >= 1200, true)
	})
}
