package inbox_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/test/check"
)

func TestADetachedRequestsPageSaysThatItsAgentIsNotWaiting(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	r := s.Submit(s.Agent, api.Submission{Tool: "refund", Args: []byte(`{"amount":40}`), Detached: true})
	page := s.visit("request/" + r.ID)
	wantShown(t, page, ".choices", "The agent is not waiting")
	keepPictures(page, "detached")
	s.Decide(s.Ana, r.ID, api.ApproveOnce)
	page.WaitText(".choices", "It runs if the agent comes back by")
	keepPictures(page, "detached-approved")
	check.Must(s.Gate.Claim(t.Context(), s.Agent.Token, r.ID, r.Args, "", 0))
	page.WaitText(".choices", "running")
}
