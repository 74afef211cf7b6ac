package card

import (
	"fmt"
	"time"

	"github.com/assent/assent/internal/approval"
)

// Listing is some requests that a message counts. Named are those of which its chat may see more.
type Listing struct {
	Count int
	Named []*approval.Request
}

// Reminder says that some requests will expire soon, the first of them at a given time.
func Reminder(pending Listing, first, now time.Time) Message {
	t := new(Text).Plain(reminderIcon)
	left := "in " + Remaining(first.Sub(now))
	switch {
	case pending.Count > 1:
		t.Bold(count(pending.Count, "request")+" expire soon").Plain(", the first ").Time(first, left)
		t.list(pending, "•")
		t.line("").Prose("Answer on their cards. `/pending` brings them back.")
	case len(pending.Named) == 1:
		t.Bold("Expires").Plain(" ").Time(first, left).Plain(": ").join(titleOf(pending.Named[0]))
		t.line("Answer on its card.")
	default:
		t.Bold("1 request expires").Plain(" ").Time(first, left)
	}
	return t.Message()
}

// Summary says what expired unanswered in a chat, and what ran. It takes only the counts from s.
func Summary(s approval.Summary, expired, ran []*approval.Request) Message {
	t := new(Text).Plain(summaryIcon).Bold(count(s.Expired.Count+s.Unsent, "request") + " expired unanswered")
	t.Plain(fmt.Sprintf(" and %d ran, since ", s.Ran.Count)).Time(s.Since, s.Since.UTC().Format("Jan 2, 15:04 UTC"))
	if len(expired) > 0 {
		t.paragraph().Plain("Expired:")
		t.list(Listing{s.Expired.Count, expired}, "⌛")
	}
	if s.Unsent > 0 {
		t.line(fmt.Sprintf("⚠️ %d expired before a card could be sent here", s.Unsent))
	}
	if len(ran) > 0 {
		t.paragraph().Plain("Ran:")
		for _, r := range ran {
			shown := lookOf(outcomeLooks, r.Outcome)
			t.line(shown.icon + " ").join(titleOf(r)).aside(shown.words)
		}
		t.andMore(s.Ran.Count - len(ran))
	}
	return t.Message()
}

// list gives each named request a line, and counts the rest.
func (t *Text) list(l Listing, mark string) {
	for _, r := range l.Named {
		t.line(mark + " ").join(titleOf(r))
	}
	if len(l.Named) > 0 {
		t.andMore(l.Count - len(l.Named))
	}
}

func (t *Text) andMore(n int) {
	if n > 0 {
		t.line(fmt.Sprintf("and %d more", n))
	}
}

func titleOf(r *approval.Request) *Text { return callOf(r).title("", r.Pending()) }

// join adds another text.
func (t *Text) join(other *Text) *Text {
	for _, p := range other.parts {
		t.add(p.Span, p.text)
	}
	return t
}
