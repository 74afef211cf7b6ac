package store

import (
	"errors"
	"fmt"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/audit"
)

var removedSpans = newTable("audit_removed",
	number("first_id", func(s *audit.Span) *int64 { return &s.First }),
	number("last_id", func(s *audit.Span) *int64 { return &s.Last }),
	number("latest", func(s *audit.Span) *int64 { return &s.Latest }),
	hashed("hash", func(s *audit.Span) *audit.Digest { return &s.Hash }),
)

// ErrUnaccounted is returned by Prune if entries were removed in the name of retention, but not by it.
// Another `pruned` entry would vouch for that removal too.
var ErrUnaccounted = errors.New("the audit has gaps that retention did not make, so nothing more is deleted; run `assent audit verify`")

// spansOf returns the leaves of some entries as they stand. An entry that was edited so leaves a
// wrong hash behind, and the edit still shows when the entry has gone.
func (tx *Tx) spansOf(clauses string, args ...any) ([]audit.Span, error) {
	var spans []audit.Span
	err := links.each(tx.Reader, clauses, args, func(l *link) error {
		spans = append(spans, l.Span())
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the entries to remove: %w", err)
	}
	return spans, nil
}

// recordRemoval notes the entries that are about to be deleted, and adds the entry that accounts
// for them and for all that went before. Neighbours are joined, so the notes grow with the entries that
// stay, and not with those that have gone.
func (tx *Tx) recordRemoval(going []audit.Span, e api.AuditEntry) error {
	before, err := removedSpans.all(tx.Reader, `ORDER BY first_id`)
	if err != nil {
		return fmt.Errorf("read what was removed before: %w", err)
	}
	var accounted []byte
	err = tx.row(`SELECT gaps FROM audit WHERE request_seq = 0 AND length(gaps) > 0 ORDER BY id DESC LIMIT 1`, nil, &accounted)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return fmt.Errorf("read the entry of the last removal: %w", err)
	}
	if !audit.GapsDigest(before).Equal(accounted) {
		return ErrUnaccounted
	}
	lastOf := make(map[int64]int64, len(before))
	for _, s := range before {
		lastOf[s.First] = s.Last
	}
	after := audit.Join(append(before, going...))
	for _, s := range after {
		if lastOf[s.First] == s.Last {
			continue
		}
		if err := tx.exec(`DELETE FROM audit_removed WHERE first_id >= ? AND first_id <= ?`, s.First, s.Last); err != nil {
			return err
		}
		if err := removedSpans.insert(tx, &s); err != nil {
			return err
		}
	}
	return tx.addEntry(e, link{Gaps: audit.GapsDigest(after)})
}
