package httpapi_test

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/web/httpapi/apitest"
	"github.com/assent/assent/test/check"
)

func TestTheChainIsOnlyForPeopleWithNoLimit(t *testing.T) {
	g := queued(t)
	for _, refused := range []gatetest.Credential{g.Agent, g.Host, g.EnrolAs("Sam", 0, api.RoleAuditor, "support")} {
		g.do(refused, "GET /v1/audit/head", "").problem(http.StatusForbidden, api.CodeForbidden)
		g.do(refused, "GET /v1/audit/export", "").problem(http.StatusForbidden, api.CodeForbidden)
	}
}

func TestAnAuditorVerifiesFromAfar(t *testing.T) {
	s := apitest.New(t, gate.Config{Queue: true})
	auditor := s.Client(s.EnrolAs("Cy", 0, api.RoleAuditor))
	s.Decide(s.Ana, s.Submit(s.Agent, gatetest.Shell("deploy")).ID, api.ApproveOnce)
	heads := check.Must(audit.FindHeads(check.Must(auditor.AuditHead(t.Context())).Head))
	var file bytes.Buffer
	check.NoError(t, auditor.ExportAudit(t.Context(), &file))
	whole := file.Bytes()
	report := check.Must(audit.Verify(audit.File(&file), audit.Expected{Heads: heads}))
	check.Equal(t, report.Head, heads[0])
	check.Equal(t, report.Requests, 1)

	s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/jsonl")
		_, _ = w.Write(whole[:bytes.LastIndex(whole, []byte(`{"head"`))])
	})
	check.ErrorIs(t, auditor.ExportAudit(t.Context(), io.Discard), client.ErrUnreachable)
}
