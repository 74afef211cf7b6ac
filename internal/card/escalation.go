package card

import (
	"slices"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
)

// The room of the two lines about escalation, which a card keeps free only if its rules can escalate.
const (
	escalationNameRoom = 120
	escalationUnits    = 2 * (escalationNameRoom + 70)
	escalationSpans    = 4
)

// escalationRoom is how much of a card the request's lines about escalation could come to take.
func escalationRoom(r *approval.Request) (units, spans int) {
	if slices.ContainsFunc(r.Requirements, func(q approval.Requirement) bool { return len(q.EscalateTo) > 0 }) {
		return escalationUnits, escalationSpans
	}
	return 0, 0
}

// escalations says to whom a request has been escalated, and to whom it will be next.
func escalations(t *Text, r api.Request, now time.Time, room int) {
	var added []string
	for _, e := range r.Escalations {
		if e.Escalated {
			added = append(added, e.To...)
		}
	}
	if len(added) > 0 {
		slices.Sort(added)
		people(t.line("⏫ Escalated to "), slices.Compact(added), room)
	}
	next := slices.IndexFunc(r.Escalations, func(e api.Escalation) bool { return !e.Escalated })
	if next >= 0 {
		e := r.Escalations[next]
		people(t.line("⏳ Escalates to "), e.To, room)
		t.Plain(" ").Time(e.At, "in "+Remaining(e.At.Sub(now)))
	}
}

// people lists names in one span at most.
func people(t *Text, names []string, room int) {
	list := approval.AllOf(names)
	couldLink := slices.ContainsFunc(names, func(name string) bool { return !inert(name) })
	if couldLink || units(list) > room {
		t.codeWithin(list, room)
		return
	}
	t.Plain(list)
}

// Escalation words one escalation as a safe line that can follow a request's id.
func Escalation(e api.Escalation, now time.Time) string {
	names := redact.Line(approval.AllOf(e.To))
	if e.Escalated {
		return "was escalated to " + names
	}
	return "escalates to " + names + " in " + Remaining(e.At.Sub(now))
}

// withoutGrantsFor takes the standing approvals off the private card of someone who could not give
// one, as after an escalation to them.
func withoutGrantsFor(c approval.Card, r *approval.Request, wire api.Request, dir *approval.Directory) api.Request {
	owner, isPrivate := dir.PersonByAccount(c.Chat.Owner())
	if isPrivate && len(r.Escalations) > 0 && !r.MayGrant(owner) {
		wire.Always, wire.ForSession = "", ""
	}
	return wire
}
