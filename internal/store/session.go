package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"
)

// statementTimeout ends a statement that PostgreSQL is still working on, such as one behind a lock.
// Exports are read a page at a time, and upgrades and copies do not come through a session.
const statementTimeout = time.Minute

// preparer is the pool, or one connection.
type preparer interface {
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// session is a carrier that runs each statement at once, and keeps it prepared. Queries are built from
// constants alone, so their number is bounded.
type session struct {
	store      *Store
	target     preparer
	statements sync.Map // query → *sql.Stmt
}

func (s *Store) newSession(target preparer) *session { return &session{store: s, target: target} }

func (s *session) read(ctx context.Context, l lookup, each func(scanner) error) error {
	return s.run(ctx, l.query, func(ctx context.Context, statement *sql.Stmt) error {
		rows, err := statement.QueryContext(ctx, l.args...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }() // Err reports what went wrong
		for rows.Next() {
			err := each(rows)
			if errors.Is(err, errEnough) {
				break
			}
			if err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

func (s *session) write(ctx context.Context, _ reach, query string, args []any) error {
	return s.run(ctx, query, func(ctx context.Context, statement *sql.Stmt) error {
		_, err := statement.ExecContext(ctx, args...)
		return err
	})
}

// run gives use the prepared statement, and the context to run it in.
func (s *session) run(ctx context.Context, query string, use func(context.Context, *sql.Stmt) error) error {
	if s.store.Shared() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, statementTimeout)
		defer cancel()
	}
	return s.store.withFaults(query, func() error {
		statement, err := s.statement(ctx, query)
		if err != nil {
			return err
		}
		return use(ctx, statement)
	})
}

func (s *session) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := s.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := s.target.PrepareContext(ctx, s.store.dialect.placeholders(query))
	if err != nil {
		return nil, err
	}
	if known, raced := s.statements.LoadOrStore(query, statement); raced {
		return known.(*sql.Stmt), statement.Close()
	}
	return statement, nil
}

func (s *session) closeStatements() {
	for _, statement := range s.statements.Range {
		_ = statement.(*sql.Stmt).Close() // the connection is being discarded
	}
}

// withFaults runs a statement between the two calls of Options.Fault.
func (s *Store) withFaults(query string, run func() error) error {
	if s.fault == nil {
		return run()
	}
	if err := s.fault(query, false); err != nil {
		return err
	}
	if err := run(); err != nil {
		return err
	}
	return s.fault(query, true)
}
