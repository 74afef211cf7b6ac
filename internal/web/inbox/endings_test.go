package inbox_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
)

func TestAnApprovalThatDidNotRunSaysWhyWhereItsButtonsWere(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	r := s.Submit(s.Agent, gatetest.Shell("deploy"))
	page.WaitText(shown(r.ID), "deploy")
	s.Decide(s.Ben, r.ID, api.ApproveOnce)
	s.Must(s.Keeper.RemovePerson(t.Context(), directory.Operator(), "Ben"))
	_, err := s.Gate.Claim(t.Context(), s.Agent.Token, r.ID, r.Args, "", 0)
	if err == nil {
		t.Fatal("the claim succeeded without its approver")
	}
	page.WaitText(".verdict", "not run")
	const want = "It did not run: someone who approved it may no longer do so."
	if got := page.Text(`[data-part="verdict"]`); !strings.Contains(got, want) {
		t.Errorf("the ending reads %q, want it to say %q", got, want)
	}
	look(t, page, "not-run")
}
