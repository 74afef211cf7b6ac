package store

import (
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

type entry = api.AuditEntry

var entryFields = []field[entry]{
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
}

var (
	entries = newTable("audit", entryFields...)
	// Entries are indexed by their request's seq, which rises, where its random id would scatter writes.
	insertEntry = newTable("audit", append(entryFields, field[entry]{column: "request_seq"})...).insertTo
)

// firstOfRequest marks the entry whose own id becomes its request's seq.
const firstOfRequest = -1

// Audit records something that concerns no one request.
func (tx *Tx) Audit(e api.AuditEntry) error {
	_, err := tx.audit(e, 0)
	return err
}

// AuditRequest records something about a request that leaves its state as it is.
func (tx *Tx) AuditRequest(r *approval.Request, e api.AuditEntry) error {
	tx.step(r, e)
	_, err := tx.audit(e, r.Seq)
	return err
}

// audit numbers entries without gaps, so that a reader can tell whether it has missed one.
func (tx *Tx) audit(e api.AuditEntry, requestSeq int64) (id int64, err error) {
	if tx.lastEntry == 0 {
		tx.lastEntry, err = tx.LastEntryID()
		if err != nil {
			return 0, err
		}
	}
	tx.lastEntry++
	e.ID = tx.lastEntry
	if requestSeq == firstOfRequest {
		requestSeq = e.ID
	}
	tx.commit.Entries = append(tx.commit.Entries, e)
	return e.ID, tx.exec(insertEntry, append(values(entryFields, &e), requestSeq)...)
}

// LastEntryID is the id of the newest audit entry, or 0.
func (r Reader) LastEntryID() (id int64, err error) {
	err = r.row(`SELECT coalesce(max(id), 0) FROM audit`, nil, &id)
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
