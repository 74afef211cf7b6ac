//go:build unix

package main

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/hook/agenttest"
	"github.com/assent/assent/test/check"
)

func TestASessionGrantEndsWithARealAgentsSession(t *testing.T) {
	const rules = "[[rules]]\nname = 'stamp'\ncommand = ['date *']\neffect = 'ask'\n"
	eachAgent(t, []string{"claude", "codex", "gemini"}, func(t *testing.T, agent string) {
		g := guard(t, agent, rules, agenttest.Shell(agent, "date +1"), agenttest.Shell(agent, "date +2"))
		g.onCard = func() {
			for r, err := range g.ana.Requests(t.Context(), client.RequestQuery{Status: api.StatusPending}) {
				if err == nil {
					_, err = g.ana.Decide(t.Context(), r.ID, api.Verdict{Decision: api.ApproveSession})
				}
				if err != nil {
					t.Error(err)
				}
			}
		}
		requests := g.runWithAna(agenttest.Unasked(agent)...)
		if len(requests) != 2 || requests[0].Decision != api.ApproveSession || requests[1].Reason != api.ReasonGrant {
			t.Errorf("want one press for both calls, got %+v", requests)
		}
		grants, err := g.ana.Grants(t.Context())
		check.NoError(g.t, err)
		if len(grants) > 0 {
			t.Errorf("the agent has gone, and still has %+v", grants)
		}
	})
}
