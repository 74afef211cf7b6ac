package policy

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/internal/approval"
)

// WithDefaultApprovers gives a requirement to defaults.approvers, if neither it nor an initiator says
// who decides. One that excludes the initiator stays as it is: with none known, it could be any of them.
func (p *Policy) WithDefaultApprovers(q approval.Requirement, initiator string) approval.Requirement {
	if len(p.approvers) > 0 && initiator == "" && len(q.Approvers) == 0 && !q.ExcludeInitiator {
		q.Approvers, q.DefaultApprovers = slices.Clone(p.approvers), true
	}
	return q
}

// CheckOthers says what is wrong with an entry of defaults.approvers or of escalate_to, in words that can follow it.
func CheckOthers(entry string) error {
	name := strings.TrimPrefix(entry, approval.GroupPrefix)
	if entry == approval.Initiator || approval.CheckName("approver", name) != nil {
		return errors.New(`cannot stand here; use a person's name, "group:NAME" or "anyone"`)
	}
	return nil
}

func (c *compiler) checkAuthority(r Rule) {
	if r.Effect == Ask {
		c.checkApprovers(r)
		c.checkEscalation(r)
		return
	}
	given := map[string]bool{
		"approvers": r.Approvers != nil, "quorum": r.Quorum != 0, "exclude_initiator": r.ExcludeInitiator, "always": r.Always != nil,
		"expires": r.Expires != 0, "escalate_after": r.EscalateAfter != 0, "escalate_to": r.EscalateTo != nil,
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] && r.Effect.strictness() > 0 {
			c.fail(key, `only a rule with effect = "ask" takes this key; remove it`)
		}
	}
}

func (c *compiler) checkApprovers(r Rule) {
	people, open := map[string]bool{}, false
	compileEach(c, "approvers", r.Approvers, func(approver string) (string, error) {
		name, isGroup := strings.CutPrefix(approver, approval.GroupPrefix)
		open = open || isGroup || approver == approval.Anyone
		if approver != approval.Initiator || !r.ExcludeInitiator {
			people[strings.ToLower(approver)] = true
		}
		if approval.CheckName("approver", name) != nil {
			return "", errors.New(`names nobody; use a person's name, "group:NAME", "initiator" or "anyone"`)
		}
		return name, nil
	})
	switch {
	case r.Quorum < 0:
		c.fail("quorum", "must be 1 or more")
	case r.Quorum > 1 && len(r.Approvers) == 0:
		c.fail("quorum", `a quorum of %d needs approvers; name people, a group or "anyone"`, r.Quorum)
	case len(r.Approvers) > 0 && !open && len(people) == 0:
		c.fail("exclude_initiator", "leaves nobody to approve; add approvers")
	case len(r.Approvers) > 0 && !open && r.Quorum > len(people):
		c.fail("quorum", "a quorum of %d is more than the %d who may approve; lower it or add approvers", r.Quorum, len(people))
	}
	if r.Expires < 0 {
		c.fail("expires", `must be positive, such as "60s"`)
	}
}

func (c *compiler) checkEscalation(r Rule) {
	expires := cmp.Or(r.Expires, c.expires)
	switch {
	case r.EscalateAfter == 0 && r.EscalateTo == nil:
	case r.EscalateAfter == 0:
		c.fail("escalate_to", `needs escalate_after beside it; add a wait, such as escalate_after = "5m"`)
	case r.EscalateTo == nil:
		c.fail("escalate_after", `needs escalate_to beside it; add who may then decide, such as escalate_to = ["group:leads"]`)
	case len(r.EscalateTo) == 0:
		c.fail("escalate_to", `the list is empty; name people, a group or "anyone"`)
	case r.EscalateAfter < 0:
		c.fail("escalate_after", `must be positive, such as "5m"`)
	case r.EscalateAfter >= expires:
		c.fail("escalate_after", "the request expires after %s, so it would never escalate; shorten this, or give the rule a longer expires",
			brief(expires))
	}
	for _, entry := range r.EscalateTo {
		if err := CheckOthers(entry); err != nil {
			c.fail("escalate_to", "%q %v", entry, err)
		}
	}
}

// brief writes a duration as a setting would: "10m", and not "10m0s".
func brief(d time.Duration) string {
	text := d.String()
	if d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
