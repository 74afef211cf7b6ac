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
)

// ErrNewer is returned by Open for a database that a later version of Assent has written.
var ErrNewer = errors.New("it was written by a newer version of Assent, and has been left untouched; upgrade this binary")

// A released migration is never edited. The schema's version is the number of files applied.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate checks the version and applies what is missing in one transaction under the writers'
// lock, so that processes can start together and a failed upgrade leaves the old version whole.
func migrate(ctx context.Context, db *sql.DB, d dialect, existing bool) (err error) {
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
	if err := upgrade(ctx, conn, d, files); err != nil {
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), `ROLLBACK`) // closing the database ends it in any case
		return err
	}
	_, err = conn.ExecContext(ctx, d.commitMigration)
	return err
}

func upgrade(ctx context.Context, conn *sql.Conn, d dialect, files []string) error {
	version, err := schemaVersion(ctx, conn, d, len(files))
	if err != nil {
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
	_, err = conn.ExecContext(ctx, fmt.Sprintf(`CREATE TABLE IF NOT EXISTS assent_schema (version INTEGER NOT NULL);
		DELETE FROM assent_schema; INSERT INTO assent_schema VALUES (%d)`, len(files)))
	return err
}

func schemaVersion(ctx context.Context, conn *sql.Conn, d dialect, newest int) (int, error) {
	var tables, version int
	if err := conn.QueryRowContext(ctx, d.hasSchema).Scan(&tables); err != nil {
		return 0, err
	}
	if tables == 0 {
		return 0, nil
	}
	if err := conn.QueryRowContext(ctx, `SELECT version FROM assent_schema`).Scan(&version); err != nil {
		return 0, err
	}
	if version > newest {
		return 0, fmt.Errorf("its format is %d and this binary knows %d: %w", version, newest, ErrNewer)
	}
	return version, nil
}
