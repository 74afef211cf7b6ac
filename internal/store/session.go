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

// preparer is the pool, or the writer's own connection.
type preparer interface {
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// session runs statements, and keeps each one prepared. Queries are built from constants alone,
// so their number is bounded.
type session struct {
	store      *Store
	target     preparer
	statements sync.Map // query → *sql.Stmt
}

func (s *Store) newSession(target preparer) *session { return &session{store: s, target: target} }

// run gives use the prepared statement, and the context to run it in.
func (s *session) run(ctx context.Context, query string, use func(context.Context, *sql.Stmt) error) error {
	if s.store.Shared() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, statementTimeout)
		defer cancel()
	}
	fault := s.store.fault
	if fault != nil {
		if err := fault(query, false); err != nil {
			return err
		}
	}
	statement, err := s.statement(ctx, query)
	if err == nil {
		err = use(ctx, statement)
	}
	if err == nil && fault != nil {
		err = fault(query, true)
	}
	return err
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

// Reader reads within one call's context: the committed state, or inside a Tx, that transaction's.
type Reader struct {
	ctx     context.Context
	session *session
}

// errEnough ends a walk over rows early.
var errEnough = errors.New("enough rows")

func (r Reader) rows(query string, args []any, each func(*sql.Rows) error) error {
	return r.session.run(r.ctx, query, func(ctx context.Context, statement *sql.Stmt) error {
		rows, err := statement.QueryContext(ctx, args...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }() // Err reports what went wrong
		for rows.Next() {
			if err := each(rows); errors.Is(err, errEnough) {
				break
			} else if err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

func (r Reader) row(query string, args []any, into ...any) error {
	err := r.session.run(r.ctx, query, func(ctx context.Context, statement *sql.Stmt) error {
		return statement.QueryRowContext(ctx, args...).Scan(into...)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

func (r Reader) execute(query string, args ...any) error {
	return r.session.run(r.ctx, query, func(ctx context.Context, statement *sql.Stmt) error {
		_, err := statement.ExecContext(ctx, args...)
		return err
	})
}

// column reads the one column of every row.
func column[T any](r Reader, query string, args ...any) ([]T, error) {
	var values []T
	err := r.rows(query, args, func(rows *sql.Rows) error {
		var value T
		err := rows.Scan(&value)
		values = append(values, value)
		return err
	})
	return values, err
}
