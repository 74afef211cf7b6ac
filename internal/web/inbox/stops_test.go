package inbox_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
)

func TestAButtonResumesOnlyItsOwnAgentsSession(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	call := gatetest.Shell("make")
	call.Session, call.Project = "feature/a of b", "shop"
	agents := map[string]gatetest.Credential{}
	for _, name := range []string{"first", "second", "third"} {
		agents[name] = s.Token(approval.Token{Agent: name})
	}
	for _, name := range []string{"first", "second"} {
		_, err := s.Gate.Decide(t.Context(), gate.Ballot{RequestID: s.Submit(agents[name], call).ID, Decision: api.Deny, Stop: true, Who: s.Ana.Who()})
		s.Must(err)
	}

	open(page, s.Submit(agents["third"], call).ID)
	page.Click("[data-stop]")
	page.WaitText(".choices", "The rest of this session is denied too")
	page.Click(`[data-post="resume-session"]`)
	page.Wait(`!document.querySelector('[data-post="resume-session"]')`)

	page.Click(`[data-page="status"]`)
	page.WaitFor(`[data-post="resume-session"]`)
	page.Click(`[data-post="resume-session"][value^="second/"]`)
	page.Wait(`!document.querySelector('[value^="second/"]')`)

	s.wantStatus(s.Submit(agents["first"], call).ID, api.StatusDenied)
	s.wantStatus(s.Submit(agents["second"], call).ID, api.StatusPending)
	s.wantStatus(s.Submit(agents["third"], call).ID, api.StatusPending)
}
