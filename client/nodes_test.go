package client_test

import (
	"context"
	"net/http/httptest"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/internal/web/httpapi/apitest"
)

func TestACallerMovesToTheNextNodeAndKeepsItsRequest(t *testing.T) {
	first := apitest.New(t, gate.Config{Queue: true})
	second := httptest.NewServer(httpapi.New(first.Core, "test", first.Log))
	defer second.Close()
	c, err := client.New(first.URL+", "+second.URL, first.Agent.Secret, client.WithPatience(0))
	first.Must(err)
	runs := 0
	r, err := c.Guard(t.Context(), gatetest.Shell("ls"), func(context.Context) (string, error) { runs++; return "", nil },
		client.OnPending(func(r api.Request) {
			first.Stop()
			first.Decide(first.Ana, r.ID, api.ApproveOnce)
		}))
	if err != nil || runs != 1 || r.Outcome != api.OutcomeSucceeded {
		t.Errorf("%d runs, outcome %q, error %v", runs, r.Outcome, err)
	}
}
