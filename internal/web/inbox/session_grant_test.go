package inbox_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
)

func TestForThisSession(t *testing.T) {
	s := newScene(t, gate.Config{})
	submit := func(command string) string {
		in := gatetest.Shell(command)
		in.Session = "s1"
		return s.Submit(s.Agent, in).ID
	}
	const button = `[data-decision="approve_session"]`
	page := s.page(s.Ana)
	both := submit("go vet ./... && go test ./...")
	open(page, both)
	if page.Count(button) != 0 {
		t.Error("a call of two kinds offers For this session")
	}

	s.Decide(s.Ben, submit("go vet ./cart"), api.ApproveSession)
	page.WaitText(".choices", "For this session would cover go test, with any arguments")
	look(t, page, "for-this-session")
	page.Click(button)
	page.WaitText(".choices", "Approved")
	s.wantStatus(both, api.StatusApproved)
	s.wantStatus(submit("go test ./cart"), api.StatusApproved)
	visit(page, "grants", "go test, with any arguments")
	look(t, page, "session-grants")
}
