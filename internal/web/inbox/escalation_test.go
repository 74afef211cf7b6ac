package inbox_test

import (
	"testing"
	"time"

	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
)

func TestARequestsPageSaysToWhomItEscalates(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true, CallerGrace: time.Hour})
	s.SetRules(policy.Options{}, policy.Rule{
		Name: "ops", Effect: policy.Ask, Approvers: []string{"Ben"}, EscalateAfter: time.Minute, EscalateTo: []string{"Ana"},
	})
	r := s.Submit(s.Agent, gatetest.Shell("make"))
	page := s.visit("request/" + r.ID)
	wantShown(t, page, "body", "Escalates", "To Ana, for rule ops, at")
	s.Advance(time.Minute)
	page.WaitText(".timeline", "Escalated")
	wantShown(t, page, ".timeline", "Rule ops was not met in time, so Ana may decide too.")
	wantShown(t, page, "body", "Approve once")
}
