// Package storetest gives tests an empty database of each kind.
package storetest

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/testenv"
)

// shared is the test process's one PostgreSQL server, started on first use.
var shared struct {
	once    sync.Once
	server  *Server
	err     error
	schemas atomic.Int64
}

// Main runs a package's tests and then stops the PostgreSQL server, if they started it. Call it
// from TestMain.
func Main(m *testing.M) int {
	code := m.Run()
	if shared.server != nil {
		if err := shared.server.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
	}
	return code
}

// Each runs a test once on each kind of database, with the location of an empty one.
func Each(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// SQLite returns the path for a new database file.
func SQLite(tb testing.TB) string { return filepath.Join(tb.TempDir(), "assent.db") }

// Postgres returns the URL of an empty schema.
func Postgres(tb testing.TB) string {
	tb.Helper()
	RequirePostgres(tb)
	shared.once.Do(func() { shared.server, shared.err = StartServer() })
	if shared.err != nil {
		tb.Fatal(shared.err)
	}
	schema := fmt.Sprintf("test_%d", shared.schemas.Add(1))
	Exec(tb, shared.server.URL(), "CREATE SCHEMA "+schema)
	return shared.server.URL() + "&search_path=" + schema
}

// RequirePostgres skips the test if PostgreSQL's programs are not installed.
func RequirePostgres(tb testing.TB) {
	tb.Helper()
	if binDir() == "" {
		testenv.Missing(tb, "PostgreSQL (initdb and pg_ctl)")
	}
}

// Open opens a store that closes with the test.
func Open(tb testing.TB, location string, options store.Options) *store.Store {
	tb.Helper()
	s, err := store.Open(tb.Context(), location, options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := s.Close(); err != nil {
			tb.Error(err)
		}
	})
	return s
}

// Connect opens the database behind the store's back, until the test ends.
func Connect(tb testing.TB, location string) *sql.DB {
	tb.Helper()
	driver := "pgx"
	if !store.IsPostgres(location) {
		driver, location = "sqlite", location+"?_pragma=busy_timeout(10000)"
	}
	db, err := sql.Open(driver, location)
	if err != nil {
		tb.Fatal(err)
	}
	db.SetMaxIdleConns(0)
	tb.Cleanup(func() { _ = db.Close() })
	return db
}

// Exec runs one statement behind the store's back.
func Exec(tb testing.TB, location, statement string) {
	tb.Helper()
	if _, err := Connect(tb, location).ExecContext(context.Background(), statement); err != nil {
		tb.Fatal(err)
	}
}
