package store

import (
	"fmt"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/audit"
)

// sealPage is how many entries are in one statement. The time that SQLite's driver takes to bind
// parameters grows with the square of their number.
const sealPage = 32

// sealAudit chains the entries from before there was a chain, as they stand, and records that it did.
// Only an upgrade calls it.
func (tx *Tx) sealAudit() error {
	chain, err := tx.chain()
	if err != nil {
		return err
	}
	var key []byte
	if err := tx.row(`SELECT fingerprint_key FROM gate`, nil, &key); err != nil {
		return err
	}
	for {
		page, err := links.all(tx.Reader, `WHERE id >= ? ORDER BY id LIMIT ?`, chain.NextID(), sealPage)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			break
		}
		if err := tx.sealEntries(chain, page, key); err != nil {
			return err
		}
	}
	last := chain.Head().ID
	if last == 0 {
		return nil
	}
	removed, err := removedSpans.all(tx.Reader, `ORDER BY first_id`)
	if err != nil {
		return err
	}
	e := approval.Actor{}.Entry(approval.EventSealed, tx.Now)
	e.Detail = fmt.Sprintf("entries up to %d are from before the hash chain, and were sealed as they stood", last)
	if err := tx.addEntry(e, link{Gaps: audit.GapsDigest(removed)}); err != nil {
		return err
	}
	return tx.saveChain()
}

// sealEntries gives a request's state only to its last entry, since its earlier states are not known.
func (tx *Tx) sealEntries(chain *audit.Chain, page []link, key []byte) error {
	states := map[int64]audit.State{}
	var seqs []any // named one by one, or PostgreSQL may read every request for each page
	for _, l := range page {
		seqs = append(seqs, l.RequestSeq)
	}
	err := tx.rows(selectCovered+`WHERE seq IN (`+marks(len(seqs))+`)`, seqs, func(rows scanner) error {
		row := newCovered()
		if err := rows.Scan(row.targets()...); err != nil {
			return err
		}
		states[row.LastEntry] = row.current(key)
		return nil
	})
	if err != nil {
		return err
	}
	var args []any
	for _, l := range page {
		for _, gone := range audit.Unknown(chain.NextID(), l.ID-1) {
			chain.Add(gone)
			if err := removedSpans.insert(tx, &gone); err != nil {
				return err
			}
		}
		l.State = states[l.ID]
		hash := chain.Add(l.Span())
		args = append(args, l.ID, neverNull(l.Shown), neverNull(l.Decided), neverNull(l.Ended), l.Settled, neverNull(hash))
	}
	row := strings.ReplaceAll(`(CAST(? AS BIGINT), $, $, $, CAST(? AS BOOLEAN), $)`, "$", `CAST(? AS `+tx.store.dialect.bytesType+`)`)
	// The range keeps PostgreSQL, which knows nothing of the new table yet, from reading all of it for each page.
	return tx.exec(`WITH sealed (id, shown, decided, ended, settled, hash) AS (VALUES `+row+strings.Repeat(", "+row, len(page)-1)+`)
		UPDATE audit SET shown = sealed.shown, decided = sealed.decided, ended = sealed.ended, settled = sealed.settled, hash = sealed.hash
		FROM sealed WHERE audit.id = sealed.id AND audit.id >= ? AND audit.id <= ?`, append(args, page[0].ID, page[len(page)-1].ID)...)
}
