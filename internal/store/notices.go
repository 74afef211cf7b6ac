package store

import (
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// Notices are bounded by agent and not by person, so that one agent cannot push out another's.
const (
	noticeLife      = 7 * 24 * time.Hour
	noticesPerAgent = 200
)

type notice = approval.Notice

var notices = newTable("notices",
	number("seq", func(n *notice) *int64 { return &n.Seq }),
	moment("created_at", func(n *notice) *time.Time { return &n.CreatedAt }),
	text("kind", func(n *notice) *approval.OutgoingKind { return &n.Kind }),
	text("person", func(n *notice) *string { return &n.Person }),
	text("agent", func(n *notice) *string { return &n.Agent }),
	object("origin", func(n *notice) *api.Origin { return &n.Origin }),
	text("project", func(n *notice) *string { return &n.Project }),
	text("session", func(n *notice) *string { return &n.Session }),
	freeText("body", func(n *notice) *string { return &n.Text }),
	number("chats", func(n *notice) *int { return &n.Chats }),
	text("idempotency_key", func(n *notice) *string { return &n.IdempotencyKey }),
	text("body_fingerprint", func(n *notice) *string { return &n.BodyFingerprint }),
)

// AddNotice stores a notice as made now, and drops those that are too old or too many.
func (tx *Tx) AddNotice(n approval.Notice) error {
	if err := tx.row(`SELECT coalesce(max(seq), 0) + 1 FROM notices`, nil, &n.Seq); err != nil {
		return err
	}
	n.CreatedAt = tx.Now
	if err := notices.insert(tx, &n); err != nil {
		return err
	}
	if err := tx.exec(`DELETE FROM notices WHERE created_at <= ?`, micros(tx.Now.Add(-noticeLife))); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM notices WHERE agent = ?
		AND seq NOT IN (SELECT seq FROM notices WHERE agent = ? ORDER BY seq DESC LIMIT ?)`, n.Agent, n.Agent, noticesPerAgent)
}

// NoticeByKey finds the notice that an agent sent with an idempotency key. An empty key finds none.
func (r Reader) NoticeByKey(agent, key string) (approval.Notice, error) {
	return notices.one(r, `WHERE agent = ? AND idempotency_key = ? AND idempotency_key <> ''`, agent, key)
}

// CountNoticesLike counts what a notice's agent has sent after a time: its own notices if this is
// one, and otherwise the news of its turns.
func (r Reader) CountNoticesLike(n approval.Notice, after time.Time) (count int, err error) {
	kinds := `kind <> 'notice'`
	if n.Kind == approval.OutgoingNotice {
		kinds = `kind = 'notice'`
	}
	err = r.row(`SELECT count(*) FROM notices WHERE agent = ? AND created_at > ? AND `+kinds, []any{n.Agent, micros(after)}, &count)
	return count, err
}

// NoticesOf lists up to limit of a person's notices, newest first, in some projects or in all.
func (r Reader) NoticesOf(person string, now time.Time, limit int, projects ...string) ([]approval.Notice, error) {
	var where conditions
	where.add(`person = ? AND created_at > ?`, person, micros(now.Add(-noticeLife)))
	where.oneOf("project", projects)
	return notices.all(r, where.clause()+` ORDER BY seq DESC LIMIT ?`, append(where.args, limit)...)
}

// DeleteNoticesOf forgets what a person was told.
func (tx *Tx) DeleteNoticesOf(person string) error {
	return tx.exec(`DELETE FROM notices WHERE person = ?`, person)
}
