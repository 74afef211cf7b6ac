package store

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
)

// merger is a carrier that holds back the UPDATE of a request until something could tell. A decision
// and the claim that it serves then write the row, and its indexes, once.
type merger struct {
	carrier
	// The update that is held back, if there are fields.
	seq     int64
	changes reach
	fields  []field[request]
	values  []any
}

// update holds back new values for some of a request's columns.
func (m *merger) update(ctx context.Context, seq int64, changes reach, fields []field[request], values []any) error {
	if seq != m.seq || changes.all {
		if err := m.release(ctx); err != nil {
			return err
		}
	}
	m.seq, m.changes = seq, changes
	for i, f := range fields {
		value, err := driver.DefaultParameterConverter.ConvertValue(values[i]) // as it stands now
		if err != nil {
			return fmt.Errorf("encode a request's %s: %w", f.column, err)
		}
		at := slices.IndexFunc(m.fields, func(held field[request]) bool { return held.column == f.column })
		if at < 0 {
			m.fields, m.values = append(m.fields, f), append(m.values, value)
		} else {
			m.values[at] = value
		}
	}
	if changes.all {
		return m.release(ctx)
	}
	return nil
}

// release passes on what is held back. It names only the changed columns, since an index is
// rewritten for each that an UPDATE names.
func (m *merger) release(ctx context.Context) error {
	if len(m.fields) == 0 {
		return nil
	}
	query := `UPDATE requests SET ` + assignments(m.fields) + ` WHERE seq = ?`
	args := slices.Concat(m.values, []any{m.seq})
	m.fields, m.values = nil, nil
	return m.carrier.write(ctx, m.changes, query, args)
}

func (m *merger) read(ctx context.Context, l lookup, each func(scanner) error) error {
	mayTell := l.about == subject{} || slices.Contains(m.changes.subjects, l.about)
	if mayTell {
		if err := m.release(ctx); err != nil {
			return err
		}
	}
	return m.carrier.read(ctx, l, each)
}

func (m *merger) write(ctx context.Context, changes reach, query string, args []any) error {
	if changes.all {
		if err := m.release(ctx); err != nil {
			return err
		}
	}
	return m.carrier.write(ctx, changes, query, args)
}
