package httpapi_test

import (
	"net/http"
	"testing"

	"github.com/assent/assent/api"
)

func TestForThisSessionOverHTTPAndRPC(t *testing.T) {
	g := queued(t)
	submit := func(command string) api.Request {
		body := `{"tool":"shell","session":"s1","cwd":"/srv/shop","args":{"command":"` + command + `"}}`
		return g.do(g.Agent, "POST /v1/requests", body).request(http.StatusCreated)
	}
	vet, test := submit("go vet ./a"), submit("go test ./a")
	equal(t, vet.ForSession, "go vet, with any arguments")
	decided := g.do(g.Ana, "POST /v1/requests/"+vet.ID+"/decision", `{"decision":"approve_session"}`).request(http.StatusOK)
	equal(t, decided.Decision, api.ApproveSession)
	contains(t, string(g.rpc(g.Ana, "approval_list_pending", `[]`).Result), `"for_session":"go test, with any arguments"`)
	contains(t, string(g.rpc(g.Ana, "approval_decide", `["`+test.ID+`","approve_session"]`).Result), `"decision":"approve_session"`)
	equal(t, submit("go vet ./b && go test ./b").Reason, api.ReasonGrant)

	var grants api.List[api.Grant]
	g.do(g.Ana, "GET /v1/grants", "").into(http.StatusOK, &grants)
	equal(t, len(grants.Items), 2)
	for _, grant := range grants.Items {
		equal(t, grant.Scope+" "+grant.Session, "session s1")
		equal(t, grant.Covers, map[string]string{vet.ID: "go vet, with any arguments", test.ID: "go test, with any arguments"}[grant.RequestID])
	}
}
