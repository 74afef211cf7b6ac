package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/store"
)

const (
	seedTemplates = 1000 // requests that are written through the store, and then copied
	seedEntries   = 4    // of the audit, for each request
	seedRare      = 25   // requests with the rare agent, tool, person and status, however many there are in all
	seedSpan      = 90 * 24 * time.Hour
)

// seeded is a made-up history, evenly spread over seedSpan up to its end.
type seeded struct {
	requests int
	end      time.Time
}

func newSeeded(requests int) seeded {
	return seeded{requests: requests, end: time.Now().Add(-time.Hour).Truncate(time.Second)}
}

// at is when the request with an index was made.
func (s seeded) at(index int) time.Time {
	return s.end.Add(-seedSpan + time.Duration(index)*s.step())
}

func (s seeded) step() time.Duration {
	return (seedSpan / time.Duration(s.requests)).Truncate(time.Microsecond)
}

// seedHistory fills a new database with ended requests and their audit.
func seedHistory(ctx context.Context, location string, requests int) (history seeded, err error) {
	history = newSeeded(requests)
	if requests%seedTemplates != 0 || requests < seedTemplates {
		return history, fmt.Errorf("the number of stored requests must be a multiple of %d", seedTemplates)
	}
	s, err := store.Open(ctx, location, store.Options{})
	if err != nil {
		return history, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := s.Write(ctx, history.writeTemplates); err != nil {
		return history, err
	}
	db, err := openForSeeding(location)
	if err != nil {
		return history, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := history.copyTemplates(ctx, db); err != nil {
		return history, err
	}
	if err := noteAuditEnd(ctx, db, int64(requests*seedEntries)); err != nil {
		return history, err
	}
	if !store.IsPostgres(location) {
		return history, nil
	}
	_, err = db.ExecContext(ctx, `ANALYZE`) // as the server would have by now
	return history, err
}

// noteAuditEnd lets a gate go on from the copied entries. Their hashes are copies too, so they do not verify.
func noteAuditEnd(ctx context.Context, db *sql.DB, last int64) error {
	var chain audit.Chain
	for _, span := range audit.Unknown(1, last) {
		chain.Add(span)
	}
	_, err := db.ExecContext(ctx, `UPDATE gate SET audit_chain = $1`, chain.Bytes())
	return err
}

// openForSeeding opens a database behind the store's back, and on SQLite without syncing.
func openForSeeding(location string) (*sql.DB, error) {
	if store.IsPostgres(location) {
		return sql.Open("pgx", location)
	}
	return sql.Open("sqlite", location+"?_pragma=synchronous(OFF)&_pragma=cache_size(-200000)")
}

func (s seeded) writeTemplates(tx *store.Tx) error { return s.writeRequests(tx, seedTemplates) }

func (s seeded) writeRequests(tx *store.Tx, count int) error {
	random := mathrand.New(mathrand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for i := range count {
		command := fmt.Sprintf("git push --force-with-lease origin release/2.%d", random.IntN(40))
		r := &approval.Request{Call: approval.Call{
			ID: rand.Text(), Kind: api.KindParked, CreatedAt: s.at(i), ExpiresAt: s.at(i).Add(10 * time.Minute),
			Agent: pick("coder", "coder", "deployer", "support"), Tool: pick("Bash", "Bash", "Edit", "Write"),
			Cwd: "/srv/shop", Args: fmt.Appendf(nil, `{"command":%q}`, command), Fingerprint: rand.Text(),
			Scope: approval.Scope{Kind: approval.ScopeCommand, Key: command},
		}}
		if r.Agent == "support" { // so that two common values never meet
			r.Tool = "refund"
		}
		by := approval.Actor{Person: pick("Ana", "Ana", "Ben"), Surface: "telegram"}
		at := r.CreatedAt.Add(time.Duration(2+random.IntN(90)) * time.Second)
		switch pick("approve", "approve", "approve", "rule", "rule", "deny", "expire") {
		case "approve":
			r.Votes = []api.Vote{{Person: by.Person, Surface: by.Surface, At: at}}
			r.Conclude(api.ApproveOnce, api.ReasonPerson, by, at)
		case "rule":
			r.Conclude(api.ApproveOnce, api.ReasonRule, approval.Actor{Surface: approval.SurfaceRule}, r.CreatedAt)
		case "deny":
			r.Conclude(api.Deny, api.ReasonPerson, by, at)
		default:
			r.End(api.StatusExpired, api.ReasonTimeout, "", r.ExpiresAt)
		}
		if r.Status == api.StatusApproved {
			r.Finish(api.OutcomeSucceeded, "")
		}
		err := tx.AddRequest(r, r.Entry(approval.EventRequested, approval.Actor{}, r.CreatedAt))
		for range seedEntries - 1 {
			err = errors.Join(err, tx.AuditRequest(r, r.StateEntry(r.DecidedBy, at)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyTemplates works inside the database, which is many times faster than the store's way in.
func (s seeded) copyTemplates(ctx context.Context, db *sql.DB) error {
	const seqs = seedTemplates * seedEntries
	for _, table := range []struct{ name, key, id string }{{"requests", "seq", "id"}, {"audit", "id", "request_id"}} {
		columns, err := columnsOf(ctx, db, table.name)
		if err != nil {
			return err
		}
		shifted := make([]string, len(columns))
		for i, column := range columns {
			switch shifted[i] = column; column {
			case table.key, "request_seq":
				shifted[i] += fmt.Sprintf(" + n * %d", seqs)
			case table.id:
				shifted[i] += " || CAST(n AS TEXT)"
			case "created_at", "expires_at", "decided_at", "at":
				shifted[i] += fmt.Sprintf(" + n * %d", (seedTemplates * s.step()).Microseconds())
			}
		}
		for first, copies := 1, s.requests/seedTemplates; first < copies; first += 100 {
			_, err := db.ExecContext(ctx, fmt.Sprintf(
				`WITH RECURSIVE copies (n) AS (SELECT CAST(%d AS BIGINT) UNION ALL SELECT n + 1 FROM copies WHERE n + 1 < %d)
				INSERT INTO %s SELECT %s FROM copies CROSS JOIN %[3]s WHERE %[5]s <= %d ORDER BY n, %[5]s`,
				first, min(first+100, copies), table.name, strings.Join(shifted, ", "), table.key, seqs))
			if err != nil {
				return err
			}
		}
	}
	for i := range seedRare {
		_, err := db.ExecContext(ctx, fmt.Sprintf(`UPDATE requests SET agent = 'rare-bot', tool = 'rare_tool', decided_by = 'Cy',
			status = 'cancelled', outcome = '' WHERE seq = %d`, i*s.requests/seedRare*seedEntries+1))
		if err != nil {
			return err
		}
	}
	return nil
}

func columnsOf(ctx context.Context, db *sql.DB, table string) ([]string, error) {
	rows, err := db.QueryContext(ctx, "SELECT * FROM "+table+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	columns, err := rows.Columns()
	return columns, errors.Join(err, rows.Close())
}
