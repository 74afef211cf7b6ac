package inbox_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/util/health"
)

func TestStatusShowsCallbacksOnlyToSomeoneWithNoLimit(t *testing.T) {
	s := newScene(t, gate.Config{})
	s.EnrolAs("Sam", 0, api.RoleApprover, "support")
	s.Store.Health().Worked(health.CallbackPart("payroll"))
	s.Store.Health().Failed(health.CallbackPart("billing"), health.Problem{Cause: health.Refused, Message: "the receiver answered HTTP 503"})

	s.signIn("ana").get("status").want(http.StatusOK, "Callback payroll: enabled").
		want(http.StatusOK, "Callback billing: keeps failing").want(http.StatusOK, "HTTP 503")
	if page := s.signIn("Sam").get("status").want(http.StatusOK, "Status"); strings.Contains(page.body, "Callback") {
		t.Errorf("someone who is limited reads:\n%s", page.body)
	}
}
