package store

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

type callback = approval.Callback

// callbackProgress is what changes as a callback is tried.
var callbackProgress = []field[callback]{
	moment("next_at", func(c *callback) *time.Time { return &c.NextAt }),
	text("sender", func(c *callback) *string { return &c.Sender }),
	number("failures", func(c *callback) *int { return &c.Failures }),
	moment("failed_at", func(c *callback) *time.Time { return &c.FailedAt }),
	text("failure", func(c *callback) *string { return &c.Failure }),
}

// callbacks leaves out the body, which may be large, and which only a send needs.
var callbacks = newTable("callbacks", slices.Concat([]field[callback]{
	number("seq", func(c *callback) *int64 { return &c.Seq }),
	text("id", func(c *callback) *string { return &c.ID }),
	text("receiver", func(c *callback) *string { return &c.Receiver }),
	text("request_id", func(c *callback) *string { return &c.RequestID }),
	text("agent", func(c *callback) *string { return &c.Agent }),
	text("project", func(c *callback) *string { return &c.Project }),
	text("type", func(c *callback) *string { return &c.Type }),
	moment("created_at", func(c *callback) *time.Time { return &c.CreatedAt }),
}, callbackProgress)...)

var insertCallback = newTable("callbacks", slices.Concat(callbacks.fields, []field[callback]{{column: "body"}})...).insertTo

// addCallbacks stores the callbacks that a change of a request has earned. Every write of a request
// passes here, so that no way of deciding or ending one can leave them out.
func (tx *Tx) addCallbacks(r *approval.Request, before approval.State) error {
	for _, callbackType := range r.CallbackTypes(before) {
		names := tx.directory.ReceiversOf(r.Agent, r.Project)
		if len(names) == 0 {
			return nil
		}
		var body bytes.Buffer
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false) // as in the API; an escape is six times the size
		if err := encoder.Encode(api.Callback{Type: callbackType, Timestamp: tx.Now, Data: r.Wire(tx.directory)}); err != nil {
			return fmt.Errorf("encode a callback of request %s: %w", r.ID, err)
		}
		for _, name := range names {
			c := callback{Receiver: name, RequestID: r.ID, Agent: r.Agent, Project: r.Project, Type: callbackType}
			if err := tx.addCallback(c, bytes.TrimSpace(body.Bytes())); err != nil {
				return fmt.Errorf("store a callback of request %s: %w", r.ID, err)
			}
		}
	}
	return nil
}

func (tx *Tx) addCallback(c approval.Callback, body []byte) error {
	earlier, err := tx.CallbacksOf(c.RequestID, c.Receiver)
	if err != nil {
		return err
	}
	if len(earlier) > 0 {
		c.NextAt = approval.AfterEarlier
	}
	c.Seq, err = tx.nextNumber(&tx.lastCallback, lastCallbackSeq)
	if err != nil {
		return err
	}
	c.ID = "msg_" + rand.Text()
	c.CreatedAt = tx.Now
	tx.commit.Callbacks = true
	return tx.execWithin(only(subject{ofCallbacks, c.RequestID}), insertCallback, append(values(callbacks.fields, &c), body)...)
}

var lastCallbackSeq = lookup{about: subject{kind: ofOthers}, query: selectHighest("seq", "callbacks")}

// SaveCallback stores how far the sending of a callback has come.
func (tx *Tx) SaveCallback(c approval.Callback) error {
	return tx.exec(`UPDATE callbacks SET `+assignments(callbackProgress)+` WHERE seq = ?`, append(values(callbackProgress, &c), c.Seq)...)
}

// DeleteCallback forgets a callback that this transaction has read.
func (tx *Tx) DeleteCallback(c approval.Callback) error {
	return tx.exec(`DELETE FROM callbacks WHERE seq = ?`, c.Seq)
}

// CallbackAgain returns a callback as it stands now, if it is still owed.
func (r Reader) CallbackAgain(c approval.Callback) (approval.Callback, error) {
	return callbacks.one(r, `WHERE seq = ? AND id = ?`, c.Seq, c.ID)
}

// CallbackBody returns what is posted for a callback.
func (r Reader) CallbackBody(c approval.Callback) (body []byte, err error) {
	err = r.row(`SELECT body FROM callbacks WHERE seq = ? AND id = ?`, []any{c.Seq, c.ID}, &body)
	return body, err
}

// CallbacksOf lists what a receiver is owed of one request, oldest first.
func (r Reader) CallbacksOf(requestID, receiver string) ([]approval.Callback, error) {
	all, err := callbacks.allOf(r, callbacksOf(requestID))
	return slices.DeleteFunc(all, func(c callback) bool { return c.Receiver != receiver }), err
}

// callbacksOf leaves the receiver out, and orders by a sum, so that no database picks an index that holds the whole backlog.
func callbacksOf(requestID string) lookup {
	return lookup{
		about: subject{ofCallbacks, requestID}, args: []any{requestID},
		query: callbacks.selectFrom + `WHERE request_id = ? ORDER BY seq + 0`,
	}
}

// AgentsWithDueCallbacks lists the agents for which DueCallbacks has some. It takes one step through the
// index for each agent, so its work does not grow with the backlog.
func (r Reader) AgentsWithDueCallbacks(receiver string, now time.Time) ([]string, error) {
	return column[string](r, `WITH RECURSIVE agents (name) AS (
		SELECT CAST('' AS TEXT) UNION ALL
		SELECT (SELECT agent FROM callbacks WHERE receiver = ? AND agent > name ORDER BY agent LIMIT 1) FROM agents WHERE name IS NOT NULL
		) SELECT name FROM agents WHERE name <> ''
		AND (SELECT next_at FROM callbacks WHERE receiver = ? AND agent = name AND sender = '' ORDER BY next_at LIMIT 1) <= ?`,
		receiver, receiver, micros(now))
}

// DueCallbacks lists up to limit of an agent's callbacks to a receiver that are due and that no node is sending, in their turn.
func (r Reader) DueCallbacks(receiver, agent string, now time.Time, limit int) ([]approval.Callback, error) {
	return callbacks.all(r, `WHERE receiver = ? AND agent = ? AND next_at <= ? AND sender = '' ORDER BY next_at, seq + 0 LIMIT ?`,
		receiver, agent, micros(now), limit)
}

// OldestCallbacks lists up to limit of all receivers' callbacks, oldest first.
func (r Reader) OldestCallbacks(limit int) ([]approval.Callback, error) {
	return callbacks.all(r, `ORDER BY seq LIMIT ?`, limit)
}

// OldestFailedCallbackTo finds, of the callbacks that have failed, the one that a receiver has been owed for longest.
func (r Reader) OldestFailedCallbackTo(receiver string) (approval.Callback, error) {
	return callbacks.one(r, `WHERE receiver = ? AND failed_at <> 0 ORDER BY created_at LIMIT 1`, receiver)
}

// LastFailedCallbackTo finds, of the callbacks that a receiver is still owed, the one that failed last.
func (r Reader) LastFailedCallbackTo(receiver string) (approval.Callback, error) {
	return callbacks.one(r, `WHERE receiver = ? AND failed_at <> 0 ORDER BY failed_at DESC LIMIT 1`, receiver)
}

// CountCallbacks counts what each receiver is owed. Its work grows with the backlog.
func (r Reader) CountCallbacks() (map[string]int, error) {
	counts := map[string]int{}
	err := r.rows(`SELECT receiver, count(*) FROM callbacks GROUP BY receiver`, nil, func(rows scanner) error {
		var name string
		var count int
		err := rows.Scan(&name, &count)
		counts[name] = count
		return err
	})
	return counts, err
}
