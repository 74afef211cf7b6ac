package chattest

import (
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func anEscalationBringsItsCard(t *testing.T, s *Scene) {
	const silence = 5 * time.Minute
	s.SetRules(policy.Options{}, policy.Rule{Name: "ops", Effect: policy.Ask, EscalateAfter: silence, EscalateTo: []string{string(Ben)}})
	r, first := s.Ask(s.Group(), "make deploy")
	check.Contains(t, first.Text, "Only Ana can decide", "Escalates to Ben")
	s.Tap(Ben, first, "Approve once", NotYours)

	s.Advance(silence)
	bens := s.CardOf(r, s.Account(Ben).Place())
	check.Contains(t, bens.Text, "make deploy", "Ana or Ben can decide", "Escalated to Ben")
	if _, offered := bens.Button("Always"); offered {
		t.Error("Always is on offer to someone who may decide only by escalation")
	}
	s.Await(s.Group(), func(m Shown) bool { return m.ID == first.ID && strings.Contains(m.Text, "Escalated to Ben") })
	s.Think()
	s.Tap(Ben, bens, "Approve once", Decided)
	s.Closed(s.Group(), first, "approved", "Escalated to Ben")
}
