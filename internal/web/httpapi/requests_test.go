package httpapi_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/test/check"
)

const (
	approve = `{"decision":"approve_once"}`
	five    = `{"args":{"amount":5}}`
)

func TestApprovalIsBoundToItsArgumentsAndClaimedOnce(t *testing.T) {
	g := queued(t)
	path := g.ask(`{"amount":5}`)
	check.Equal(t, g.do(g.Agent, "POST "+path+"/claim", five).request(http.StatusAccepted).Status, api.StatusPending)
	g.do(g.Agent, "POST "+path+"/outcome", `{"outcome":"succeeded"}`).problem(http.StatusConflict, api.CodeNotRunning)
	decided := g.do(g.Ana, "POST "+path+"/decision", approve).request(http.StatusOK)
	check.Equal(t, decided.DecidedBy+" via "+decided.DecidedBySurface, "Ana via api")
	late := g.do(g.Ben, "POST "+path+"/decision", `{"decision":"deny"}`).problem(http.StatusConflict, api.CodeEnded)
	check.Equal(t, late.Request.DecidedBy, "Ana")

	g.do(g.Agent, "POST "+path+"/claim", `{"args":{"amount":500}}`).problem(http.StatusConflict, api.CodeArgsMismatch)
	for range 2 {
		check.Equal(t, g.do(g.Agent, "POST "+path+"/claim", five, "Idempotency-Key", "k").request(http.StatusOK).Outcome, api.OutcomeRunning)
	}
	g.do(g.Agent, "POST "+path+"/claim", `{}`, "Idempotency-Key", "k").problem(http.StatusUnprocessableEntity, api.CodeKeyReused)
	g.do(g.Agent, "POST "+path+"/claim", five).problem(http.StatusConflict, api.CodeClaimed)
	g.do(g.Agent, "POST "+path+"/cancel", "").problem(http.StatusConflict, api.CodeEnded)

	ended := g.do(g.Agent, "POST "+path+"/outcome", `{"outcome":"failed","result":"no funds"}`).request(http.StatusOK)
	check.Equal(t, fmt.Sprint(ended.Status, " ", ended.Outcome, " ", ended.Result), "approved failed no funds")
	g.do(g.Agent, "POST "+path+"/claim", five, "Idempotency-Key", "k").problem(http.StatusConflict, api.CodeClaimed)
}

func TestAnAgentNeverDecides(t *testing.T) {
	g := queued(t)
	path := g.ask(`{}`)
	for _, body := range []string{approve, `{"decision":"yes"}`, `{`} {
		g.do(g.Agent, "POST "+path+"/decision", body).problem(http.StatusForbidden, api.CodeForbidden)
	}
	refused := g.Entries(idOf(path))[1]
	check.Equal(t, refused.Event+" "+refused.Actor+" "+refused.Reason, "decision_refused agent:bot forbidden")
	check.Equal(t, g.Request(idOf(path)).Status, api.StatusPending)
}

func TestEachTokenKeepsToItsOwn(t *testing.T) {
	g := queued(t)
	path := g.ask(`{}`)
	for line, body := range map[string]string{
		"GET " + path: "", "POST " + path + "/claim": "{}", "POST " + path + "/cancel": "", "POST " + path + "/outcome": `{"outcome":"failed"}`,
		"GET /v1/requests/%00%ff": "",
	} {
		check.Equal(t, g.do(g.Host, line, body).problem(http.StatusNotFound, api.CodeNotFound).Request, nil)
	}
	check.Contains(t, g.do(g.Host, "GET /v1/requests", "").body, `"items":[]`)
	for _, line := range []string{"GET /v1/audit", "GET /v1/grants", "DELETE /v1/grants/x", "POST /v1/pause", "POST /v1/resume"} {
		g.do(g.Agent, line, "").problem(http.StatusForbidden, api.CodeForbidden)
	}
	for _, line := range []string{"POST /v1/requests", "POST " + path + "/claim", "POST " + path + "/cancel", "POST " + path + "/outcome"} {
		g.do(g.Ana, line, "{}").problem(http.StatusForbidden, api.CodeForbidden)
	}
	anas := g.do(g.Host, "POST /v1/requests", `{"tool":"pay","initiator":"Ana"}`).request(http.StatusCreated)
	g.do(g.Ben, "POST /v1/requests/"+anas.ID+"/decision", approve).problem(http.StatusForbidden, api.CodeNotYours)
}

