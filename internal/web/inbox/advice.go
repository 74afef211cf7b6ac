package inbox

import (
	"fmt"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/query"
)

// advice says why a group asks. It names an allow rule or a grant only where that would answer the
// group, and people approved all of it. Today is what the rules in force make of its latest request.
func advice(group query.Group, today policy.Verdict, dir *approval.Directory) string {
	r := group.Latest
	switch {
	case r.Edit.Revision > 0:
		return "A person edited the latest call, so it is no guide to a rule."
	case today.Effect == policy.Deny:
		return "The rules now deny the latest call."
	case r.Staged():
		return "A proposal always needs a person."
	case r.Stage == api.HookPrompt:
		return "The agent's own permissions asked."
	case today.Effect == policy.Allow && !today.ByDefault:
		return "The rules now allow the latest call."
	case len(today.Notes) > 0: // such as code that the rules cannot read, which asks whatever they allow
		return "Why it asks: " + strings.TrimSuffix(today.Notes[0], ".") + "."
	}

	why := "No rule covers it."
	remedies := []string{"An allow rule"}
	if today.Effect == policy.Ask && !today.ByDefault {
		why = "It is asked about by " + approval.NameRules(today.Rules) + ", which no allow rule overrides."
		remedies = nil
	}
	if group.Approved < group.Count {
		return fmt.Sprintf("%s %d of %d approved.", why, group.Approved, group.Count)
	}
	askedAgain := r.Clone()
	if today.Effect == policy.Ask {
		askedAgain.Requirements = today.Requirements
	}
	if askedAgain.OffersAlways(dir) {
		remedies = append(remedies, "“Always "+r.Scope.Label()+"”")
	}
	if len(remedies) == 0 {
		return why
	}
	return why + " " + approval.OneOf(remedies) + " could answer it."
}
