package store

import (
	"crypto/rand"
	"time"

	"github.com/assent/assent/internal/approval"
)

type outgoing = approval.Outgoing

var outbox = newTable("outbox",
	number("seq", func(o *outgoing) *int64 { return &o.Seq }),
	text("id", func(o *outgoing) *string { return &o.ID }),
	moment("created_at", func(o *outgoing) *time.Time { return &o.CreatedAt }),
	field[outgoing]{column: "service", value: func(o *outgoing) any { return o.Chat.Service }},
	spelled("place", func(o *outgoing) *approval.Place { return &o.Chat }),
	object("body", func(o *outgoing) *outgoing { return o }),
)

// AddOutgoing stores a message for the leading node to send. The caller limits how many an agent
// can cause, and adds none for a service that is not running.
func (tx *Tx) AddOutgoing(o approval.Outgoing) error {
	if err := tx.row(`SELECT coalesce(max(seq), 0) + 1 FROM outbox`, nil, &o.Seq); err != nil {
		return err
	}
	o.ID, o.CreatedAt = rand.Text(), tx.Now
	tx.commit.Outbox = true
	return outbox.insert(tx, &o)
}

// Outbox lists the messages that wait for a service's chats, oldest first.
func (r Reader) Outbox(service string) ([]approval.Outgoing, error) {
	return outbox.all(r, `WHERE service = ? ORDER BY seq`, service)
}

// DeleteOutgoing forgets a message. A repeat changes nothing.
func (tx *Tx) DeleteOutgoing(o approval.Outgoing) error {
	return tx.exec(`DELETE FROM outbox WHERE seq = ? AND id = ?`, o.Seq, o.ID)
}
