package store

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// queueBytes bounds the arguments that wait for a flight, since the driver copies them all.
	queueBytes = 1 << 20
	// longestQuiet keeps a long transaction from looking like that of a frozen process, which the server ends.
	longestQuiet = 500 * time.Millisecond
)

// planOnce spares the server from planning the writer's statements again for each set of arguments.
const planOnce = `SET plan_cache_mode = force_generic_plan`

// pipeline is the writer's connection to PostgreSQL. It queues statements, and sends them in one
// flight when an answer is needed. They run in the order in which they were queued.
type pipeline struct {
	store    *Store
	conn     *pgx.Conn
	numbered map[string]string // a query → the same with PostgreSQL's placeholders

	// The rest is about the transaction under way.
	queue      []queued
	queueSize  int
	answers    map[subject][]*answer // those that were asked for ahead, and still hold
	lastFlight time.Time
	failure    error // after one, the transaction can only be rolled back
}

type queued struct {
	query  string
	args   []any
	answer *answer // nil for a write
}

// answer is the result of a read, as the server sent it.
type answer struct {
	lookup
	arrived bool
	columns []pgconn.FieldDescription
	rows    [][][]byte
}

// rejection is the failure of one of a flight's statements, after which nothing was committed.
// It may be that of any write in the batch.
type rejection struct{ error }

func (r rejection) Unwrap() error { return r.error }

func (s *Store) openPipeline(ctx context.Context) (*pipeline, error) {
	config := s.postgres.watched.Copy()
	config.DefaultQueryExecMode, config.StatementCacheCapacity = pgx.QueryExecModeCacheStatement, 512 // whatever the URL says
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	p := &pipeline{store: s, conn: conn, numbered: map[string]string{}}
	if _, err := conn.Exec(ctx, planOnce); err != nil {
		p.close()
		return nil, fmt.Errorf("set up the writer's connection: %w", err)
	}
	p.reset()
	return p, nil
}

func (p *pipeline) reset() {
	p.queue, p.queueSize, p.failure = nil, 0, nil
	p.answers = map[subject][]*answer{}
}

func (p *pipeline) readAhead(ahead Ahead) {
	for _, l := range ahead {
		if p.earlyAnswer(l) == nil {
			p.answers[l.about] = append(p.answers[l.about], p.ask(l))
		}
	}
}

func (p *pipeline) hasAnswers() bool { return len(p.answers) > 0 }

func (p *pipeline) earlyAnswer(l lookup) *answer {
	answers := p.answers[l.about]
	i := slices.IndexFunc(answers, func(a *answer) bool { return a.equal(l) })
	if i < 0 {
		return nil
	}
	return answers[i]
}

func (p *pipeline) ask(l lookup) *answer {
	a := &answer{lookup: l}
	p.queue = append(p.queue, queued{query: l.query, args: l.args, answer: a})
	return a
}

