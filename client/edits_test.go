package client_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/web/httpapi/apitest"
	"github.com/assent/assent/test/check"
)

func refund() api.Submission {
	return api.Submission{Tool: "refund", Args: []byte(`{"amount":900,"id":9007199254740993,"api_key":"k3v7q2m5x4c6b7na"}`)}
}

// recorder keeps the arguments of each of its runs.
type recorder struct{ runs []string }

func (r *recorder) run(_ context.Context, args json.RawMessage) (string, error) {
	r.runs = append(r.runs, string(args))
	return "refunded", nil
}

func TestGuardEditableRunsWhatWasApproved(t *testing.T) {
	s, work := serve(t), recorder{}
	agent, ana, ben := s.Client(s.Agent), s.Client(s.Ana), s.Client(s.Ben)
	r, err := agent.GuardEditable(t.Context(), refund(), work.run, client.OnPending(func(asked api.Request) {
		edited, err := ben.Edit(t.Context(), asked.ID, api.Edit{Edit: []byte(`{"amount": 90.10}`)})
		s.Must(err)
		_, err = ana.Decide(t.Context(), asked.ID, api.Verdict{Decision: api.ApproveOnce, Revision: asked.Revision})
		check.Equal(t, as[*api.Problem](t, err).Code, api.CodeEdited)
		_, err = ana.Decide(t.Context(), asked.ID, api.Verdict{Decision: api.ApproveOnce, Revision: edited.Revision})
		s.Must(err)
	}))
	s.Must(err)
	check.Contains(t, r.Message, "Ben edited this call", `{"amount":90.10}`, "It succeeded")

	_, err = agent.GuardEditable(t.Context(), refund(), work.run, decided(s, api.ApproveOnce))
	s.Must(err)
	_, err = agent.GuardEditable(t.Context(), api.Submission{Tool: "ping"}, work.run, decided(s, api.ApproveOnce))
	s.Must(err)
	_, err = agent.GuardEditable(t.Context(), refund(), work.run, decided(s, api.Deny))
	check.Equal(t, as[*client.NotApprovedError](t, err).Request.Status, api.StatusDenied)
	check.DeepEqual(t, work.runs, []string{`{"amount":90.10,"id":9007199254740993,"api_key":"k3v7q2m5x4c6b7na"}`, string(refund().Args), `{}`})
}

func TestGuardNeverOffersAnEdit(t *testing.T) {
	s, a := serve(t), action{}
	call := refund()
	call.Editable = true
	_, err := s.Client(s.Agent).Guard(t.Context(), call, a.run, client.OnPending(func(r api.Request) {
		_, err := s.Client(s.Ana).Edit(t.Context(), r.ID, api.Edit{Edit: []byte(`{"amount": 90}`)})
		check.Equal(t, as[*api.Problem](t, err).Code, api.CodeNotOffered)
		s.Decide(s.Ana, r.ID, api.ApproveOnce)
	}))
	s.Must(err)
	check.Equal(t, a.runs, 1)
}

// addEditToClaims plays a faulty gate, which answers each claim with an edit that nobody made.
func addEditToClaims(s *apitest.Server, edit string) {
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/claim") {
			next.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(bytes.Replace(reply.Body.Bytes(), []byte("{"), []byte(`{"edit":`+edit+`,`), 1))
	})
}

func TestAnEditThatCannotBeUsedRunsNothing(t *testing.T) {
	s, a, work := serve(t), action{}, recorder{}
	c := s.Client(s.Agent)
	refused := func(r api.Request, err error) {
		t.Helper()
		check.ErrorIs(t, err, client.ErrUnusableEdit)
		check.Equal(t, r.Outcome, api.OutcomeFailed)
		check.Contains(t, s.Request(r.ID).Result, "ran nothing")
	}
	addEditToClaims(s, `{"amount": 90}`)
	refused(c.Guard(t.Context(), refund(), a.run, decided(s, api.ApproveOnce)))
	refused(c.Acquire(t.Context(), refund(), decided(s, api.ApproveOnce)))
	id := s.Submit(s.Agent, refund()).ID
	s.Decide(s.Ana, id, api.ApproveOnce)
	refused(c.Claim(t.Context(), id, refund().Args))

	addEditToClaims(s, `{"currency": "USD"}`)
	refused(c.GuardEditable(t.Context(), refund(), work.run, decided(s, api.ApproveOnce)))
	check.Equal(t, a.runs+len(work.runs), 0)
}
