package store_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestPgBouncerInSessionModeWorksWithBothSafeguards(t *testing.T) {
	direct := storetest.Postgres(t)
	pooled := storetest.PgBouncer(t, direct, "pool_mode = session")
	s := storetest.Open(t, pooled, store.Options{})
	storetest.Exec(t, direct, `
		CREATE FUNCTION note_settings() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			SELECT string_agg(name || '=' || setting || ' by ' || source, ', ' ORDER BY name) INTO NEW.value FROM pg_settings
				WHERE name IN ('synchronous_commit', 'idle_in_transaction_session_timeout');
			RETURN NEW;
		END $$;
		CREATE TRIGGER note_settings BEFORE INSERT ON notes FOR EACH ROW EXECUTE FUNCTION note_settings()`)

	check.NoError(t, s.SetNote(t.Context(), "settings", ""))
	got, err := s.Read(t.Context()).Note("settings")
	check.NoError(t, err)
	if want := "idle_in_transaction_session_timeout=3000 by session, synchronous_commit=on by session"; got != want {
		t.Errorf("the writer has %q, want %q", got, want)
	}
	check.NoError(t, store.Copy(t.Context(), pooled, storetest.SQLite(t)))
}

func TestPgBouncerInAnotherModeIsRefusedByName(t *testing.T) {
	for name, settings := range map[string][]string{
		"transaction":         {"pool_mode = transaction"},
		"statement":           {"pool_mode = statement"},
		"transaction in turn": {"pool_mode = transaction", "server_round_robin = 1"},
	} {
		t.Run(name, func(t *testing.T) {
			pooled := storetest.PgBouncer(t, storetest.Postgres(t), settings...)
			if name == "transaction in turn" {
				openServerConnections(t, pooled, 2)
			}
			_, err := store.Open(t.Context(), pooled, store.Options{})
			if err == nil || !strings.Contains(err.Error(), "transaction or statement mode") {
				t.Errorf("got %v, want the mode named", err)
			}
		})
	}
}

// openServerConnections leaves a pooler with so many idle connections to its server.
func openServerConnections(t *testing.T, pooled string, count int) {
	t.Helper()
	db := storetest.Connect(t, pooled)
	for range count {
		tx, err := db.BeginTx(t.Context(), nil)
		check.NoError(t, err)
		defer func() { check.NoError(t, tx.Rollback()) }()
	}
}
