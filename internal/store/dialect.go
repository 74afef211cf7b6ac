package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// lockTimeout bounds the wait for another process's transaction.
const lockTimeout = 10 * time.Second

// dialect is all that differs between the two databases.
type dialect struct {
	// tune runs once the database is known not to be from a newer version.
	tune             func(context.Context, *sql.DB) error
	statementContext func(context.Context) context.Context
	placeholders     func(query string) string

	begin, beginMigration, commitMigration string
	// lockHead locks the gate's row, and reads the directory's version, the audit's chain and the database's time, or 0.
	lockHead           string
	countTables        string
	keyType, bytesType string
}

// IsPostgres reports whether a location is a PostgreSQL URL, and not a file's path.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Describe names a database without its credentials.
func Describe(location string) string {
	if !IsPostgres(location) {
		return location
	}
	u, err := url.Parse(location)
	if err != nil {
		return "on PostgreSQL"
	}
	return u.Scheme + "://" + u.Host + u.Path
}

func dialectOf(location string) dialect {
	if IsPostgres(location) {
		return dialect{
			tune:             func(context.Context, *sql.DB) error { return nil },
			statementContext: func(ctx context.Context) context.Context { return ctx },
			placeholders:     numberPlaceholders,
			begin:            `BEGIN ISOLATION LEVEL READ COMMITTED`,
			// It waits for as long as another's upgrade takes, but not for ever on a lock of any other kind.
			beginMigration:  `BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(7420); SET LOCAL lock_timeout = '30s'`,
			commitMigration: `COMMIT`,
			lockHead: `SELECT directory_version, audit_chain, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint
				FROM (SELECT directory_version, audit_chain FROM gate FOR UPDATE) AS locked`,
			countTables: `SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?`,
			keyType:     "BIGINT PRIMARY KEY", bytesType: "BYTEA",
		}
	}
	return dialect{
		tune: useWriteAheadLog,
		// The driver starts a goroutine for each statement that can be cancelled, and these are short.
		statementContext: context.WithoutCancel,
		placeholders:     func(query string) string { return query },
		begin:            `BEGIN IMMEDIATE`,
		// A statement keeps each page that it changes in the temporary store, and an upgrade can change them all.
		beginMigration:  `PRAGMA temp_store = FILE; BEGIN IMMEDIATE`,
		commitMigration: `COMMIT; PRAGMA temp_store = MEMORY`,
		lockHead:        `SELECT directory_version, audit_chain, 0 FROM gate`,
		countTables:     `SELECT count(*) FROM sqlite_master WHERE name = ?`,
		keyType:         "INTEGER PRIMARY KEY", bytesType: "BLOB",
	}
}

func openSQLite(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite would create the file readable by all, and its log files copy the file's mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	pragmas := url.Values{"_pragma": {
		"busy_timeout(" + strconv.FormatInt(lockTimeout.Milliseconds(), 10) + ")",
		"synchronous(FULL)",
		"temp_store(MEMORY)",
		"wal_autocheckpoint(4000)", // pages; a page that is rewritten often is then copied seldom
		"secure_delete(ON)",        // a proposal's real arguments must not linger in free pages
		"fullfsync(ON)",            // on macOS a plain sync stops at the drive's cache
	}}
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: pragmas.Encode()}
	db, err := sql.Open("sqlite", location.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(4)
	db.SetMaxIdleConns(4)
	return db, nil
}

// useWriteAheadLog retries, because SQLite does not wait for a lock to change the journal mode.
func useWriteAheadLog(ctx context.Context, db *sql.DB) error {
	_, err := backoff.Retry(ctx, func() (sql.Result, error) {
		result, err := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code()&0xff == sqlite3.SQLITE_BUSY {
			return nil, err
		}
		return result, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxElapsedTime(lockTimeout))
	return err
}

// numberPlaceholders turns each ? into $1, $2 and so on. No query here has a ? of another kind.
func numberPlaceholders(query string) string {
	var numbered strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			numbered.WriteString("$" + strconv.Itoa(i))
		}
		numbered.WriteString(part)
	}
	return numbered.String()
}
