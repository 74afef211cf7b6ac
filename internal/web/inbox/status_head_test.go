package inbox_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/test/check"
)

func TestStatusShowsTheAuditsHeadOnlyToPeopleWithNoLimit(t *testing.T) {
	s := newScene(t, gate.Config{})
	s.EnrolAs("Sam", 0, api.RoleAuditor, "support")
	ana, sam := s.signIn("ana"), s.signIn("sam")
	ana.get("status").want(http.StatusOK, check.Must(s.Store.Read(t.Context()).AuditHead()).String())
	check.Equal(t, strings.Contains(sam.get("status").want(http.StatusOK, "Status").body, "assent-head"), false)
}
