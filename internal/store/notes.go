package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Note returns what was last left under a name, or "".
func (r Reader) Note(name string) (value string, err error) {
	err = r.row(`SELECT value FROM notes WHERE name = ?`, []any{name}, &value)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return value, err
}

const setNote = `INSERT INTO notes (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value`

// SetNote leaves a value for other processes, and for the next start.
func (tx *Tx) SetNote(name, value string) error { return tx.exec(setNote, name, value) }

// SetNote is Tx.SetNote in a transaction of its own.
func (s *Store) SetNote(ctx context.Context, name, value string) error {
	return s.Write(ctx, func(tx *Tx) error { return tx.SetNote(name, value) })
}

// ReadJSONNote decodes a note into value, which it leaves as it is if there is no note.
func (r Reader) ReadJSONNote(name string, value any) error {
	note, err := r.Note(name)
	if err == nil && note != "" {
		err = json.Unmarshal([]byte(note), value)
	}
	if err != nil {
		return fmt.Errorf("read the note %q: %w", name, err)
	}
	return nil
}

// SetJSONNote is SetNote for a value that ReadJSONNote reads.
func (tx *Tx) SetJSONNote(name string, value any) error {
	note, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("write the note %q: %w", name, err)
	}
	return tx.SetNote(name, string(note))
}
