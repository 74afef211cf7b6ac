package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy"
)

// Starter is the [starter] section, which takes in the rules that ship inside the program.
type Starter struct {
	Enabled bool
	Skip    []string // the names of those that are left out
}

// starterSection is what `policy init` writes.
const starterSection = `# The starter rules for coding agents. They ship inside Assent, and ` + "`assent policy init --print`" + ` shows them.
# Your own [[rules]] apply beside them, and the strictest match wins.
[starter]
enabled = true
# To leave one out, as before writing your own version of it:
# skip = ["web"]
`

const (
	sandboxDefault  = `hook_effect = "sandbox"  # when no rule matches, a coding agent's shell command runs unasked, inside the sandbox`
	defaultsSection = `[defaults]
effect = "ask"  # when no rule matches
` + sandboxDefault + `
# To let agents wait all night for an answer, uncomment the next line. A rule can have its own ` + "`expires`" + `.
# expires = "12h"
`
)

// rulesIn reads the rules of a document that is part of the program, and so is valid.
func rulesIn(document string) []policy.Rule {
	c, err := parse("", []byte(document))
	if err != nil {
		panic(err)
	}
	return c.Rules
}

// AllRules lists the file's own rules, and then the starter rules that it takes in. One of those
// whose name the file uses too is called starter:NAME.
func (c *Config) AllRules() []policy.Rule {
	rules := slices.Clone(c.Rules)
	if !c.Starter.Enabled {
		return rules
	}
	for _, rule := range starterRules() {
		if slices.Contains(c.Starter.Skip, rule.Name) {
			continue
		}
		if slices.ContainsFunc(c.Rules, named(rule.Name)) {
			rule.Name = "starter:" + rule.Name
		}
		rules = append(rules, rule)
	}
	return rules
}

func starterRules() []policy.Rule { return rulesIn(policy.Starter()) }

func named(name string) func(policy.Rule) bool {
	return func(r policy.Rule) bool { return r.Name == name }
}

// unknownSkips finds the entries of starter.skip that name no starter rule.
func (c *Config) unknownSkips() (mistakes []mistake) {
	if len(c.Starter.Skip) == 0 {
		return nil
	}
	var names []string
	for _, rule := range starterRules() {
		names = append(names, rule.Name)
	}
	for _, name := range c.Starter.Skip {
		if !slices.Contains(names, name) {
			mistakes = append(mistakes, mistake{"starter.skip", fmt.Sprintf("has %.40q, which is no starter rule; they are %s", name, strings.Join(names, ", "))})
		}
	}
	return mistakes
}

// WithStarter returns the settings with the starter rules taken in. Every line that is there stays,
// and so does every value.
func (c *Config) WithStarter() (*Config, error) {
	file := c.Home.ConfigFile()
	switch copied, _ := c.CopiedStarter(); {
	case c.Starter.Enabled:
		return nil, fmt.Errorf("%s has the starter rules already, and is left as it is; see them with `assent policy init --print`", file)
	case len(copied) > 0:
		return nil, fmt.Errorf("%s has rules already, among them an old copy of the starter rules; replace that with `assent policy upgrade`", file)
	case len(c.Rules) > 0:
		return nil, fmt.Errorf("%s has rules already, and is left as it is; %s", file, addByHand)
	}
	return c.takingStarter()
}

const addByHand = "see the starter rules with `assent policy init --print`, and to take them in, add a [starter] section with enabled = true"

// takingStarter adds the [starter] section, and makes the sandbox the default of hooks unless one was chosen.
func (c *Config) takingStarter() (*Config, error) {
	text, added, newline := string(c.document), starterSection, c.newline()
	// A default other than asking was chosen for hooks too.
	if c.table()["defaults"] == nil {
		added = defaultsSection + "\n" + starterSection
	} else if c.HookEffect == "" && (c.Effect == "" || c.Effect == policy.Ask) {
		text = c.withDefault(sandboxDefault, newline)
	}
	text = strings.TrimRight(text, "\r\n")
	if text != "" {
		text += newline + newline
	}
	merged, err := parse(c.Home, []byte(text+strings.ReplaceAll(added, "\n", newline)))
	if err != nil {
		return nil, fmt.Errorf("the starter rules do not fit the way that %s is written, so it is left as it is; %s", c.Home.ConfigFile(), addByHand)
	}
	return merged, nil
}

func (c *Config) newline() string {
	if strings.Contains(string(c.document), "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// withDefault adds a setting to the document's defaults, in the form that they have there.
func (c *Config) withDefault(setting, newline string) string {
	lines := strings.Split(string(c.document), "\n")
	at, end := locate(c.document)("defaults")-1, strings.TrimSuffix(newline, "\n")
	if strings.HasPrefix(strings.TrimSpace(lines[at]), "[") {
		return strings.Join(slices.Insert(lines, at+1, setting+end), "\n")
	}
	return strings.Join(slices.Insert(lines, at, "defaults."+setting+end), "\n")
}

// Document is the text of assent.toml that the settings came from.
func (c *Config) Document() []byte { return c.document }
