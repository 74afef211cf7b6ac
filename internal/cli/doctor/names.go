package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
)

// namesInUse are the agents, or the projects, that a gate knows of.
type namesInUse struct {
	key        string // as in a rule
	configured []string
	// ofRequests is slow on a long history, so it is called only for an entry that needs it.
	ofRequests func() ([]string, error)
}

// warning says what is wrong with one entry of a rule, or is empty if it matches some name.
func (n namesInUse) warning(effect policy.Effect, entry string) (string, error) {
	matches := func(name string) bool { return policy.MatchesName(effect, entry, name) }
	if matches("") || slices.ContainsFunc(n.configured, matches) {
		return "", nil
	}
	requested, err := n.ofRequests()
	if err != nil {
		return "", fmt.Errorf("list the %ss of requests: %w", n.key, err)
	}
	if slices.ContainsFunc(requested, matches) {
		return "", nil
	}
	warning := fmt.Sprintf("no token or request has the %s %q", n.key, entry)
	for _, name := range slices.Concat(n.configured, requested) {
		if policy.MatchesName(policy.Deny, entry, name) {
			return fmt.Sprintf("%s; %q differs only in case or spaces, which %s does not forgive", warning, name, effect), nil
		}
	}
	return warning + "; check its spelling", nil
}

// patternList is the agent or the project of a rule or a callback.
type patternList struct {
	entries []string
	names   namesInUse
	effect  policy.Effect
	line    func(key string) int
}

// UnusedNames warns of each agent and project in the rules and the callbacks that matches no name that the gate knows of.
func UnusedNames(ctx context.Context, c *config.Config, s *store.Store) ([]string, error) {
	agents := namesInUse{key: "agent", ofRequests: sync.OnceValues(s.Read(ctx).RequestAgents)}
	projects := namesInUse{key: "project", ofRequests: sync.OnceValues(s.Read(ctx).RequestProjects)}
	for _, token := range s.LastDirectory().Tokens {
		agents.configured = append(agents.configured, token.Agent)
		projects.configured = append(projects.configured, token.Projects...)
	}
	if len(c.Chat.Command) > 0 {
		agents.configured = append(agents.configured, approval.TurnAgent)
	}
	for _, action := range c.Actions {
		projects.configured = append(projects.configured, action.Project)
	}

	var lists []patternList
	for i, rule := range c.Rules {
		line := func(key string) int { return c.RuleLine(i, key) }
		lists = append(lists, patternList{rule.Agent, agents, rule.Effect, line}, patternList{rule.Project, projects, rule.Effect, line})
	}
	for _, section := range c.Callbacks { // whose patterns match as those of a rule that allows
		line := func(key string) int { return c.CallbackLine(section.Name, key) }
		lists = append(lists, patternList{section.Agents, agents, policy.Allow, line}, patternList{section.Projects, projects, policy.Allow, line})
	}

	var warnings []string
	for _, list := range lists {
		for _, entry := range list.entries {
			warning, err := list.names.warning(list.effect, entry)
			if err != nil {
				return warnings, err
			}
			if warning != "" {
				warnings = append(warnings, fmt.Sprintf("%s, line %d: %s", c.Home.ConfigFile(), list.line(list.names.key), warning))
			}
		}
	}
	return warnings, nil
}