func TestAuthentication(t *testing.T) {
	g := queued(t)
	for _, header := range []string{"", "Bearer", "Bearer wrong", "Basic " + g.Ana.Secret, g.Ana.Secret} {
		r := g.do(nobody, "GET /v1/identity", "", "Authorization", header)
		r.problem(http.StatusUnauthorized, api.CodeUnauthorized)
		check.Equal(t, r.header.Get("WWW-Authenticate"), "Bearer")
	}
	check.Equal(t, g.do(nobody, "GET /v1/identity", "", "Authorization", "bearer  "+g.Ana.Secret).body, `{"person":"Ana","role":"approver"}`+"\n")
	g.Must(g.Keeper.RevokeToken(t.Context(), directory.Operator(), g.Ana.ID))
	g.do(g.Ana, "GET /v1/identity", "").problem(http.StatusUnauthorized, api.CodeUnauthorized)
}

func TestSubmitting(t *testing.T) {
	g := newRig(t, gate.Config{Queue: true, PendingPerAgent: 1})
	r := g.do(g.Agent, "POST /v1/requests", `{"tool":"ping"}`, "Idempotency-Key", "k")
	first := r.request(http.StatusCreated)
	check.Equal(t, string(first.Args), "{}")
	again := g.do(g.Agent, "POST /v1/requests", `{"args":null, "tool":"ping"}`, "Idempotency-Key", "k")
	check.Equal(t, again.request(http.StatusCreated).ID, first.ID)
	g.do(g.Agent, "POST /v1/requests", `{"tool":"pay"}`, "Idempotency-Key", "k").problem(http.StatusUnprocessableEntity, api.CodeKeyReused)
	g.do(g.Agent, "POST /v1/requests", `{"tool":"pay"}`).problem(http.StatusTooManyRequests, api.CodeTooMany)
	for _, body := range []string{"", "{}"} {
		check.Equal(t, g.do(g.Agent, "POST "+r.header.Get("Location")+"/cancel", body).request(http.StatusOK).Status, api.StatusCancelled)
	}
}

func TestNumbersKeepEveryDigit(t *testing.T) {
	g := queued(t)
	const args = `{"a":9007199254740993,"b":1e999,"c":0.10000000000000000000001,"d":-0,"e":"<&>"}`
	path := g.ask(args)
	check.Equal(t, string(g.do(g.Ana, "GET "+path, "").request(http.StatusOK).Args), args)
	g.Decide(g.Ana, idOf(path), api.ApproveOnce)
	g.do(g.Agent, "POST "+path+"/claim", `{"args":`+strings.Replace(args, "993", "992", 1)+`}`).problem(http.StatusConflict, api.CodeArgsMismatch)
	g.do(g.Agent, "POST "+path+"/claim", `{"args":`+args+`}`).request(http.StatusOK)
}

func TestSecretsStayOutOfRepliesAndLogs(t *testing.T) {
	g := queued(t)
	const secret = "q8Zr2LmX0pT7vKw4Yb9N"
	args := `{"command":"curl -H 'Authorization: Bearer ` + secret + `' https://shop.example/orders"}`
	path := g.ask(args)
	g.Decide(g.Ana, idOf(path), api.ApproveAlways)
	seen := g.do(g.Agent, "POST "+path+"/claim", `{"args":`+args+`}`).body
	check.Contains(t, seen, "https://shop.example/orders")
	check.Contains(t, seen, `"outcome":"running"`)
	for _, list := range []string{"requests", "audit", "grants"} {
		seen += g.do(g.Ana, "GET /v1/"+list, "").body
	}
	for _, hidden := range []string{secret, g.Agent.Secret, g.Ana.Secret} {
		if strings.Contains(seen+g.Logged(), hidden) {
			t.Errorf("%s was shown", hidden)
		}
	}
}

