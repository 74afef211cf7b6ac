package card

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
)

// How a request ended is worded here, for chats, terminals and the inbox alike. The words for a
// reason come from approval.Explain, since the agent is told the same.

// look is how a status or an outcome is shown: its icon in text, its tone on a page, and its words.
type look struct{ icon, tone, words string }

var statusLooks = map[api.Status]look{
	api.StatusPending:       {"⏳", "accent", "pending"},
	api.StatusApproved:      {"✅", "good", "approved"},
	api.StatusAnswered:      {"💬", "good", "answered"},
	api.StatusDenied:        {"❌", "bad", "denied"},
	api.StatusExpired:       {"⌛", "", "expired"},
	api.StatusCancelled:     {"🚫", "", "cancelled"},
	api.StatusUndeliverable: {"⚠️", "warn", "undeliverable"},
}

var outcomeLooks = map[api.Outcome]look{
	api.OutcomeRunning:   {"▶️", "good", "running"},
	api.OutcomeSucceeded: {"🟢", "good", "succeeded"},
	api.OutcomeFailed:    {"🔴", "warn", "failed"},
	api.OutcomeNotRun:    {"⚪", "warn", "not run"},
	api.OutcomeUnknown:   {"❓", "warn", "outcome unknown"},
}

// lookOf shows a code that the table lacks, as from a newer gate, as it is.
func lookOf[Code ~string](looks map[Code]look, code Code) look {
	return cmp.Or(looks[code], look{"❓", "warn", redact.Line(string(code))})
}

// statusLook has other words for a person's denial where that refuses no call.
func statusLook(r api.Request) look {
	deniedByPerson := r.Status == api.StatusDenied && r.Reason == api.ReasonPerson
	switch {
	case deniedByPerson && r.Kind == api.KindQuestion:
		return look{"⏭", "", "skipped"}
	case deniedByPerson && r.IsPlan() && r.Comment != "":
		return look{"✏️", "warn", "sent back"}
	}
	return lookOf(statusLooks, r.Status)
}

// Badge is how a request stands in a word or two, with the tone that colours it.
type Badge struct{ Tone, Label string }

// BadgeOf gives an approval's outcome too, so that "approved" never passes for "succeeded".
func BadgeOf(r api.Request) Badge {
	shown := statusLook(r)
	badge := Badge{shown.tone, Capitalised(shown.words)}
	if r.Status == api.StatusApproved && r.Outcome != "" {
		shown = lookOf(outcomeLooks, r.Outcome)
		badge = Badge{shown.tone, badge.Label + " · " + shown.words}
	}
	return badge
}

// Capitalised returns the gate's own words with a capital first letter.
func Capitalised(words string) string {
	if words == "" {
		return ""
	}
	return strings.ToUpper(words[:1]) + words[1:]
}

// Cause says who or what ended a request, as a safe line that can follow its Badge. It names a
// person only as they are enrolled, since plain text cannot set off a label that they chose.
func Cause(r api.Request) string {
	if r.Status == api.StatusPending {
		return ""
	}
	var t Text
	r.DecidedByActor = ""
	cause(&t, r, uncut, uncut)
	return strings.TrimLeft(t.String(), ": ")
}

// Outcome says what became of an approval that has one, as a safe line.
func Outcome(r api.Request) string {
	return lookOf(outcomeLooks, r.Outcome).words + outcomeReason(r)
}

// Explain puts a reason into a safe line that can follow a colon.
func Explain(reason api.Reason) string { return redact.Line(approval.Explain(reason)) }

// Sandboxed reports whether a request was let run unasked, inside the sandbox. Its reason would not
// tell, since that changes if the call then does not run.
func Sandboxed(r api.Request) bool {
	return r.DecidedBy == "" && r.DecidedBySurface == approval.SurfaceSandbox
}

// statusLine starts the line that says how a request stands.
func statusLine(t *Text, r api.Request) *Text {
	shown := statusLook(r)
	return t.line(shown.icon + " ").Bold(shown.words)
}

// endingLine says how a request ended, who or what ended it, and what grant they gave.
func endingLine(t *Text, r api.Request, mostNames, nameRoom int) {
	statusLine(t, r)
	cause(t, r, mostNames, nameRoom)
	grantGiven(t, r.Decision)
}

