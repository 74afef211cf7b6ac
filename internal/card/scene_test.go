package card_test

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

var (
	now    = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)
	people = &approval.Directory{People: []approval.Person{{Name: "Ana"}, {Name: "Ben"}, {Name: "cy.dev"}}}
	ana    = approval.Actor{Person: "Ana", Label: "@ana", Surface: "telegram"}
)

// request is a pending call with nothing optional.
func request(args string) *approval.Request {
	return &approval.Request{
		Call: approval.Call{
			ID: "r1", Kind: api.KindParked, Agent: "deploy-bot", Tool: "Bash", Args: []byte(args), Initiator: "Ana",
			ExpiresAt: now.Add(10 * time.Minute), Requirements: []approval.Requirement{{}},
		},
		State: approval.State{Status: api.StatusPending},
	}
}

func approve(r *approval.Request) { r.Conclude(api.ApproveOnce, api.ReasonPerson, ana, now) }

func covered(text string, s card.Span) string {
	return string(utf16.Decode(utf16.Encode([]rune(text))[s.Offset : s.Offset+s.Length]))
}

// marked draws spans into their text: `code`, «pre», *bold* and {time}.
func marked(text string, spans []card.Span) string {
	marks := map[card.Kind][]uint16{card.Code: {'`', '`'}, card.Pre: {'«', '»'}, card.Bold: {'*', '*'}, card.Time: {'{', '}'}}
	units := utf16.Encode([]rune(text))
	for _, s := range slices.Backward(spans) {
		units = slices.Insert(units, s.Offset+s.Length, marks[s.Kind][1])
		units = slices.Insert(units, s.Offset, marks[s.Kind][0])
	}
	return string(utf16.Decode(units))
}

// drawn is a card with its spans marked and its buttons below.
func drawn(m card.Message) string {
	text := marked(m.Text, m.Spans)
	for _, row := range m.Buttons {
		text += "\n"
		for _, b := range row {
			text += "[" + b.Label + "]"
		}
	}
	return text
}

// middle is what a pending card of request's says between its first two lines and its footer, less
// the line that says that no rule matched.
func middle(r *approval.Request) string {
	text := drawn(card.Render(approval.Card{}, r, people, now))
	_, text, _ = strings.Cut(text, "asked by Ana\n")
	text, _, _ = strings.Cut(text, anaDecides)
	return regexp.MustCompile(`\n.*no rule matched`).ReplaceAllString(text, "")
}

func lines(each ...string) string { return strings.Join(each, "\n") }
