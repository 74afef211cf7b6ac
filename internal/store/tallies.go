package store

import (
	"time"
)

// Tally counts the requests that ended in a span of time from Start.
type Tally struct {
	Start            time.Time
	Approved, Denied int // by a person
	Automatic        int // by a rule, a grant, a default or the pause switch
	Unanswered       int // expired, cancelled or undeliverable
}

// Add adds the counts of another tally.
func (t *Tally) Add(other Tally) {
	t.Approved += other.Approved
	t.Denied += other.Denied
	t.Automatic += other.Automatic
	t.Unanswered += other.Unanswered
}

// Tally counts how requests ended from one time until just before another, in some projects or in all. It
// leaves out questions.
func (r Reader) Tally(from, to time.Time, projects ...string) (Tally, error) {
	var where conditions
	where.add(`decided_at >= ? AND decided_at < ? AND kind <> 'question'`, micros(from), micros(to))
	where.oneOf("project", projects)
	t := Tally{Start: from}
	var decided, ended int
	err := r.row(`SELECT
		count(*) FILTER (WHERE status = 'approved' AND `+answeredTerm+`),
		count(*) FILTER (WHERE status = 'denied' AND `+answeredTerm+`),
		count(*) FILTER (WHERE status IN ('approved', 'denied')),
		count(*)
		FROM requests `+where.clause(), where.args, &t.Approved, &t.Denied, &decided, &ended)
	t.Automatic, t.Unanswered = decided-t.Approved-t.Denied, ended-decided
	return t, err
}
