package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/audit"
)

// pruneBatch keeps each transaction short, since every other writer waits for it.
const pruneBatch = 128

// prunable selects, from a range of seqs, the ended requests that nothing has touched since a time
// and nothing still needs. The newest card stays because the next one's id follows from it, and
// the reconciler remembers cards by id.
const prunable = `WHERE seq > ? AND seq <= ? AND due_at = 0
	AND NOT EXISTS (SELECT 1 FROM audit WHERE audit.request_seq = requests.seq AND audit.at >= ?)
	AND NOT EXISTS (SELECT 1 FROM cards WHERE cards.request_id = requests.id
		AND (cards.shown < cards.wanted AND cards.failure = '' OR cards.id = (SELECT max(id) FROM cards)))
	AND NOT EXISTS (SELECT 1 FROM callbacks WHERE callbacks.request_id = requests.id)
	AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.request_id = requests.id)
	AND id NOT IN (SELECT request_id FROM grants WHERE expires_at > ?)
	AND id NOT IN (SELECT value FROM tickets WHERE kind = 'denied' AND expires_at > ?)`

// Prune deletes the requests that ended before a time, with their cards and entries, and the other
// entries, messages and agents' sessions from before it. Several nodes may call it at once.
//
// Each batch adds its own audit entry before it deletes any. So the newest entry always stays, and
// accounts for every gap in the chain.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	for after := int64(0); ; {
		batch, err := digests.all(s.Read(ctx), `WHERE seq > ? ORDER BY seq LIMIT ?`, after, pruneBatch)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(batch, func(d Digest) bool { return d.CreatedAt.Before(before) }) {
			break
		}
		last := batch[len(batch)-1].Seq
		if err := s.Write(ctx, func(tx *Tx) error { return tx.pruneRequests(after, last, before) }); err != nil {
			return err
		}
		after = last
	}
	for more := true; more; {
		err := s.Write(ctx, func(tx *Tx) (err error) {
			more, err = tx.pruneEntries(before)
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.Write(ctx, func(tx *Tx) error {
		for _, statement := range [...]string{
			`DELETE FROM grants WHERE expires_at < ?`,
			`DELETE FROM outbox WHERE created_at < ?`, // for a service that is no longer set up
			`DELETE FROM summaries WHERE CASE last_missed WHEN 0 THEN covered_until ELSE last_missed END < ?`,
			`DELETE FROM notices WHERE created_at < ?`,
			`DELETE FROM agent_sessions WHERE heard_at < ?`,
		} {
			if err := tx.execute(statement, micros(before)); err != nil {
				return err
			}
		}
		return tx.execute(`DELETE FROM agent_loads WHERE pending = 0 AND unclaimed = 0`)
	})
}

func (tx *Tx) pruneRequests(after, last int64, before time.Time) error {
	old, err := digests.all(tx.Reader, prunable, after, last, micros(before), micros(tx.Now), micros(tx.Now))
	if err != nil {
		return err
	}
	if len(old) == 0 {
		return nil
	}
	var going []audit.Span
	for _, d := range old {
		spans, err := tx.spansOf(`WHERE request_seq = ?`, d.Seq)
		if err != nil {
			return err
		}
		going = append(going, spans...)
	}
	if err := tx.recordRemoval(going, prunedEntry("requests", len(old), before, tx.Now)); err != nil {
		return err
	}
	for _, d := range old {
		// Otherwise a later write in this transaction could still find it, and add an entry for it.
		maps.DeleteFunc(tx.requests, func(_ string, r *request) bool { return r.Seq == d.Seq })
		for _, statement := range [...]string{
			`DELETE FROM cards WHERE request_id = (SELECT id FROM requests WHERE seq = ?)`,
			`DELETE FROM audit WHERE request_seq = ?`,
			`DELETE FROM requests WHERE seq = ?`,
		} {
			if err := tx.exec(statement, d.Seq); err != nil {
				return err
			}
		}
	}
	return nil
}

// pruneEntries deletes some of the old entries that concern no one request. The one that says how
// much of the chain was sealed after the fact stays.
func (tx *Tx) pruneEntries(before time.Time) (more bool, err error) {
	const old = `WHERE request_seq = 0 AND at < ? AND event <> '` + approval.EventSealed + `'`
	going, err := tx.spansOf(old+` ORDER BY id LIMIT ?`, micros(before), pruneBatch)
	if err != nil {
		return false, err
	}
	if len(going) == 0 {
		return false, nil
	}
	if err := tx.recordRemoval(going, prunedEntry("other entries", len(going), before, tx.Now)); err != nil {
		return false, err
	}
	return len(going) == pruneBatch, tx.exec(`DELETE FROM audit `+old+` AND id <= ?`, micros(before), going[len(going)-1].Last)
}

func prunedEntry(what string, count int, before, now time.Time) api.AuditEntry {
	e := approval.Actor{}.Entry(approval.EventPruned, now)
	e.Detail = fmt.Sprintf("%s from before %s: %d", what, before.UTC().Format(time.RFC3339), count)
	return e
}
