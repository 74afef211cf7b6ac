package store_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/util/health"
	"github.com/assent/assent/test/check"
)

func expectCause(t *testing.T, s *store.Store, want health.Cause) {
	t.Helper()
	err := s.Check(t.Context())
	got := s.Health().State(health.Database).Cause
	if got != want || (err == nil) != (want == "") {
		t.Fatalf("the check gave %v, with the cause %q; want %q", err, got, want)
	}
}

// A full disk under PostgreSQL still takes a lease's renewal, which fits where the table has room.
func TestSmallWritesThatStillFitDoNotHideAFullDisk(t *testing.T) {
	location := storetest.Postgres(t)
	s := storetest.Open(t, location, store.Options{})
	storetest.Exec(t, location, `
		CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
		CREATE TRIGGER no_room BEFORE INSERT ON notes FOR EACH ROW WHEN (length(NEW.value) > 100) EXECUTE FUNCTION no_room()`)
	expectCause(t, s, "")
	doctor := storetest.Open(t, location, store.Options{})
	if problem, _ := store.ProblemOf(doctor.CheckRoom(t.Context())); problem.Cause != health.DiskFull {
		t.Errorf("a check for room found %+v", problem)
	}

	if err := s.SetNote(t.Context(), "large", strings.Repeat("x", 101)); err == nil {
		t.Fatal("the large write did not fail")
	}
	check.NoError(t, s.SetNote(t.Context(), "small", "x"))
	expectCause(t, s, health.DiskFull)

	storetest.Exec(t, location, `DROP TRIGGER no_room ON notes`)
	expectCause(t, s, "")
}

func TestADatabaseThatCanOnlyBeReadFailsItsCheck(t *testing.T) {
	location := storetest.Postgres(t)
	storetest.Open(t, location, store.Options{})
	replica := storetest.Open(t, location+"&default_transaction_read_only=on", store.Options{})
	expectCause(t, replica, health.ReadOnly)
}
