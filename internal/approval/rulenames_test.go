package approval_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

func TestARuleThatOnlyMayApplyIsNotNamedAsApplying(t *testing.T) {
	push, deploy := approval.Requirement{Rule: "push"}, approval.Requirement{Rule: "deploy", Unsure: true}
	for _, c := range []struct {
		needs         []approval.Requirement
		names, denial string
	}{
		{[]approval.Requirement{{}}, "[] []", "Denied by Ana. "},
		{[]approval.Requirement{push}, "[push] []", "Denied by Ana (rule push). "},
		{[]approval.Requirement{deploy}, "[] [deploy]", "Denied by Ana (rule deploy may apply). "},
		{[]approval.Requirement{deploy, push}, "[push] [deploy]", "Denied by Ana (rule push; rule deploy may apply). "},
		{[]approval.Requirement{deploy, {Rule: "deploy"}}, "[deploy] []", "Denied by Ana (rule deploy). "},
	} {
		r := &approval.Request{Call: approval.Call{Requirements: c.needs}}
		r.Conclude(api.Deny, api.ReasonPerson, approval.Actor{Person: "Ana"}, time.Time{})
		wire := r.Wire(&approval.Directory{})
		names := fmt.Sprint(wire.Rules, wire.UnsureRules)
		if names != c.names || !strings.HasPrefix(wire.Message, c.denial) {
			t.Errorf("%+v gives %s and %q, want %s and %q", c.needs, names, wire.Message, c.names, c.denial)
		}
	}
}
