package httpapi_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func TestRPCSaysWhoHasApprovedAndWhoIsStillNeeded(t *testing.T) {
	g := queued(t)
	g.SetRules(policy.Options{}, policy.Rule{Name: "two", Tool: []string{"pay"}, Effect: policy.Ask, Approvers: []string{"Ana", "Ben"}, Quorum: 2})
	id := idOf(g.ask("{}"))
	g.Decide(g.Ana, id, api.ApproveOnce)
	check.Contains(t, string(g.rpc(g.Ben, "approval_list_pending", `[]`).Result), `"needed":"Ben"`)
	g.Decide(g.Ben, id, api.ApproveOnce)
	check.Contains(t, string(g.rpc(g.Ben, "approval_list_recent_decisions", `{}`).Result), `"votes":[{"person":"Ana"`)
}
