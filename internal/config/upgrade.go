package config

import (
	_ "embed"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy"
)

// copiedStarter is what `policy init` wrote into assent.toml before the starter rules shipped inside
// the program. It is here only to recognise such a copy.
//
//go:embed copied_starter.toml
var copiedStarter string

// CopiedStarter names the file's rules that are an unchanged copy of an old starter rule.
// If there are any, edited names those that have an old one's name but differ from it.
func (c *Config) CopiedStarter() (unchanged, edited []string) {
	old := rulesIn(copiedStarter)
	for _, rule := range c.Rules {
		if slices.ContainsFunc(old, func(r policy.Rule) bool { return reflect.DeepEqual(r, rule) }) {
			unchanged = append(unchanged, rule.Name)
		} else if slices.ContainsFunc(old, named(rule.Name)) {
			edited = append(edited, rule.Name)
		}
	}
	// One or two such rules, as for pushes, are what anyone might write.
	const fewest = 3
	if len(unchanged) < fewest {
		return nil, nil
	}
	return unchanged, edited
}

// WithoutCopiedStarter returns the settings with the built-in starter rules in place of an old copy.
// Rules that were edited or added stay, and so do comments that the copy did not bring.
func (c *Config) WithoutCopiedStarter() (*Config, error) {
	unchanged, _ := c.CopiedStarter()
	if len(unchanged) == 0 {
		return nil, fmt.Errorf("%s holds no old copy of the starter rules, and is left as it is", c.Home.ConfigFile())
	}
	isCopied := func(r policy.Rule) bool { return slices.Contains(unchanged, r.Name) }
	lines := strings.SplitAfter(string(c.document), "\n")
	for i, rule := range c.Rules {
		if isCopied(rule) {
			blankSection(lines[c.RuleLine(i, "")-1:])
		}
	}
	if c.HookEffect == policy.Pass {
		at := locate(c.document)("defaults.hook_effect") - 1
		if strings.HasPrefix(lines[at], `hook_effect = "pass"`) {
			lines[at] = sandboxDefault + c.newline()
		}
	}

	next, err := parse(c.Home, []byte(withoutCopiedComments(lines)))
	ownRules := slices.DeleteFunc(slices.Clone(c.Rules), isCopied)
	keepsOwnRules := err == nil && slices.EqualFunc(next.Rules, ownRules, sameRule)
	if !keepsOwnRules {
		return nil, fmt.Errorf("the old rules cannot be taken out of %s as it is written, so it is left as it is; delete them, and %s",
			c.Home.ConfigFile(), addByHand)
	}
	if next.Starter.Enabled {
		return next, nil
	}
	return next.takingStarter()
}

func sameRule(a, b policy.Rule) bool { return reflect.DeepEqual(a, b) }

// blankSection empties the lines of the section that starts at the first, but for its comments.
func blankSection(lines []string) {
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if i > 0 && strings.HasPrefix(line, "[") {
			return
		}
		if line != "" && !strings.HasPrefix(line, "#") {
			lines[i] = ""
		}
	}
}

// withoutCopiedComments joins lines, less the copy's comments on its rules and the gaps that it leaves.
func withoutCopiedComments(lines []string) string {
	heading, rest, _ := strings.Cut(copiedStarter, "[defaults]")
	_, rules, _ := strings.Cut(rest, "\n\n")
	var text strings.Builder
	afterGap := true
	for _, line := range lines {
		trimmed := strings.TrimSpace(line)
		isCopied := strings.HasPrefix(trimmed, "# ") && strings.Contains(heading+rules, trimmed+"\n")
		if line == "" || isCopied || (trimmed == "" && afterGap) {
			continue
		}
		text.WriteString(line)
		afterGap = trimmed == ""
	}
	return text.String()
}
