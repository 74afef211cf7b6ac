package store

import (
	"fmt"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/audit"
)

type entry = api.AuditEntry

// entries is what people read of the audit. It is written as links.
var entries = newTable("audit",
	number("id", func(e *entry) *int64 { return &e.ID }),
	moment("at", func(e *entry) *time.Time { return &e.At }),
	text("event", func(e *entry) *string { return &e.Event }),
	text("request_id", func(e *entry) *string { return &e.RequestID }),
	text("agent", func(e *entry) *string { return &e.Agent }),
	text("tool", func(e *entry) *string { return &e.Tool }),
	text("project", func(e *entry) *string { return &e.Project }),
	text("decision", func(e *entry) *api.Decision { return &e.Decision }),
	text("reason", func(e *entry) *string { return &e.Reason }),
	text("person", func(e *entry) *string { return &e.Person }),
	text("actor", func(e *entry) *string { return &e.Actor }),
	text("surface", func(e *entry) *string { return &e.Surface }),
	text("chat", func(e *entry) *string { return &e.Chat }),
	freeText("detail", func(e *entry) *string { return &e.Detail }),
)

// Audit records something that concerns no one request.
func (tx *Tx) Audit(e api.AuditEntry) error { return tx.addEntry(e, link{}) }

// AuditRequest records something about a request that leaves its state as it is. The zero request
// stands for one that could not be found.
func (tx *Tx) AuditRequest(r *approval.Request, e api.AuditEntry) error {
	if r.ID == "" {
		tx.step(r, e)
		return tx.Audit(e)
	}
	if _, err := tx.stored(r.ID); err != nil {
		return fmt.Errorf("read request %s for its audit entry: %w", r.ID, err)
	}
	return tx.auditChange(r, e, tx.covered[r.ID].current(tx.key()))
}

// auditChange records how a request's row stands, and the state in which it was found.
func (tx *Tx) auditChange(r *approval.Request, e api.AuditEntry, found audit.State) error {
	tx.step(r, e)
	return tx.addEntry(e, link{RequestSeq: r.Seq, Found: found.Sum(), State: tx.covered[r.ID].current(tx.key())})
}

func (tx *Tx) key() []byte { return tx.store.key }

// LastEntryID is the id of the newest audit entry, or 0.
func (r Reader) LastEntryID() (id int64, err error) {
	err = r.row(selectHighest("id", "audit"), nil, &id)
	return id, err
}

// EntriesAfter returns up to MaxPageSize entries that follow an id, oldest first.
func (r Reader) EntriesAfter(id int64) ([]api.AuditEntry, error) {
	return entries.all(r, `WHERE id > ? ORDER BY id LIMIT ?`, id, MaxPageSize)
}

// AuditFilter selects a page of the audit. An empty RequestID selects every entry.
type AuditFilter struct {
	RequestID string
	// Related adds what happened elsewhere and bears on that request: pauses and resumes while it
	// was open, the revocation of its grant, and the resuming of its session.
	Related bool
	// Projects is the reader's limit. It selects what approval.EntryReadableBy allows.
	Projects []string
	Page
}

// Entries returns one page, newest first, and the Before of the next page, or 0.
func (r Reader) Entries(filter AuditFilter) (page []api.AuditEntry, next int64, err error) {
	var where conditions
	if !storable(filter.RequestID) {
		return nil, 0, nil
	}
	if filter.RequestID != "" {
		where.add(`request_seq = (SELECT seq FROM requests WHERE id = ?)`, filter.RequestID)
	}
	if len(filter.Projects) > 0 {
		var theirs conditions
		theirs.oneOf("project", filter.Projects)
		where.add(`(`+theirs.terms[0]+` OR project = '' AND event IN ('paused', 'resumed'))`, theirs.args...)
	}
	clauses, args := where.page("id", filter.Page)
	page, err = entries.all(r, clauses, args...)
	if err != nil {
		return nil, 0, err
	}
	if filter.Related && filter.RequestID != "" {
		page, err = r.withRelated(page, filter)
	}
	if len(page) > filter.size() {
		page = page[:filter.size()]
		next = page[len(page)-1].ID
	}
	return page, next, err
}
