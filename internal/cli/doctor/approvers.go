package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/policy"
)

// ApproverGaps lists the approvers and quorums that the enrolled people do not supply.
func ApproverGaps(c *config.Config, dir *approval.Directory) (gaps []string) {
	report := func(line int, problem string) {
		if problem != "" {
			gaps = append(gaps, fmt.Sprintf("%s, line %d: %s", c.Home.ConfigFile(), line, problem))
		}
	}
	for _, entry := range c.Approvers {
		report(c.ApproversLine(), entryGap(entry, policy.Rule{}, dir))
	}
	for i, rule := range c.Rules {
		for _, entry := range rule.Approvers {
			report(c.RuleLine(i, "approvers"), entryGap(entry, rule, dir))
		}
		for _, entry := range rule.EscalateTo {
			report(c.RuleLine(i, "escalate_to"), entryGap(entry, rule, dir))
		}
		report(c.RuleLine(i, "quorum"), quorumGap(rule, dir))
	}
	return gaps
}

// entryGap says why one entry of a list of approvers supplies nobody for a rule, or for one of its projects.
func entryGap(entry string, rule policy.Rule, dir *approval.Directory) string {
	if entry == approval.Anyone || entry == approval.Initiator {
		return ""
	}
	named := slices.DeleteFunc(slices.Clone(dir.People), func(p approval.Person) bool { return !p.IsAmong([]string{entry}) })
	deciders := slices.DeleteFunc(slices.Clone(named), approval.Person.OnlyReads)
	lacking := slices.IndexFunc(rule.Project, func(pattern string) bool {
		return !slices.ContainsFunc(deciders, func(p approval.Person) bool { return hasProjectLike(p, pattern) })
	})
	group, isGroup := strings.CutPrefix(entry, approval.GroupPrefix)
	switch {
	case isGroup && len(named) == 0:
		return fmt.Sprintf("nobody is in the group %s; run `assent people add NAME --group %[1]s`", group)
	case isGroup && len(deciders) == 0:
		return fmt.Sprintf("the group %s has only auditors, who decide nothing; run `assent people add NAME --group %[1]s`", group)
	case isGroup && lacking >= 0:
		return fmt.Sprintf("no approver in the group %s has the project %q; see their projects with `assent people list`", group, rule.Project[lacking])
	case len(named) == 0:
		return fmt.Sprintf("%s is not enrolled; run `assent people add %[1]s`", entry)
	case len(deciders) == 0:
		return fmt.Sprintf("%s is an auditor, who decides nothing; name someone else, or run `assent people add %[1]s --role approver`", entry)
	case lacking >= 0:
		return fmt.Sprintf("%s lacks the project %q, and so cannot decide there; see their projects with `assent people list`",
			entry, rule.Project[lacking])
	}
	return ""
}

// hasProjectLike reports whether the person has some project that an entry of a rule's project matches.
func hasProjectLike(p approval.Person, pattern string) bool {
	return !p.Limited() || slices.ContainsFunc(p.Projects, func(project string) bool { return policy.MatchesName(policy.Ask, pattern, project) })
}

// quorumGap says why too few people could meet a rule's quorum, in the project where they are fewest.
func quorumGap(rule policy.Rule, dir *approval.Directory) string {
	if rule.Quorum < 2 {
		return ""
	}
	const outlook = "the quorum is %d, and at most %d of the enrolled people may approve, so its calls "
	if most := mostApprovers(rule, slices.Concat(rule.Approvers, rule.EscalateTo), dir); most < rule.Quorum {
		return fmt.Sprintf(outlook+"are undeliverable", rule.Quorum, most)
	}
	if most := mostApprovers(rule, rule.Approvers, dir); most < rule.Quorum {
		return fmt.Sprintf(outlook+"always wait for the escalation", rule.Quorum, most)
	}
	return ""
}

func mostApprovers(rule policy.Rule, approvers []string, dir *approval.Directory) int {
	patterns := rule.Project
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	fewest := len(dir.People)
	for _, pattern := range patterns {
		able := slices.DeleteFunc(slices.Clone(dir.People), func(p approval.Person) bool { return p.OnlyReads() || !hasProjectLike(p, pattern) })
		most := len(able)
		named := len(slices.DeleteFunc(able, func(p approval.Person) bool { return !p.IsAmong(approvers) }))
		if slices.Contains(approvers, approval.Initiator) && !rule.ExcludeInitiator {
			named++
		}
		fewest = min(fewest, most, named)
	}
	return fewest
}
