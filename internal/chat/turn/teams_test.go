//go:build unix

package turn_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/test/check"
)

func TestNothingOfALostProjectReachesALaterTurn(t *testing.T) {
	onBoth(t, func(t *testing.T, s *scene) {
		s.Bind(groupID, "payroll", "shop")
		h := s.hold(ana)
		proposal := api.Proposal{Action: "create_task", Args: []byte(`{"title":"Raises"}`), Project: "payroll"}
		proposed := check.Must(s.Gate.Propose(s.ctx, h.token, proposal, ""))
		h.finish("about payroll")
		earlier := s.answer()
		check.Equal(t, check.Must(s.agent.MayHear(s.ctx, earlier)), true)
		s.Decide(s.Ana, proposed.ID, api.Deny)

		s.Change("Ana", directory.PersonChange{Projects: []string{"shop"}})
		check.Equal(t, check.Must(s.agent.MayHear(s.ctx, earlier)), false)
		const script = `echo "$ASSENT_SESSION_NEW $(echo "$input" | wc -l | tr -d ' ')"`
		s.expect(s.ask(ana, script), "1 1", "") // a new session, and no notice of the proposal
	})
}

func TestNarrowingStopsATurnAndDropsWhatWaitedInItsSession(t *testing.T) {
	s := onSQLite(t).start()
	s.Bind(groupID, "payroll", "shop")
	h := s.hold(ana)
	s.say(ana, "echo waited")
	s.Change("Ana", directory.PersonChange{Projects: []string{"shop"}})
	s.expect(s.answer(), "", "The agent was stopped")
	h.expectOver()
	s.expect(s.answer(), "", "Your projects here have changed")
}

func TestAnAuditorOrSomeoneWithNoProjectHereStartsNoTurn(t *testing.T) {
	s := onSQLite(t).start()
	s.Change("Ana", directory.PersonChange{Role: api.RoleAuditor})
	s.Change("Ben", directory.PersonChange{Projects: []string{"payroll"}})
	_, err := s.take(ana, "echo hello")
	check.Equal(t, approval.CodeOf(err), api.CodeForbidden)
	_, err = s.take(ben, "echo hello")
	check.Equal(t, approval.CodeOf(err), approval.CodeWrongChat)
}