func (p *pipeline) read(ctx context.Context, l lookup, each func(scanner) error) error {
	return p.store.withFaults(l.query, func() error {
		a := p.earlyAnswer(l)
		if a == nil {
			a = p.ask(l)
		}
		if !a.arrived {
			if err := p.fly(ctx); err != nil {
				return err
			}
		}
		for _, values := range a.rows {
			err := each(arrivedRow{conn: p.conn, columns: a.columns, values: values})
			if errors.Is(err, errEnough) {
				break
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *pipeline) write(ctx context.Context, changes reach, query string, args []any) error {
	return p.store.withFaults(query, func() error {
		if changes.all {
			clear(p.answers)
		}
		for _, changed := range changes.subjects {
			delete(p.answers, changed)
		}
		values, size, err := snapshot(args)
		if err != nil {
			return err
		}
		p.queue = append(p.queue, queued{query: query, args: values})
		p.queueSize += size
		if p.queueSize < queueBytes {
			return nil
		}
		return p.fly(ctx)
	})
}

// snapshot copies arguments as they stand now, since their owner may change them before they are sent.
func snapshot(args []any) (values []any, size int, err error) {
	values = make([]any, len(args))
	for i, arg := range args {
		values[i], err = driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return nil, 0, err
		}
		switch value := values[i].(type) {
		case string:
			size += len(value)
		case []byte:
			values[i] = bytes.Clone(value)
			size += len(value)
		}
	}
	return values, size, nil
}

func (p *pipeline) check(ctx context.Context) error {
	if time.Since(p.lastFlight) < longestQuiet {
		return p.failure
	}
	p.ask(lookup{query: `SELECT 1`})
	return p.fly(ctx)
}

func (p *pipeline) commit(ctx context.Context) error {
	return p.store.withFaults(commitStatement, func() error {
		p.queue = append(p.queue, queued{query: commitStatement})
		if err := p.fly(ctx); err != nil {
			return err
		}
		p.reset()
		return nil
	})
}

func (p *pipeline) rollBack(ctx context.Context) error {
	p.reset()
	_, err := p.conn.Exec(ctx, `ROLLBACK`)
	return err
}

func (p *pipeline) close() {
	ctx, cancel := context.WithTimeout(context.Background(), p.store.postgres.watch.limit)
	defer cancel()
	_ = p.conn.Close(ctx) // a connection that cannot say goodbye loses nothing
}

// fly sends the queue, and waits for all its results. Once a flight has failed it sends no other,
// since the server would answer a COMMIT with a rollback, and no error.
func (p *pipeline) fly(ctx context.Context) error {
	if p.failure != nil {
		return p.failure
	}
	flight := p.queue
	p.queue, p.queueSize = nil, 0
	var batch pgx.Batch
	for _, statement := range flight {
		batch.Queue(p.withNumbers(statement.query), statement.args...)
	}
	results := p.conn.SendBatch(ctx, &batch)
	err := receive(results, flight)
	closeErr := results.Close()
	if err == nil {
		err = closeErr
	}
	p.failure, p.lastFlight = err, time.Now()
	return err
}

func (p *pipeline) withNumbers(query string) string {
	numbered, known := p.numbered[query]
	if !known {
		numbered = numberPlaceholders(query)
		p.numbered[query] = numbered
	}
	return numbered
}

// receive takes the result of each statement. After one that fails, the server runs none of the rest.
func receive(results pgx.BatchResults, flight []queued) error {
	for _, statement := range flight {
		var err error
		if statement.answer == nil {
			_, err = results.Exec()
		} else {
			err = statement.answer.receive(results)
		}
		if err == nil {
			continue
		}
		if statement.query != commitStatement && concernsOneStatement(err) {
			return rejection{err}
		}
		return err
	}
	return nil
}

// concernsOneStatement tells a statement that was refused, or could not be encoded, from a lost connection.
func concernsOneStatement(err error) bool {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refused.SeverityUnlocalized == "ERROR"
	}
	_, unsent := errors.AsType[pgx.ErrPreprocessingBatch](err)
	_, lost := ProblemOf(err)
	return unsent && !lost
}

func (a *answer) receive(results pgx.BatchResults) error {
	rows, err := results.Query()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if a.columns == nil {
			a.columns = slices.Clone(rows.FieldDescriptions())
		}
		values := slices.Clone(rows.RawValues()) // the driver reuses them
		for i, value := range values {
			values[i] = bytes.Clone(value)
		}
		a.rows = append(a.rows, values)
	}
	a.arrived = rows.Err() == nil
	return rows.Err()
}

// arrivedRow is a scanner of one row of an answer.
type arrivedRow struct {
	conn    *pgx.Conn
	columns []pgconn.FieldDescription
	values  [][]byte
}

func (r arrivedRow) Scan(into ...any) error {
	return pgx.ScanRow(r.conn.TypeMap(), r.columns, r.values, into...)
}

func (arrivedRow) Err() error { return nil }
