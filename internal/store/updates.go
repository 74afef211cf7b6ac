package store

import (
	"errors"
	"time"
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
	return tx.exec(`UPDATE chat_updates SET body = '' WHERE bot = ? AND id = ?`, u.Bot, u.ID)
}
