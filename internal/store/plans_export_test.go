package store

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
)

// Plan says how the database would run a statement on one of the store's connections, whatever its arguments.
func (s *Store) Plan(ctx context.Context, statement string) (plan string, err error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	parameters := strings.Count(statement, "?")
	explain, args := `EXPLAIN QUERY PLAN `+statement, make([]any, parameters)
	if s.Shared() {
		name := `"` + rand.Text() + `"`
		_, err := conn.ExecContext(ctx, `SET plan_cache_mode = force_generic_plan; PREPARE `+name+` AS `+numberPlaceholders(statement))
		if err != nil {
			return "", err
		}
		explain, args = `EXPLAIN (COSTS OFF) EXECUTE `+name, nil
		if parameters > 0 {
			explain += `(NULL` + strings.Repeat(`, NULL`, parameters-1) + `)`
		}
	}
	rows, err := conn.QueryContext(ctx, explain, args...)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var line string
		columns := []any{new(int), new(int), new(int), &line}
		if s.Shared() {
			columns = []any{&line}
		}
		if err := rows.Scan(columns...); err != nil {
			return "", err
		}
		plan += line + "\n"
	}
	return plan, rows.Err()
}
