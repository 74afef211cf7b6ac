package store

import (
	"context"
	"errors"
)

// carrier takes statements to the database.
type carrier interface {
	// read passes each row of the answer on.
	read(ctx context.Context, l lookup, each func(scanner) error) error
	// write may only queue its statement, whose failure is then that of a later call.
	write(ctx context.Context, changes reach, query string, args []any) error
}

// scanner is one row of an answer.
type scanner interface {
	Scan(into ...any) error
	// Err tells whether the reading itself has failed.
	Err() error
}

// Reader reads within one call's context: the committed state, or inside a Tx, that transaction's.
type Reader struct {
	ctx     context.Context
	store   *Store
	carrier carrier
}

func (s *Store) readerOn(ctx context.Context, c carrier) Reader {
	return Reader{ctx: s.dialect.statementContext(ctx), store: s, carrier: c}
}

// errEnough ends a walk over rows early.
var errEnough = errors.New("enough rows")

func (r Reader) rows(query string, args []any, each func(scanner) error) error {
	return r.carrier.read(r.ctx, lookup{query: query, args: args}, each)
}

func (r Reader) row(query string, args []any, into ...any) error {
	return r.lookUp(lookup{query: query, args: args}, into...)
}

// lookUp scans the first row of an answer, or returns ErrNotFound.
func (r Reader) lookUp(l lookup, into ...any) error {
	found := false
	err := r.carrier.read(r.ctx, l, func(row scanner) error {
		found = true
		if err := row.Scan(into...); err != nil {
			return err
		}
		return errEnough
	})
	if err != nil {
		return err
	}
	if !found {
		return ErrNotFound
	}
	return nil
}

// execute runs a statement that may change anything.
func (r Reader) execute(query string, args ...any) error {
	return r.carrier.write(r.ctx, anything, query, args)
}

// column reads the one column of every row.
func column[T any](r Reader, query string, args ...any) ([]T, error) {
	return columnOf[T](r, lookup{query: query, args: args})
}

func columnOf[T any](r Reader, l lookup) ([]T, error) {
	var values []T
	err := r.carrier.read(r.ctx, l, func(row scanner) error {
		var value T
		err := row.Scan(&value)
		values = append(values, value)
		return err
	})
	return values, err
}
