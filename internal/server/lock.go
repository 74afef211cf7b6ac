package server

import (
	"fmt"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/assent/assent/internal/store"
)

// lockDatabase keeps a second gate off a SQLite file. The system drops the lock when the process
// ends, however it ends. Gates on PostgreSQL hold leases instead.
func lockDatabase(location string) (unlock func() error, err error) {
	if store.IsPostgres(location) {
		return func() error { return nil }, nil
	}
	file, err := filepath.EvalSymlinks(location)
	if err != nil {
		return nil, err
	}
	lock := flock.New(file + ".lock")
	if held, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the database: %w", err)
	} else if !held {
		return nil, fmt.Errorf("another `assent serve` is using %s; stop that one, or put the database on PostgreSQL to run several", location)
	}
	return lock.Unlock, nil
}
