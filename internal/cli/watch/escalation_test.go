package watch

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

func TestAnEscalationAsksAnEarlierVoterAgainAndOffersThemNoGrant(t *testing.T) {
	r := api.Request{
		ID: "r1", Status: api.StatusPending, Approvers: []string{"Ana", "Cy"}, Always: "this command", ForSession: "make",
		Votes: []api.Vote{{Person: "Cy", AskedAgain: true}}, Escalations: []api.Escalation{{To: []string{"Cy"}, Escalated: true}},
	}
	for person, want := range map[string][]string{"Ana": {"this command", "make"}, "Cy": {"", ""}} {
		var waiting queue
		joined, _ := waiting.put(r, person)
		check.Equal(t, joined, true)
		check.DeepEqual(t, []string{waiting[0].Always, waiting[0].ForSession}, want, person)
	}
}
