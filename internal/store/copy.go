package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
)

// ErrNotEmpty is returned by Copy for a destination that a gate has used.
var ErrNotEmpty = errors.New("it holds a gate's data already")

// Copy writes one moment of a database into another, and holds up no writer of the source. At least
// one of the two is a file. A destination file must be new, and a PostgreSQL database unused. Unless
// both are files, the source must be in this version's format.
func Copy(ctx context.Context, from, to string) (err error) {
	source, err := openToRead(from, "mode=ro")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	if !IsPostgres(from) && !IsPostgres(to) {
		_, err := source.ExecContext(ctx, `VACUUM INTO ?`, to)
		return err
	}
	target, err := Open(ctx, to, Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()

	tables, err := tablesOf(ctx, source, from, target)
	if err != nil {
		return err
	}
	reading, err := beginLong(ctx, source, from, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = reading.Rollback() }()
	writing, err := beginLong(ctx, target.db, to, nil)
	if err != nil {
		return err
	}
	defer func() { _ = writing.Rollback() }() // unless it has committed
	if err := checkUnused(ctx, writing); err != nil {
		return err
	}
	for _, table := range tables {
		if err := copyTable(ctx, reading, writing, target.dialect, table); err != nil {
			return fmt.Errorf("copy the table %s: %w", table, err)
		}
	}
	return writing.Commit()
}

// tablesOf asks whichever side is the file, since a PostgreSQL schema may hold others' tables too.
func tablesOf(ctx context.Context, source *sql.DB, from string, target *Store) ([]string, error) {
	file := source
	if IsPostgres(from) {
		file = target.db
	}
	var names string
	err := file.QueryRowContext(ctx, `SELECT group_concat(name, ' ') FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'`).Scan(&names)
	return strings.Fields(names), err
}

// openToRead opens a database that exists. The options are for SQLite.
func openToRead(location, options string) (*sql.DB, error) {
	if IsPostgres(location) {
		return openPostgres(location)
	}
	path, err := filepath.Abs(location)
	if err != nil {
		return nil, err
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options + "&_pragma=busy_timeout(10000)"}
	return sql.Open("sqlite", file.String())
}

// beginLong starts a transaction that may wait on the other database between its statements. The
// server still ends it after a minute of that, so that one whose client is lost gives up its locks.
func beginLong(ctx context.Context, db *sql.DB, location string, options *sql.TxOptions) (*sql.Tx, error) {
	tx, err := db.BeginTx(ctx, options)
	if err != nil {
		return nil, err
	}
	if !IsPostgres(location) {
		return tx, nil
	}
	if _, err := tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = '1min'`); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}

// checkUnused takes the writers' lock first, so that no gate can start meanwhile.
func checkUnused(ctx context.Context, tx *sql.Tx) error {
	if _, err := tx.ExecContext(ctx, `UPDATE gate SET leader = leader`); err != nil {
		return err
	}
	var used bool
	err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM audit) OR EXISTS (SELECT 1 FROM nodes)`).Scan(&used)
	if err == nil && used {
		return ErrNotEmpty
	}
	return err
}

func copyTable(ctx context.Context, from, to *sql.Tx, d dialect, table string) error {
	if _, err := to.ExecContext(ctx, `DELETE FROM `+table); err != nil {
		return err
	}
	rows, err := from.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err reports what went wrong
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	row := "(" + marks(len(columns)) + ")"
	const batchRows = 16
	for more := true; more; {
		var batch []any
		count := 0
		for ; count < batchRows && rows.Next(); count++ {
			cells := emptyCells(columns)
			if err := rows.Scan(cells...); err != nil {
				return err
			}
			batch = append(batch, cells...)
		}
		more = count == batchRows
		if count > 0 {
			insert := d.placeholders(`INSERT INTO ` + table + ` VALUES ` + row + strings.Repeat(", "+row, count-1))
			if _, err := to.ExecContext(ctx, insert, batch...); err != nil {
				return err
			}
		}
	}
	return rows.Err()
}

// emptyCells gives the columns whose types differ between the databases a form that suits both.
func emptyCells(columns []*sql.ColumnType) []any {
	cells := make([]any, len(columns))
	for i, c := range columns {
		switch c.DatabaseTypeName() {
		case "BOOLEAN", "BOOL":
			cells[i] = new(bool)
		case "BLOB", "BYTEA":
			cells[i] = new(copiedBytes)
		case "TEXT":
			cells[i] = new(string)
		default:
			cells[i] = new(int64)
		}
	}
	return cells
}

// copiedBytes is never NULL, which is how SQLite's driver passes an empty value.
type copiedBytes struct{ sql.Null[[]byte] }

func (b copiedBytes) Value() (driver.Value, error) { return append([]byte{}, b.V...), nil }

// Standalone makes a closed database file one that can be read where no log can be made beside it.
func Standalone(ctx context.Context, path string) error {
	db, err := openSQLite(path)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `PRAGMA journal_mode = DELETE`)
	return errors.Join(err, db.Close())
}

// PageSecretNote names the note that holds the secret of the web inbox's pages. No copy keeps it.
const PageSecretNote = "page_secret"

// DropWorkUnderWay forgets, in a copy, all but requests that the original may have acted on since:
// leases, chat messages that wait, single-use codes, and tokens that are only lent.
func (tx *Tx) DropWorkUnderWay() error {
	for _, statement := range [...]string{
		`DELETE FROM nodes`,
		`UPDATE gate SET leader = ''`,
		`UPDATE callbacks SET sender = '' WHERE sender <> ''`,
		`DELETE FROM chat_turns`,
		`DELETE FROM outbox`,
		`DELETE FROM summaries`,
		`UPDATE chat_updates SET body = '' WHERE body <> ''`,
		`DELETE FROM tickets WHERE kind IN ('pairing', 'login')`,
		`DELETE FROM notes WHERE name = '` + PageSecretNote + `'`,
	} {
		if err := tx.exec(statement); err != nil {
			return err
		}
	}
	return tx.changeDirectory(`DELETE FROM tokens WHERE expires_at <> 0 OR node <> ''`)
}
