package store_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// impatient gives up a silent connection soon, so that tests are quick.
var impatient = store.Options{SilenceLimit: 500 * time.Millisecond}

// bounded ends a test's waits if the store does not.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func TestReadsAndWritesGoOnAfterEveryOpenConnectionGoesSilent(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	s := storetest.Open(t, proxy.URL(), impatient)
	ctx := bounded(t)
	check.NoError(t, s.SetNote(ctx, "state", "before"))
	var readers sync.WaitGroup
	for range 32 { // to fill the pool
		readers.Go(func() { _, _ = s.Directory(ctx) })
	}
	readers.Wait()

	proxy.Silence()
	check.NoError(t, s.SetNote(ctx, "state", "after"))
	for range 8 {
		got, err := s.Read(ctx).Note("state")
		check.NoError(t, err)
		if got != "after" {
			t.Fatalf("read %q", got)
		}
	}
}

func TestAReadOnASilentConnectionEndsAndTheNextWorks(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	s := storetest.Open(t, proxy.URL(), impatient)
	ctx := bounded(t)
	proxy.Silence()
	_, _ = s.Directory(ctx) // it fails, unless the driver tried the connection first
	_, err := s.Directory(ctx)
	check.NoError(t, err)
}

func TestATransactionThatGoesSilentFailsAndGivesUpTheLock(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	s := storetest.Open(t, proxy.URL(), impatient)
	ctx := bounded(t)
	err := s.Write(ctx, func(tx *store.Tx) error {
		proxy.Silence()
		return tx.SetNote("state", "lost")
	})
	if err == nil {
		t.Fatal("a write that never arrived reported success")
	}
	check.NoError(t, s.SetNote(ctx, "state", "next"))
}

// The server does not count such a transaction as idle, so it would keep the lock for good.
func TestAWriterThatGoesSilentInTheMiddleOfAFlightLosesTheLock(t *testing.T) {
	t.Parallel()
	location := storetest.Postgres(t)
	proxy := storetest.NewProxy(t, location)
	cutOff, other := storetest.Open(t, proxy.URL(), impatient), storetest.Open(t, location, impatient)
	silent := proxy.CutCommit(storetest.SilentAtCommit, "marked")
	if err := cutOff.SetNote(t.Context(), "lost", "marked"); err == nil {
		t.Fatal("a write that was never committed reported success")
	}
	<-silent
	check.NoError(t, other.SetNote(t.Context(), "state", "next"))
	check.Equal(t, note(t, other, "lost"), "")
}

func TestListeningGoesOnAfterItsConnectionGoesSilent(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	s := storetest.Open(t, proxy.URL(), impatient)
	ctx, stop := context.WithCancel(bounded(t))
	heard := 0
	s.Listen(ctx, func(store.News) { // it is called for each new connection, which may have missed something
		heard++
		if heard == 1 {
			proxy.Silence()
		} else {
			stop()
		}
	})
	if heard < 2 {
		t.Error("it never listened again")
	}
}

func TestAStatementThatTheServerIsWorkingOnOutlastsTheSilenceLimit(t *testing.T) {
	t.Parallel()
	location := storetest.Postgres(t)
	s := storetest.Open(t, location, impatient)
	storetest.Exec(t, location, `
		CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(1.6); RETURN NEW; END $$;
		CREATE TRIGGER slow BEFORE INSERT ON notes FOR EACH ROW EXECUTE FUNCTION slow()`)
	check.NoError(t, s.SetNote(bounded(t), "state", "slow"))
}

func TestAnUpgradeWaitsForAnotherButNotOnASilentConnection(t *testing.T) {
	location := storetest.Postgres(t) // not in parallel, since the lock below is the whole server's
	proxy := storetest.NewProxy(t, location)
	ctx := bounded(t)
	db := storetest.Connect(t, location)
	other, err := db.BeginTx(ctx, nil)
	check.NoError(t, err)
	_, err = other.ExecContext(ctx, `SELECT pg_advisory_xact_lock(7420)`)
	check.NoError(t, err)
	opened := make(chan error, 1)
	go func() {
		_, err := store.Open(ctx, proxy.URL(), impatient)
		opened <- err
	}()
	for waiting := 0; waiting == 0; { // for twice the limit
		check.NoError(t, db.QueryRowContext(ctx, `SELECT count(*) FROM pg_stat_activity, pg_sleep(0.05)
			WHERE wait_event = 'advisory' AND clock_timestamp() - query_start > '1s'`).Scan(&waiting))
	}
	if len(opened) > 0 {
		t.Fatalf("it did not wait: %v", <-opened)
	}

	proxy.Silence()
	check.NoError(t, other.Rollback())
	err = <-opened
	check.NoError(t, ctx.Err())
	if err == nil {
		t.Fatal("an upgrade that got no answer reported success")
	}
	storetest.Open(t, proxy.URL(), store.Options{})
}
