package store

import (
	"context"
	"errors"
)

// Note returns what was last left under a name, or "".
func (r Reader) Note(name string) (value string, err error) {
	err = r.row(`SELECT value FROM notes WHERE name = ?`, []any{name}, &value)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return value, err
}

// SetNote leaves a value for other processes, and for the next start.
func (tx *Tx) SetNote(name, value string) error {
	return tx.exec(`INSERT INTO notes (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
}

// SetNote is Tx.SetNote in a transaction of its own.
func (s *Store) SetNote(ctx context.Context, name, value string) error {
	return s.Write(ctx, func(tx *Tx) error { return tx.SetNote(name, value) })
}
