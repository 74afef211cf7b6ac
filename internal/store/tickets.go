package store

import (
	"time"
)

// TicketKind is a family of short-lived facts.
type TicketKind string

// The kinds of ticket.
const (
	TicketPairing  TicketKind = "pairing"  // a code's hash → the name that it enrols
	TicketGuesses  TicketKind = "guesses"  // an account → its wrong codes
	TicketDenied   TicketKind = "denied"   // a call's identity → the request in which a person denied it
	TicketRefusals TicketKind = "refusals" // an agent and a sort of refusal → how many it has had
	ticketHandled  TicketKind = "handled"  // a chat update whose effect is stored
)

// Ticket returns a value that has not run out.
func (tx *Tx) Ticket(kind TicketKind, name string) (value string, err error) {
	var expires int64
	if err := tx.lookUp(ticketNamed(kind, name), &value, &expires); err != nil {
		return "", err
	}
	if expires <= micros(tx.Now) {
		return "", ErrNotFound
	}
	return value, nil
}

func ticketNamed(kind TicketKind, name string) lookup {
	return lookup{
		about: subject{ofTicket, name}, args: []any{string(kind), name},
		query: `SELECT value, expires_at FROM tickets WHERE kind = ? AND name = ?`,
	}
}

// PutTicket stores a value for a while, and drops the tickets that have run out.
func (tx *Tx) PutTicket(kind TicketKind, name, value string, life time.Duration) error {
	changes := only(subject{ofTicket, name}) // one that has run out reads the same as none
	if err := tx.execWithin(changes, `DELETE FROM tickets WHERE expires_at <= ?`, micros(tx.Now)); err != nil {
		return err
	}
	return tx.execWithin(changes, `INSERT INTO tickets (kind, name, value, expires_at) VALUES (?, ?, ?, ?)
		ON CONFLICT (kind, name) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at`,
		string(kind), name, value, micros(tx.Now.Add(life)))
}

// TicketNames lists the tickets of a kind that hold the value, and have not run out, oldest first.
func (tx *Tx) TicketNames(kind TicketKind, value string) ([]string, error) {
	return column[string](tx.Reader, `SELECT name FROM tickets WHERE kind = ? AND value = ? AND expires_at > ? ORDER BY expires_at, name`,
		string(kind), value, micros(tx.Now))
}

// DeleteTickets drops every ticket of a kind that holds the value.
func (tx *Tx) DeleteTickets(kind TicketKind, value string) error {
	return tx.exec(`DELETE FROM tickets WHERE kind = ? AND value = ?`, string(kind), value)
}
