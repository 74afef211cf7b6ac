package store

import (
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// Posting is a card, with the little of its request that a reminder or a summary needs.
type Posting struct {
	RequestID string
	approval.Route
	MessageID approval.MessageID
	Failure   string

	Project   string
	Question  approval.Question
	Status    api.Status
	Outcome   api.Outcome
	Reason    api.Reason
	DecidedAt time.Time
}

// postingsFrom reads a join of cards and requests. Its callers write CROSS JOIN, which tells SQLite
// to start from the table on the left.
func postingsFrom(join string) table[Posting] {
	return newTable(join,
		text("cards.request_id", func(p *Posting) *string { return &p.RequestID }),
		spelled("cards.place", func(p *Posting) *approval.Place { return &p.Chat }),
		flag("cards.brief", func(p *Posting) *bool { return &p.Brief }),
		text("cards.message_id", func(p *Posting) *approval.MessageID { return &p.MessageID }),
		text("cards.failure", func(p *Posting) *string { return &p.Failure }),
		text("project", func(p *Posting) *string { return &p.Project }),
		object("question", func(p *Posting) *approval.Question { return &p.Question }),
		text("status", func(p *Posting) *api.Status { return &p.Status }),
		text("outcome", func(p *Posting) *api.Outcome { return &p.Outcome }),
		text("reason", func(p *Posting) *api.Reason { return &p.Reason }),
		moment("decided_at", func(p *Posting) *time.Time { return &p.DecidedAt }),
	)
}

var postings = postingsFrom("requests CROSS JOIN cards")

// unreminded holds for a request that has not had its reminder. A later copy of a card is not marked.
const unreminded = `NOT EXISTS (SELECT 1 FROM cards AS marked WHERE marked.request_id = requests.id AND marked.reminded)`

// ReminderPlan says when a request's one reminder is due: Before its expiry, but not in the first
// half of its life. A request that lives no longer than TooShort has none.
type ReminderPlan struct {
	Before, TooShort time.Duration
}

// DueAt applies the plan to one request, as RemindersDue does to all.
func (p ReminderPlan) DueAt(r *approval.Request) (due time.Time, planned bool) {
	life := r.ExpiresAt.Sub(r.CreatedAt)
	return r.ExpiresAt.Add(-min(p.Before, life/2)), life > p.TooShort
}

// RemindersDue lists up to limit pending requests whose reminders are due by a time, the first to expire first.
func (r Reader) RemindersDue(plan ReminderPlan, by time.Time, limit int) ([]string, error) {
	// An open request that is not approved is pending. In those words, no other index could serve.
	return column[string](r, `SELECT id FROM requests WHERE `+isOpen+` AND due_at <= ? AND status <> 'approved'
		AND expires_at - created_at > ? AND created_at + expires_at <= ?
		AND (SELECT max(CASE WHEN reminded THEN 1 ELSE 0 END) FROM cards WHERE cards.request_id = requests.id) = 0
		ORDER BY due_at, seq LIMIT ?`,
		micros(by.Add(plan.Before)), plan.TooShort.Microseconds(), 2*micros(by), limit)
}

// TakeReminders records that some requests have had their reminder. It returns the cards of those
// that had not had it before, the first to expire first.
func (tx *Tx) TakeReminders(requestIDs []string) ([]Posting, error) {
	var taken []Posting
	for _, id := range requestIDs {
		found, err := postings.all(tx.Reader, `WHERE requests.id = ? AND cards.request_id = requests.id AND `+unreminded, id)
		if err != nil {
			return nil, err
		}
		taken = append(taken, found...)
		if err := tx.exec(`UPDATE cards SET reminded = TRUE WHERE request_id = ?`, id); err != nil {
			return nil, err
		}
	}
	return taken, nil
}
