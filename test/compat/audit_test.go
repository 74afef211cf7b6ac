package compat

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestAReleasedAuditIsSealedAsItStands(t *testing.T) {
	for kind, empty := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(kind, func(t *testing.T) {
			location := empty(t)
			k, _ := unpack(t, check.Must(os.ReadFile(filepath.Join("testdata", "v0.1.0", kind+".zip"))), location)
			verify := func(heads ...audit.Head) (audit.Report, error) {
				return audit.Verify(store.AuditRecord(t.Context(), location), audit.Expected{Heads: heads, Now: k.Now})
			}
			// As that release's retention left it, and then long enough for several pages.
			const oldEntries = `WITH RECURSIVE ids (id) AS (SELECT 1001 UNION ALL SELECT id + 1 FROM ids WHERE id < 1600)
				INSERT INTO audit (id, at, event, request_id, agent, tool, decision, reason, person, actor, surface, chat, detail, request_seq)
				SELECT id, 5, 'here', '', '', '', '', '', 'Ana', '', 'cli', '', '', 0 FROM ids`
			storetest.Exec(t, location, `DELETE FROM audit WHERE id IN (2, 3, 4); `+oldEntries)
			for range 2 { // verifying upgrades nothing
				_, err := verify()
				check.ErrorIs(t, err, store.ErrNoChain)
			}

			s := openAt(t, location, k.Now)
			sealed := check.Must(verify())
			check.Equal(t, sealed.SealedUpTo, 1600)
			check.Equal(t, sealed.Entries+sealed.Removed, 1601)
			check.Equal(t, sealed.Requests > 10 && sealed.NewestRemoved.IsZero(), true)
			check.DeepEqual(t, use(t, s, k), nil)
			check.NoError(t, s.Prune(t.Context(), k.Now.AddDate(0, 0, -1)))
			check.Equal(t, check.Must(verify(sealed.Head)).Removed, sealed.Removed+600)

			// That release's gate, were it still running, could add nothing outside the chain.
			_, err := storetest.Connect(t, location).ExecContext(t.Context(), oldEntries)
			check.Equal(t, err != nil, true)

			storetest.Exec(t, location, `UPDATE requests SET decided_by = 'Cy' WHERE outcome = 'failed'`)
			_, err = verify()
			if _, changed := errors.AsType[*audit.Change](err); !changed {
				t.Errorf("an edit of a sealed request: got %v", err)
			}
		})
	}
}