func TestWaits(t *testing.T) {
	g := queued(t)
	path := g.ask(`{}`)
	// wait returns once the gate holds the call, which it must mean to do for just so long.
	wait := func(line, body string, held time.Duration) <-chan reply {
		until, done := g.Clock.Now().Add(held), make(chan reply, 1)
		go func() { done <- g.do(g.Agent, line, body) }()
		g.Must(g.Clock.AwaitTimer(t.Context(), until))
		return done
	}
	capped := wait("GET "+path+"?wait=100h", "", 5*time.Minute)
	g.Advance(5 * time.Minute)
	check.Equal(t, (<-capped).request(http.StatusOK).Status, api.StatusPending)

	answer, outcome := wait("GET "+path+"?wait=10s", "", 10*time.Second), wait("GET "+path+"?wait=20s&until=outcome", "", 20*time.Second)
	claim := wait("POST "+path+"/claim?wait=30s", "{}", 30*time.Second)
	g.Decide(g.Ana, idOf(path), api.ApproveOnce)
	check.Equal(t, (<-answer).request(http.StatusOK).Status, api.StatusApproved)
	check.Equal(t, (<-claim).request(http.StatusOK).Outcome, api.OutcomeRunning)
	g.do(g.Agent, "POST "+path+"/outcome", `{"outcome":"succeeded"}`)
	check.Equal(t, (<-outcome).request(http.StatusOK).Outcome, api.OutcomeSucceeded)

	path = g.ask(`{}`)
	stopped := wait("POST "+path+"/claim?wait=40s", "{}", 40*time.Second)
	g.Stop()
	check.Contains(t, (<-stopped).problem(http.StatusServiceUnavailable, api.CodeUnavailable).Detail, "stopping")
	check.Equal(t, strings.Contains(g.Logged(), "level=ERROR"), false)
}

func TestAFailingStoreRefusesAndLeaksNothing(t *testing.T) {
	g := queued(t)
	pending, approved := g.ask(`{}`), g.ask(`{}`)
	g.Decide(g.Ana, idOf(approved), api.ApproveOnce)
	before := len(g.Entries(""))
	refused := func(r reply) {
		t.Helper()
		if r.problem(http.StatusServiceUnavailable, api.CodeUnavailable); strings.Contains(r.body, "/srv/assent.db") {
			t.Errorf("the fault was shown: %s", r.body)
		}
	}
	failOn := func(part string) {
		g.SetFault(func(statement string, done bool) error {
			if !done && strings.Contains(statement, part) {
				return errors.New("/srv/assent.db: disk is full")
			}
			return nil
		})
	}
	failOn("COMMIT")
	refused(g.do(g.Agent, "POST /v1/requests", `{"tool":"pay"}`))
	refused(g.do(g.Ana, "POST "+pending+"/decision", approve))
	refused(g.do(g.Agent, "POST "+approved+"/claim", "{}"))
	refused(g.do(g.Ana, "POST /v1/pause", ""))
	refused(g.do(g.Ana, "GET /v1/events", ""))
	for part, path := range map[string]string{"FROM requests": "requests", "FROM audit": "audit", "FROM grants": "grants", "FROM gate": "identity"} {
		failOn(part)
		refused(g.do(g.Ana, "GET /v1/"+path, ""))
	}
	g.SetFault(func(string, bool) error { panic("/srv/assent.db is corrupt") })
	refused(g.do(g.Ana, "GET /v1/identity", ""))

	g.SetFault(nil)
	check.Equal(t, len(g.Entries("")), before)
	check.Contains(t, g.Logged(), `route="POST /v1/requests/{id}/claim" error="commit: /srv/assent.db: disk is full"`)
	g.do(g.Agent, "POST "+approved+"/claim", "{}").request(http.StatusOK)
}
