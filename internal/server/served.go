package server

import (
	"context"

	"github.com/assent/assent/internal/store"
)

// HasServed reports whether a gate has ever been started on the database.
func HasServed(ctx context.Context, s *store.Store) (bool, error) {
	note, err := s.Read(ctx).Note(agentTokenNote)
	return note != "", err
}