// cause continues a status with who or what brought it about.
func cause(t *Text, r api.Request, mostNames, nameRoom int) {
	switch {
	case r.Reason == api.ReasonPaused && r.Status == api.StatusDenied:
		t.Plain(": " + Explain(r.Reason))
	case r.DecidedBy == "" && r.DecidedBySurface == approval.SurfaceRule:
		t.Plain(" by "+plural(len(r.Rules), "rule")+" ").codeWithin(strings.Join(r.Rules, ", "), nameRoom)
	case r.DecidedBy == "" && r.DecidedBySurface == approval.SurfaceDefault:
		t.Plain(" by default")
	case Sandboxed(r):
		t.Plain(" to run inside the sandbox")
	case r.Reason == api.ReasonRepeat:
		t.Plain(": ").nameWithin(r.DecidedBy, nameRoom).Plain(" denied the same call a moment ago")
	case r.Reason == api.ReasonSessionStopped && r.Status == api.StatusDenied && r.DecidedBy != "":
		t.Plain(": ").nameWithin(r.DecidedBy, nameRoom).Plain(" stopped the agent's session")
	case r.DecidedBy == "":
		if r.Reason != "" && r.Status != api.StatusApproved {
			t.Plain(": " + Explain(r.Reason))
		}
	case r.DecidedBySurface == approval.SurfaceGrant:
		t.Plain(" by a standing grant from ").nameWithin(r.DecidedBy, nameRoom)
	default:
		decider(t, r, nameRoom)
		coApprovers(t, r, mostNames, nameRoom)
	}
}

// decider names who decided. Anyone can choose their own label, so the enrolled name is there too.
func decider(t *Text, r api.Request, nameRoom int) {
	label := cmp.Or(r.DecidedByActor, r.DecidedBy)
	t.Plain(" by ")
	if label == r.DecidedBy {
		t.nameWithin(label, nameRoom)
	} else {
		t.codeWithin(label, nameRoom)
	}
	if r.DecidedBySurface != "" {
		t.Plain(" via ").nameWithin(r.DecidedBySurface, nameRoom)
	}
	if strings.Contains(r.DecidedBy, ":") { // no enrolled name has one
		t.Plain(" (a guest)")
	} else if label != r.DecidedBy {
		t.Plain(" (enrolled as ").nameWithin(r.DecidedBy, nameRoom).Plain(")")
	}
}

// coApprovers adds up to most of a quorum's earlier approvers to an ending, and counts the rest.
func coApprovers(t *Text, r api.Request, most, nameRoom int) {
	names := approval.CoApprovers(r)
	for i, name := range names[:min(len(names), most)] {
		switch i {
		case 0:
			t.Plain(", with ")
		case len(names) - 1:
			t.Plain(" and ")
		default:
			t.Plain(", ")
		}
		t.nameWithin(name, nameRoom)
	}
	if len(names) > most {
		t.Plain(fmt.Sprintf(" and %d more", len(names)-most))
	}
}

// outcomeLine says what became of an approval.
func outcomeLine(t *Text, r api.Request) {
	if r.Status != api.StatusApproved {
		return
	}
	if r.Outcome == "" {
		t.line("⏳ not started yet")
		if r.Detached { // the words suit "in 3 hours" too, which is how Telegram shows a time
			t.Plain(": it runs if the agent comes back · Expires ").Time(r.ExpiresAt, r.ExpiresAt.UTC().Format("2 Jan 15:04 MST"))
		}
		return
	}
	shown := lookOf(outcomeLooks, r.Outcome)
	t.line(shown.icon + " ").Bold(shown.words).Plain(outcomeReason(r))
}

// outcomeReason continues an outcome with why the call did not run, or why its end is unknown.
func outcomeReason(r api.Request) string {
	switch {
	case r.Outcome == api.OutcomeNotRun:
		return ": " + Explain(r.Reason)
	case r.Outcome != api.OutcomeUnknown:
		return ""
	case r.Reason == api.ReasonRestored:
		return ": " + Explain(r.Reason)
	case r.Reason == api.ReasonNoReport, r.Reason == api.ReasonCutOff:
		return ": it started, and " + Explain(r.Reason)
	case r.Kind == api.KindStaged:
		return ": it started, and the gate cannot tell how it ended"
	}
	return ": it started, and the agent cannot tell how it ended"
}

// needsDetail reports whether an ending is one that somebody has to put right.
func needsDetail(r api.Request) bool {
	return r.Status == api.StatusUndeliverable || r.Status == api.StatusDenied && r.Decision == ""
}
