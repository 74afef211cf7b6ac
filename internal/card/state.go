package card

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
)

// Remaining words a time left by its two largest units, such as "9m 58s" or "2h". A part of a
// second counts as one, so "0s" means that time is up.
func Remaining(d time.Duration) string {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	seconds := max(int64(d/time.Second), 0)
	if d%time.Second > 0 {
		seconds++
	}
	words := func(large int64, largeUnit string, small int64, smallUnit string) string {
		if small == 0 {
			return fmt.Sprint(large, largeUnit)
		}
		return fmt.Sprintf("%d%s %d%s", large, largeUnit, small, smallUnit)
	}
	switch {
	case seconds >= day:
		return words(seconds/day, "d", seconds%day/hour, "h")
	case seconds >= hour:
		return words(seconds/hour, "h", seconds%hour/minute, "m")
	case seconds >= minute:
		return words(seconds/minute, "m", seconds%minute, "s")
	}
	return fmt.Sprint(seconds, "s")
}

// waiting says who can decide a pending request, and until when.
func waiting(t *Text, r api.Request, now time.Time, nameRoom int) {
	switch len(r.Approvers) {
	case 0:
		t.line("Nobody can decide")
	case 1:
		t.line("Only ").nameWithin(r.Approvers[0], nameRoom).Plain(" can decide")
	default:
		// OneOf words the list around stand-ins, since each name may need a span of its own.
		const standIn = "\x00"
		gaps := strings.Split(approval.OneOf(slices.Repeat([]string{standIn}, len(r.Approvers))), standIn)
		t.line("")
		for i, gap := range gaps[1:] {
			t.nameWithin(r.Approvers[i], nameRoom).Plain(gap)
		}
		t.Plain(" can decide")
	}
	t.Plain(" · Expires ").Time(r.ExpiresAt, "in "+Remaining(r.ExpiresAt.Sub(now)))
}

// voters lists up to most of those who have approved, and counts the rest.
func voters(t *Text, votes []api.Vote, most, nameRoom int) {
	for i, vote := range votes[:min(len(votes), most)] {
		if i > 0 {
			t.Plain(", ")
		}
		t.nameWithin(vote.Person, nameRoom)
	}
	if len(votes) > most {
		t.Plain(fmt.Sprintf(" and %d more", len(votes)-most))
	}
}

// Tally says whose approvals a pending request lacks, such as "still needs Cara", as a safe line.
// It is empty if any one decider's approval will do.
func Tally(r api.Request) string {
	if r.Needed == "" {
		return ""
	}
	return "still needs " + redact.Line(r.Needed)
}

// stillNeeded writes whose approvals a pending request lacks, in at most room units.
func stillNeeded(t *Text, r api.Request, room int) {
	if r.Needed == "" {
		return
	}
	t.line("Still needs ")
	words := strings.Fields(strings.ReplaceAll(r.Needed, ",", ""))
	couldLink := slices.ContainsFunc(words, func(word string) bool { return !inert(word) })
	if couldLink || units(r.Needed) > room {
		t.codeWithin(r.Needed, room)
		return
	}
	t.Plain(r.Needed)
}

// coApprovers adds up to most of a quorum's earlier approvers to a verdict, and counts the rest.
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

// status starts the line that says how a request ended.
func status(t *Text, s api.Status) *Text {
	icon := "⚠️"
	switch s {
	case api.StatusApproved:
		icon = "✅"
	case api.StatusDenied:
		icon = "❌"
	case api.StatusExpired:
		icon = "⌛"
	case api.StatusCancelled:
		icon = "🚫"
	}
	return t.line(icon + " ").Bold(redact.Line(string(s)))
}

// Sandboxed reports whether a request was let run unasked, inside the sandbox. Its reason would not
// tell, since that changes if the call then does not run.
func Sandboxed(r api.Request) bool {
	return r.DecidedBy == "" && r.DecidedBySurface == approval.SurfaceSandbox
}

// verdict says how a request ended, and who or what ended it.
func verdict(t *Text, r api.Request, mostNames, nameRoom int) {
	status(t, r.Status)
	switch {
	case r.Reason == api.ReasonPaused && r.Status == api.StatusDenied:
		t.Plain(": the gate was paused")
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
			t.Plain(": " + explain(r.Reason))
		}
	case r.DecidedBySurface == approval.SurfaceGrant:
		t.Plain(" by a standing grant from ").nameWithin(r.DecidedBy, nameRoom)
	default:
		decider(t, r, nameRoom)
		coApprovers(t, r, mostNames, nameRoom)
	}
	grantGiven(t, r.Decision)
}

// decider names who decided. Anyone can choose their own label, so the enrolled name is there too.
func decider(t *Text, r api.Request, nameRoom int) {
	label := cmp.Or(r.DecidedByActor, r.DecidedBy)
	if t.Plain(" by "); label == r.DecidedBy {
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

// outcome says what became of an approval.
func outcome(t *Text, r api.Request) {
	if r.Status != api.StatusApproved {
		return
	}
	switch r.Outcome {
	case "":
		t.line("⏳ not started yet")
	case api.OutcomeRunning:
		t.line("▶️ ").Bold("running")
	case api.OutcomeSucceeded:
		t.line("🟢 ").Bold("succeeded")
	case api.OutcomeFailed:
		t.line("🔴 ").Bold("failed")
	case api.OutcomeNotRun:
		t.line("⚪ ").Bold("not run").Plain(": " + explain(r.Reason))
	case api.OutcomeUnknown:
		t.line("❓ ").Bold("outcome unknown")
		if r.Reason == api.ReasonRestored {
			t.Plain(": " + explain(r.Reason))
			return
		}
		switch t.Plain(": it started, and "); {
		case r.Reason == api.ReasonNoReport, r.Reason == api.ReasonCutOff:
			t.Plain(explain(r.Reason))
		case r.Kind == api.KindStaged:
			t.Plain("the gate cannot tell how it ended")
		default:
			t.Plain("the agent cannot tell how it ended")
		}
	default:
		t.line("❓ ").Code(string(r.Outcome))
	}
}

func explain(reason api.Reason) string {
	switch reason {
	case api.ReasonNoSurface:
		return "there was nowhere to ask"
	case api.ReasonChatNotAllowed:
		return "its chat is not bound, or not for this project"
	}
	return redact.Line(approval.Explain(reason))
}

// needsDetail reports whether an ending is one that somebody has to put right.
func needsDetail(r api.Request) bool {
	return r.Status == api.StatusUndeliverable || r.Status == api.StatusDenied && r.Decision == ""
}
