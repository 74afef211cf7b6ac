package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// Update is something from a chat service that waits for the leading node.
type Update struct {
	Bot, ID    int64
	ReceivedAt time.Time
	// Overtaken is when a later update had first arrived, if one came before this one.
	Overtaken time.Time
	Body      string
}

var updates = newTable("chat_updates",
	number("bot", func(u *Update) *int64 { return &u.Bot }),
	number("id", func(u *Update) *int64 { return &u.ID }),
	moment("received_at", func(u *Update) *time.Time { return &u.ReceivedAt }),
	moment("overtaken", func(u *Update) *time.Time { return &u.Overtaken }),
	text("body", func(u *Update) *string { return &u.Body }),
)

// AddUpdate keeps an update, unless it has come before. The body must be JSON, in UTF-8.
func (tx *Tx) AddUpdate(bot, id int64, body string) error {
	if err := tx.exec(`DELETE FROM chat_updates WHERE received_at <= ?`, micros(tx.Now.Add(-handledLife))); err != nil {
		return err
	}
	if _, err := updates.one(tx.Reader, `WHERE bot = ? AND id = ?`, bot, id); !errors.Is(err, ErrNotFound) {
		return err
	}
	update := Update{Bot: bot, ID: id, ReceivedAt: tx.Now, Body: body}
	err := tx.row(`SELECT coalesce(min(received_at), 0) FROM chat_updates WHERE bot = ? AND id > ?`,
		[]any{bot, id}, (*storedTime)(&update.Overtaken))
	if err != nil {
		return err
	}
	tx.commit.Cards = true // which is what wakes the leader
	return updates.insert(tx, &update)
}

// WaitingUpdates lists the first of a bot's updates that have not been handled.
func (r Reader) WaitingUpdates(bot int64) ([]Update, error) {
	return updates.all(r, `WHERE bot = ? AND body <> '' ORDER BY id LIMIT ?`, bot, DefaultPageSize)
}

// FinishUpdate erases a handled update's body.
func (tx *Tx) FinishUpdate(u Update) error {
	tx.quiet++
	return tx.exec(`UPDATE chat_updates SET body = '' WHERE bot = ? AND id = ?`, u.Bot, u.ID)
}

// ticketOrder maps a subject to the position of the last order that was given about it, and when it took effect.
const ticketOrder TicketKind = "order"

// Order places a write among others whose orders may arrive swapped.
type Order struct {
	Position int64
	// Sets is the subject on which this order has the last word, if there is one.
	Sets string
	// Yields is a further subject, on which a later order overrules this one too.
	Yields string
	// Marks is a wider subject, which this order touches without having the last word on it.
	Marks string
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

func (tx *Tx) noteOrder(subject string, position int64) error {
	last, _, err := tx.LastOrder(subject)
	if err != nil || subject == "" || last > position {
		return err
	}
	return tx.PutTicket(ticketOrder, subject, fmt.Sprint(position, tx.Now.UnixMicro()), handledLife)
}

// ticketUnbound maps a chat to when it was unbound.
const ticketUnbound TicketKind = "unbound"

// NoteUnbound keeps the moment for as long as an older order could still arrive.
func (tx *Tx) NoteUnbound(chat approval.ChatRef) error {
	return tx.PutTicket(ticketUnbound, chat.String(), tx.Now.Format(time.RFC3339Nano), handledLife)
}

// UnboundAt is zero unless exactly this chat and topic was unbound lately.
func (tx *Tx) UnboundAt(chat approval.ChatRef) (time.Time, error) {
	value, err := tx.Ticket(ticketUnbound, chat.String())
	if errors.Is(err, ErrNotFound) {
		return time.Time{}, nil
	} else if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339Nano, value)
}

type orderKey struct{}

// InOrder makes the Write that is given the returned context change nothing if a later order has
// come first. It is then refused with approval.CodeRepeated.
func InOrder(ctx context.Context, order Order) context.Context {
	return context.WithValue(ctx, orderKey{}, order)
}

func ordered(ctx context.Context, change func(*Tx) error) func(*Tx) error {
	order, ok := ctx.Value(orderKey{}).(Order)
	if !ok {
		return change
	}
	return func(tx *Tx) error {
		for _, subject := range []string{order.Sets, order.Yields} {
			if last, _, err := tx.LastOrder(subject); err != nil {
				return err
			} else if last > order.Position {
				return approval.Refuse(approval.CodeRepeated, "a later order has overruled this one")
			}
		}
		if order.Check != nil {
			if err := order.Check(tx); err != nil {
				return err
			}
		}
		// An order that found nothing to undo still counts: what it undoes may be on its way.
		result := change(tx)
		if order.Sets == "" || (result != nil && approval.CodeOf(result) != api.CodeNotFound) {
			return result
		}
		for _, subject := range []string{order.Sets, order.Marks} {
			if err := tx.noteOrder(subject, order.Position); err != nil {
				return err
			}
		}
		return result
	}
}
