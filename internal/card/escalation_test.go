package card_test

import (
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/test/check"
)

func TestCardsAndTerminalsSayToWhomARequestEscalates(t *testing.T) {
	r := request(`{}`)
	r.Requirements = []approval.Requirement{
		{Rule: "a", EscalateAfter: api.Duration(time.Minute), EscalateTo: []string{"Ben"}},
		{Rule: "b", EscalateAfter: api.Duration(5 * time.Minute), EscalateTo: []string{approval.Anyone}},
	}
	r.PlanEscalations(now)
	footer := func(at time.Time) string {
		m := card.Render(approval.Card{}, r, people, at)
		_, after, _ := strings.Cut(marked(m.Text, m.Spans), "\n\n")
		return after
	}
	check.Equal(t, footer(now), lines("Only Ana can decide · Expires {in 10m}", "⏳ Escalates to Ben {in 1m}"))

	later := now.Add(time.Minute)
	r.Escalate(later, people)
	check.Contains(t, footer(later), lines("⏫ Escalated to Ben", "⏳ Escalates to `Ben and cy.dev` {in 4m}"))
	check.Contains(t, card.Describe(r.Wire(people), later, 0), "Escalated to Ben\n", "Escalates to Ben and cy.dev in 4m")
	check.Equal(t, card.Escalation(r.Wire(people).Escalations[1], later), "escalates to Ben and cy.dev in 4m")

	approve(r)
	check.Contains(t, footer(later), "⏫ Escalated to Ben\n")
	check.Equal(t, strings.Contains(footer(later), "Escalates"), false)
}
