package approval

import (
	"slices"
	"time"

	"github.com/assent/assent/api"
)

// EscalationStage says how far one rule's escalation has come.
type EscalationStage string

// The stages.
const (
	EscalationPlanned EscalationStage = "planned"
	// EscalationSpared is for a rule that was met when its time came. It still escalates if a vote stops counting.
	EscalationSpared EscalationStage = "spared"
	EscalationDone   EscalationStage = "done"
)

// Escalation is what becomes of one rule's escalate_after, on one request.
type Escalation struct {
	Rule  string          `json:"rule"`
	After time.Duration   `json:"after"`
	Stage EscalationStage `json:"stage"`
	At    time.Time       `json:"at"` // when it is due, or once it is done, when that was
	// Added names those whom it let decide, as of that moment. It is for showing, never for authority.
	Added []string `json:"added,omitempty"`
	// VotedBefore names those whose approvals it does not make count, since they were given for
	// other rules. Otherwise time alone could complete a request.
	VotedBefore []string `json:"voted_before,omitempty"`
}

// escalationOf finds a requirement's escalation. After a reload the rule may be another by the same
// name, and then a shorter wait than it asks for does not serve it.
func (r *Request) escalationOf(q Requirement) (Escalation, bool) {
	return find(r.Escalations, func(e *Escalation) bool {
		return len(q.EscalateTo) > 0 && e.Rule == q.Rule && e.After >= time.Duration(q.EscalateAfter)
	})
}

// wouldAdd reports whether the person may decide for the requirement once it has escalated, and only then.
func (q Requirement) wouldAdd(p Person, r *Request) bool {
	return !p.Guest && !q.bars(p, r) && p.IsAmong(q.EscalateTo) && !q.admitsAtOnce(p, r)
}

// admitsByEscalation reports whether the person may decide for the requirement only because it has escalated.
func (q Requirement) admitsByEscalation(p Person, r *Request) bool {
	e, _ := r.escalationOf(q)
	return e.Stage == EscalationDone && q.wouldAdd(p, r)
}

func (r *Request) namesAddedBy(q Requirement, dir *Directory) []string {
	var names []string
	for _, p := range dir.People {
		if q.wouldAdd(p, r) {
			names = append(names, p.Name)
		}
	}
	return names
}

// votedTooEarly reports whether the person's vote is from before the escalation that admits them.
func (r *Request) votedTooEarly(q Requirement, p Person) bool {
	e, _ := r.escalationOf(q)
	return slices.Contains(e.VotedBefore, p.Name) && q.admitsByEscalation(p, r)
}

// MustVoteAgain reports whether the person has approved for one rule, and another has since escalated to them.
func (r *Request) MustVoteAgain(p Person) bool {
	return slices.ContainsFunc(r.Requirements, func(q Requirement) bool { return r.votedTooEarly(q, p) })
}

// DropVotes is for an edit. A rule that the votes met was answered in time, unless it had escalated
// already, so PlanEscalations then gives its approvers the whole wait again.
func (r *Request) DropVotes(dir *Directory) {
	for _, q := range r.Requirements {
		if r.Tally(q, dir) >= q.Needs() {
			r.Escalations = slices.DeleteFunc(r.Escalations, func(e Escalation) bool { return e.Rule == q.Rule && e.Stage != EscalationDone })
		}
	}
	r.Votes = nil
}

// PlanEscalations starts the wait of each rule that escalates before the request expires. After an
// edit, a rule that still applies keeps its time.
func (r *Request) PlanEscalations(now time.Time) {
	var planned []Escalation
	for _, q := range r.Requirements {
		e, found := r.escalationOf(q)
		if !found {
			after := time.Duration(q.EscalateAfter)
			e = Escalation{Rule: q.Rule, After: after, Stage: EscalationPlanned, At: now.Add(after).Truncate(time.Microsecond)}
		}
		e.VotedBefore = nil
		if len(q.EscalateTo) > 0 && e.At.Before(r.ExpiresAt) {
			planned = append(planned, e)
		}
	}
	r.Escalations = planned
}

