package card

import (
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

// NotWaiting tells people that nothing follows at once from their answer to a detached request.
const NotWaiting = "The agent is not waiting. It will come back for the answer."

const notWaitingLine = "📬 " + NotWaiting

// extraFooterRoom is what the footer of this request needs beyond that of any.
func extraFooterRoom(r *approval.Request) (moreUnits, moreSpans int) {
	moreUnits, moreSpans = escalationRoom(r)
	if r.Detached {
		moreUnits += units("\n" + notWaitingLine)
	}
	return moreUnits, moreSpans
}

// waiting says who can decide a pending request, and until when.
func waiting(t *Text, r api.Request, now time.Time, nameRoom int) {
	if r.Detached {
		t.line(notWaitingLine)
	}
	can := " can decide"
	if r.Kind == api.KindQuestion {
		can = " can answer"
	}
	switch len(r.Approvers) {
	case 0:
		t.line("Nobody" + can)
		if len(r.Escalations) > 0 {
			t.Plain(" yet")
		}
	case 1:
		t.line("Only ").nameWithin(r.Approvers[0], nameRoom).Plain(can)
	default:
		// OneOf words the list around stand-ins, since each name may need a span of its own.
		const standIn = "\x00"
		gaps := strings.Split(approval.OneOf(slices.Repeat([]string{standIn}, len(r.Approvers))), standIn)
		t.line("")
		for i, gap := range gaps[1:] {
			t.nameWithin(r.Approvers[i], nameRoom).Plain(gap)
		}
		t.Plain(can)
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
