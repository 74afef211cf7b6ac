package store

import (
	"errors"
	"fmt"
	"time"

	"github.com/assent/assent/internal/approval"
)

// ticketOrder maps a subject to the position of the last order that was given about it, and when it took effect.
const ticketOrder TicketKind = "order"

// Order places a write among others whose orders may arrive swapped.
type Order struct {
	Position int64
	// Sets is the subject on which this order has the last word, if there is one.
	Sets string
	// Yields are further subjects, on which a later order overrules this one too.
	Yields []string
	// Marks are subjects that this order touches, though a later order on them does not overrule it.
	Marks []string
	// Check, if set, may refuse an order that no later one has overruled.
	Check func(*Tx) error
}

// LastOrder returns zeros if there has been no order about a subject lately.
func (tx *Tx) LastOrder(subject string) (position int64, at time.Time, err error) {
	value, err := tx.Ticket(ticketOrder, subject)
	if errors.Is(err, ErrNotFound) {
		return 0, at, nil
	} else if err != nil {
		return 0, at, err
	}
	var stamp int64
	_, err = fmt.Sscan(value, &position, &stamp)
	return position, time.UnixMicro(stamp), err
}

// check refuses an order that a later one has overruled. A nil order always passes.
func (o *Order) check(tx *Tx) error {
	if o == nil {
		return nil
	}
	for _, subject := range append([]string{o.Sets}, o.Yields...) {
		last, _, err := tx.LastOrder(subject)
		if err != nil {
			return err
		}
		if last > o.Position {
			return approval.Refuse(approval.CodeRepeated, "a later order has overruled this one")
		}
	}
	if o.Check == nil {
		return nil
	}
	return o.Check(tx)
}

// record makes the order the last about its subjects, unless a later one has touched them.
func (o *Order) record(tx *Tx) error {
	if o == nil {
		return nil
	}
	for _, subject := range append([]string{o.Sets}, o.Marks...) {
		last, _, err := tx.LastOrder(subject)
		if err == nil && subject != "" && last <= o.Position {
			err = tx.PutTicket(ticketOrder, subject, fmt.Sprint(o.Position, tx.Now.UnixMicro()), handledLife)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ticketUnbound maps a chat to when it was unbound.
const ticketUnbound TicketKind = "unbound"

// NoteUnbound keeps the moment for as long as an older order could still arrive.
func (tx *Tx) NoteUnbound(chat approval.Place) error {
	return tx.PutTicket(ticketUnbound, chat.String(), tx.Now.Format(time.RFC3339Nano), handledLife)
}

// UnboundAt is zero unless exactly this chat and topic was unbound lately.
func (tx *Tx) UnboundAt(chat approval.Place) (time.Time, error) {
	value, err := tx.Ticket(ticketUnbound, chat.String())
	if errors.Is(err, ErrNotFound) {
		return time.Time{}, nil
	} else if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339Nano, value)
}