// EscalatesAt is when the next rule is due to escalate; zero if none is. None is while a turn holds
// the cards, since nobody has been asked yet.
func (r *Request) EscalatesAt() (next time.Time) {
	if !r.Pending() || r.HeldBy != "" {
		return next
	}
	for _, e := range r.Escalations {
		if e.Stage == EscalationPlanned && (next.IsZero() || e.At.Before(next)) {
			next = e.At
		}
	}
	return next
}

// Escalate moves on each escalation whose time has come. It returns an audit entry for each rule
// that escalated, and reports whether the request changed at all.
func (r *Request) Escalate(now time.Time, dir *Directory) (entries []api.AuditEntry, changed bool) {
	if !r.Pending() || r.HeldBy != "" {
		return nil, false
	}
	for i := range r.Escalations {
		e := &r.Escalations[i]
		if e.Stage == EscalationDone || now.Before(e.At) {
			continue
		}
		q, _ := find(r.Requirements, func(q *Requirement) bool { return q.Rule == e.Rule })
		if r.Tally(q, dir) >= q.Needs() {
			changed = changed || e.Stage != EscalationSpared
			e.Stage = EscalationSpared
			continue
		}
		e.Stage, e.At, e.Added = EscalationDone, now, r.namesAddedBy(q, dir)
		for _, vote := range r.Votes {
			e.VotedBefore = append(e.VotedBefore, vote.Person)
		}
		entries = append(entries, r.escalationEntry(*e))
		changed = true
	}
	return entries, changed
}

func (r *Request) escalationEntry(e Escalation) api.AuditEntry {
	entry := r.Entry(EventEscalated, Actor{}, e.At)
	outcome := AllOf(e.Added) + " may decide too."
	if len(e.Added) == 0 {
		outcome = "its escalate_to adds nobody who is enrolled and may decide this."
	}
	entry.Detail = "Rule " + e.Rule + " was not met in time, so " + outcome
	return entry
}

// OnceEscalated is a copy of the request as it would be after all of its escalations. It is for
// asking whether waiting can help, and never for authority.
func (r *Request) OnceEscalated() *Request {
	later := r.Clone()
	for i := range later.Escalations {
		later.Escalations[i].Stage = EscalationDone
	}
	return later
}

// WillEscalate reports whether some rule may yet escalate.
func (r *Request) WillEscalate() bool {
	return slices.ContainsFunc(r.Escalations, func(e Escalation) bool { return e.Stage != EscalationDone })
}

// WireEscalations lists the escalations that have added someone, or are going to, the earliest first.
func (r *Request) WireEscalations(dir *Directory) []api.Escalation {
	var shown []api.Escalation
	for _, q := range r.Requirements {
		e, found := r.escalationOf(q)
		if !found {
			continue
		}
		done := e.Stage == EscalationDone
		coming := r.Pending() && r.HeldBy == "" && r.Tally(q, dir) < q.Needs()
		names := e.Added
		if r.Pending() {
			names = r.namesAddedBy(q, dir)
		}
		if (done || coming) && len(names) > 0 {
			shown = append(shown, api.Escalation{Rule: e.Rule, To: names, At: e.At, Escalated: done})
		}
	}
	slices.SortStableFunc(shown, func(a, b api.Escalation) int { return a.At.Compare(b.At) })
	return shown
}

// wireVotes marks the votes that are asked for again.
func (r *Request) wireVotes(dir *Directory) []api.Vote {
	votes := append([]api.Vote{}, r.Votes...)
	for i, vote := range votes {
		voter, enrolled := dir.Person(vote.Person)
		votes[i].AskedAgain = r.Pending() && enrolled && r.MustVoteAgain(voter)
	}
	return votes
}
