package store_test

import (
	"testing"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestAWriteWhoseCommitIsCutFailsAndTheNextWorks(t *testing.T) {
	for name, c := range map[string]struct {
		where storetest.Cut
		kept  string
	}{
		"before": {storetest.BeforeCommit, ""},
		"after":  {storetest.AfterCommit, "marked"},
	} {
		t.Run(name, func(t *testing.T) {
			proxy := storetest.NewProxy(t, storetest.Postgres(t))
			s := storetest.Open(t, proxy.URL(), store.Options{})
			cut := proxy.CutCommit(c.where, "marked")
			if err := s.SetNote(t.Context(), "other", "plain"); err != nil {
				t.Fatalf("a transaction without the marker: %v", err)
			}
			if err := s.SetNote(t.Context(), "cut", "marked"); err == nil {
				t.Fatal("a write whose commit was cut reported success")
			}
			<-cut
			if err := s.SetNote(t.Context(), "next", "marked"); err != nil {
				t.Fatalf("the next write: %v", err)
			}
			got, err := s.Read(t.Context()).Note("cut")
			check.NoError(t, err)
			if got != c.kept {
				t.Errorf("the database holds %q, want %q", got, c.kept)
			}
		})
	}
}
