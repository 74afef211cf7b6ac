package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/assent/assent/internal/audit"
)

// ErrNewer is returned by Open for a database that a later version of Assent has written.
var ErrNewer = errors.New("it was written by a newer version of Assent, and has been left untouched; upgrade this binary")

// A released migration is never edited. The schema's version is the number of files applied.
//
//go:embed migrations/*.sql
var migrations embed.FS

// chainFormat is the first in which the audit has a chain.
const chainFormat = 18

// migrate checks the version and applies what is missing in one transaction under the writers'
// lock, so that processes can start together and a failed upgrade leaves the old version whole.
func (s *Store) migrate(ctx context.Context, existing bool) (err error) {
	db, d := s.db, s.dialect
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()

	version, err := schemaVersion(ctx, conn, d, len(files))
	if err != nil {
		return err
	}
	if existing && version == 0 {
		return ErrMissing
	}
	if err := d.tune(ctx, db); err != nil {
		return err
	}
	if version == len(files) {
		return nil
	}
	if _, err := conn.ExecContext(ctx, d.beginMigration); err != nil {
		return err
	}
	if err := s.upgrade(ctx, conn, files); err != nil {
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), `ROLLBACK`) // closing the database ends it in any case
		return err
	}
	_, err = conn.ExecContext(ctx, d.commitMigration)
	return err
}

func (s *Store) upgrade(ctx context.Context, conn *sql.Conn, files []string) error {
	d := s.dialect
	version, err := schemaVersion(ctx, conn, d, len(files))
	if err != nil {
		return err
	}
	if err := refuseSetBack(ctx, conn, d, version); err != nil {
		return err
	}
	fill := strings.NewReplacer("{{key}}", d.keyType, "{{bytes}}", d.bytesType, "{{secret}}", rand.Text()+rand.Text())
	for _, file := range files[version:] {
		text, err := migrations.ReadFile(file)
		if err != nil {
			return err
		}
		if _, err := conn.ExecContext(ctx, fill.Replace(string(text))); err != nil {
			return fmt.Errorf("apply %s: %w", file, err)
		}
	}
	if version > 0 && version < chainFormat {
		if err := s.seal(ctx, conn); err != nil {
			return fmt.Errorf("seal the audit: %w", err)
		}
	}
	_, err = conn.ExecContext(ctx, fmt.Sprintf(`CREATE TABLE IF NOT EXISTS assent_schema (version INTEGER NOT NULL);
		DELETE FROM assent_schema; INSERT INTO assent_schema VALUES (%d)`, len(files)))
	return err
}

// seal runs within an upgrade's transaction.
func (s *Store) seal(ctx context.Context, conn *sql.Conn) error {
	session := s.newSession(conn)
	defer session.closeStatements()
	tx := newTx(s.readerOn(ctx, session))
	tx.Now = s.now()
	return tx.sealAudit()
}

// requireNewestFormat refuses a database that migrate would have to change.
func requireNewestFormat(ctx context.Context, db *sql.DB, d dialect) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // nothing was written
	version, err := schemaVersion(ctx, conn, d, len(files))
	if err != nil {
		return err
	}
	if version == len(files) {
		return nil
	}
	if err := refuseSetBack(ctx, conn, d, version); err != nil {
		return err
	}
	switch {
	case version >= chainFormat:
		return ErrOlder
	case version == 0:
		return ErrMissing
	}
	return ErrNoChain
}

// refuseSetBack keeps an edited audit from being sealed afresh, as if it were older than the chain.
func refuseSetBack(ctx context.Context, conn *sql.Conn, d dialect, version int) error {
	if version >= chainFormat {
		return nil
	}
	chained, err := hasTable(ctx, conn, d, "audit_removed")
	if err != nil {
		return err
	}
	if chained {
		return audit.Changed("the database has a chain, but says that it is of format %d, which had none: its version was set back", version)
	}
	return nil
}

func hasTable(ctx context.Context, conn *sql.Conn, d dialect, name string) (bool, error) {
	var count int
	err := conn.QueryRowContext(ctx, d.placeholders(d.countTables), name).Scan(&count)
	return count > 0, err
}

func schemaVersion(ctx context.Context, conn *sql.Conn, d dialect, newest int) (int, error) {
	versioned, err := hasTable(ctx, conn, d, "assent_schema")
	if err != nil {
		return 0, err
	}
	if !versioned {
		return 0, nil
	}
	var version int
	if err := conn.QueryRowContext(ctx, `SELECT version FROM assent_schema`).Scan(&version); err != nil {
		return 0, err
	}
	if version > newest {
		return 0, fmt.Errorf("its format is %d and this binary knows %d: %w", version, newest, ErrNewer)
	}
	return version, nil
}
