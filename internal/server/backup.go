package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
)

// Backup writes the home's database, of either kind, to a new SQLite file in which nothing is under way.
func Backup(ctx context.Context, c *config.Config, file string) error {
	s, err := OpenStore(ctx, c)
	if err != nil {
		return err
	}
	// It stays open so that SQLite's log is there for a reader that cannot make one.
	defer func() { _ = s.Close() }()
	taken := fmt.Errorf("%s exists, and a backup replaces nothing; name a new file", file)
	if exists(file) {
		return taken
	}
	err = withIdleCopy(ctx, c.Database, filepath.Dir(file), approval.EventBackupMade, func(idle string) error { return publish(idle, file) })
	if errors.Is(err, fs.ErrExist) {
		return taken
	}
	if err != nil {
		return fmt.Errorf("no backup was made: %w; check that this user can write in %s, and that it has room", err, filepath.Dir(file))
	}
	return nil
}

// Restore fills the home's database, which must be absent or unused, from a backup. It ends the open work in its
// own copy, so a plain copy of a gate's file is as safe to restore.
func Restore(ctx context.Context, c *config.Config, file string) error {
	if _, err := os.Stat(file); err != nil {
		return fmt.Errorf("%w; name a file from `assent backup`", err)
	}
	if err := c.Home.Create(); err != nil {
		return err
	}
	dir, finish := string(c.Home), func(idle string) error { return store.Copy(ctx, idle, c.Database) }
	if !store.IsPostgres(c.Database) {
		// SQLite would replay a log that was left behind over the restored file.
		for _, old := range []string{c.Database, c.Database + "-wal", c.Database + "-journal"} {
			if exists(old) {
				return fmt.Errorf("%s exists, and a restore replaces nothing; stop the gate, move %s* elsewhere, and run this again", old, c.Database)
			}
		}
		dir, finish = filepath.Dir(c.Database), func(idle string) error { return publish(idle, c.Database) }
	}
	switch err := withIdleCopy(ctx, file, dir, approval.EventRestored, finish); {
	case errors.Is(err, store.ErrNotEmpty):
		return fmt.Errorf("nothing was restored to %s: %w; stop every node, and set `database` in %s to an empty one",
			store.Describe(c.Database), err, c.Home.ConfigFile())
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s appeared meanwhile, and a restore replaces nothing; stop the gate, move %[1]s* elsewhere, and run this again", c.Database)
	case errors.Is(err, store.ErrMissing):
		return fmt.Errorf("%s holds no gate's database; name a file from `assent backup`", file)
	case errors.Is(err, store.ErrNewer):
		return fmt.Errorf("cannot restore %s: %w", file, store.ErrNewer)
	case err != nil:
		return fmt.Errorf("nothing was restored: %w; check that %s is a whole file from `assent backup`, and that the database can be written", err, file)
	}
	return nil
}

// withIdleCopy makes the copy in a private directory inside dir, which it removes afterwards.
func withIdleCopy(ctx context.Context, from, dir, event string, use func(idle string) error) (err error) {
	scratch, err := os.MkdirTemp(dir, ".assent-copy-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	idle, err := filepath.Abs(filepath.Join(scratch, "assent.db"))
	if err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(idle, nil, 0o600), store.Copy(ctx, from, idle)); err != nil {
		return err
	}
	copied, err := store.Open(ctx, idle, store.Options{Existing: true})
	if err != nil {
		return err
	}
	if err := errors.Join(gate.EndOpenWork(ctx, copied, event), copied.Close(), store.Standalone(ctx, idle)); err != nil {
		return err
	}
	return use(idle)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
