package store

import (
	"fmt"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/audit"
)

// link is an entry with every column, as the chain covers it.
type link = audit.Entry

var links = newTable("audit",
	number("id", func(l *link) *int64 { return &l.ID }),
	number("at", func(l *link) *int64 { return &l.At }),
	text("event", func(l *link) *audit.Text { return &l.Event }),
	text("request_id", func(l *link) *audit.Text { return &l.RequestID }),
	// Entries are indexed by their request's seq, which rises, where its random id would scatter writes.
	number("request_seq", func(l *link) *int64 { return &l.RequestSeq }),
	text("agent", func(l *link) *audit.Text { return &l.Agent }),
	text("tool", func(l *link) *audit.Text { return &l.Tool }),
	text("project", func(l *link) *audit.Text { return &l.Project }),
	text("decision", func(l *link) *audit.Text { return &l.Decision }),
	text("reason", func(l *link) *audit.Text { return &l.Reason }),
	text("person", func(l *link) *audit.Text { return &l.Person }),
	text("actor", func(l *link) *audit.Text { return &l.Actor }),
	text("surface", func(l *link) *audit.Text { return &l.Surface }),
	text("chat", func(l *link) *audit.Text { return &l.Chat }),
	freeText("detail", func(l *link) *string { return (*string)(&l.Detail) }),
	hashed("found", func(l *link) *audit.Digest { return &l.Found }),
	hashed("shown", func(l *link) *audit.Digest { return &l.Shown }),
	hashed("decided", func(l *link) *audit.Digest { return &l.Decided }),
	hashed("ended", func(l *link) *audit.Digest { return &l.Ended }),
	flag("settled", func(l *link) *bool { return &l.Settled }),
	hashed("gaps", func(l *link) *audit.Digest { return &l.Gaps }),
	hashed("hash", func(l *link) *audit.Digest { return &l.Hash }),
)

func hashed[T any](column string, at func(*T) *audit.Digest) field[T] {
	return field[T]{
		column: column,
		value:  func(t *T) any { return neverNull(*at(t)) },
		target: func(t *T) any { return (*[]byte)(at(t)) },
	}
}

// neverNull is a digest as a driver must be given it.
func neverNull(d audit.Digest) []byte { return append([]byte{}, d...) }

// chainEnd is where the chain ends, within one transaction. It comes with the writers' lock and goes
// back with the commit, so a transaction that is rolled back leaves nothing of itself in it.
type chainEnd struct {
	stored []byte
	chain  *audit.Chain // nil until the transaction has a use for it
}

func (tx *Tx) chain() (*audit.Chain, error) {
	if tx.end.chain != nil {
		return tx.end.chain, nil
	}
	chain, err := audit.LoadChain(tx.end.stored)
	if err != nil {
		return nil, fmt.Errorf("%w; restore a backup", err)
	}
	tx.end.chain = chain
	return chain, nil
}

// saveChain is one statement for all of a transaction's entries.
func (tx *Tx) saveChain() error {
	if tx.end.chain == nil {
		return nil
	}
	return tx.execute(`UPDATE gate SET audit_chain = ?`, tx.end.chain.Bytes())
}

// addEntry completes a link from an entry, and adds it to the chain. It numbers entries without
// gaps, so that a reader can tell whether it has missed one.
func (tx *Tx) addEntry(e api.AuditEntry, l link) error {
	chain, err := tx.chain()
	if err != nil {
		return err
	}
	e.ID = chain.NextID()
	l.ID, l.At, l.Event, l.RequestID = e.ID, micros(e.At), audit.Text(e.Event), audit.Text(e.RequestID)
	l.Agent, l.Tool, l.Project = audit.Text(e.Agent), audit.Text(e.Tool), audit.Text(e.Project)
	l.Decision, l.Reason, l.Detail = audit.Text(e.Decision), audit.Text(e.Reason), audit.Text(e.Detail)
	l.Person, l.Actor, l.Surface, l.Chat = audit.Text(e.Person), audit.Text(e.Actor), audit.Text(e.Surface), audit.Text(e.Chat)
	l.Hash = chain.Add(l.Span())
	tx.commit.Entries = append(tx.commit.Entries, e)
	if err := tx.execWithin(only(), links.insertTo, values(links.fields, &l)...); err != nil {
		return fmt.Errorf("add entry %d to the audit: %w", l.ID, err)
	}
	return nil
}

// AuditHead is the head that the gate last noted. It checks nothing.
func (r Reader) AuditHead() (audit.Head, error) {
	var stored []byte
	if err := r.row(`SELECT audit_chain FROM gate`, nil, &stored); err != nil {
		return audit.Head{}, fmt.Errorf("read where the audit ends: %w", err)
	}
	chain, err := audit.LoadChain(stored)
	if err != nil {
		return audit.Head{}, audit.Changed("%v", err)
	}
	return chain.Head(), nil
}
