package httpapi_test

import (
	"net/http"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

func TestForThisSessionOverHTTPAndRPC(t *testing.T) {
	g := queued(t)
	submit := func(command string) api.Request {
		body := `{"tool":"shell","session":"s1","cwd":"/srv/shop","args":{"command":"` + command + `"}}`
		return g.do(g.Agent, "POST /v1/requests", body).request(http.StatusCreated)
	}
	vet, test := submit("go vet ./a"), submit("go test ./a")
	check.Equal(t, vet.ForSession, "go vet, with any arguments")
	decided := g.do(g.Ana, "POST /v1/requests/"+vet.ID+"/decision", `{"decision":"approve_session"}`).request(http.StatusOK)
	check.Equal(t, decided.Decision, api.ApproveSession)
	check.Contains(t, string(g.rpc(g.Ana, "approval_list_pending", `[]`).Result), `"for_session":"go test, with any arguments"`)
	check.Contains(t, string(g.rpc(g.Ana, "approval_decide", `["`+test.ID+`","approve_session"]`).Result), `"decision":"approve_session"`)
	check.Equal(t, submit("go vet ./b && go test ./b").Reason, api.ReasonGrant)

	var grants api.List[api.Grant]
	g.do(g.Ana, "GET /v1/grants", "").into(http.StatusOK, &grants)
	check.Equal(t, len(grants.Items), 2)
	for _, grant := range grants.Items {
		check.Equal(t, grant.Scope+" "+grant.Session, "session s1")
		check.Equal(t, grant.Covers, map[string]string{vet.ID: "go vet, with any arguments", test.ID: "go test, with any arguments"}[grant.RequestID])
	}
}
