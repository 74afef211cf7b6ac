package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy"
)

// WithStarter returns the settings with the starter rules added. Every line that is there stays,
// and so does every value.
func (c *Config) WithStarter() (*Config, error) {
	const instead = "see the starter rules with `assent policy init --print`, and copy what you want"
	if len(c.Rules) > 0 {
		return nil, fmt.Errorf("%s has rules already, and is left as it is; %s", c.Home.ConfigFile(), instead)
	}
	text, starter, newline := string(c.document), policy.Starter(), "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if c.table()["defaults"] != nil {
		above, section, _ := strings.Cut(starter, "[defaults]\n")
		_, below, _ := strings.Cut(section, "\n\n")
		starter = above + below
		// A default other than asking was chosen for hooks too.
		if c.HookEffect == "" && (c.Effect == "" || c.Effect == policy.Ask) {
			text = c.withDefault(`hook_effect = "pass"  # when no rule matches, a coding agent's own permissions decide`, newline)
		}
	}
	if text != "" {
		text = strings.TrimSuffix(text, newline) + newline + newline
	}
	merged, err := parse(c.Home, []byte(text+strings.ReplaceAll(starter, "\n", newline)))
	if err != nil {
		return nil, fmt.Errorf("the starter rules do not fit the way that %s is written, so it is left as it is; %s", c.Home.ConfigFile(), instead)
	}
	return merged, nil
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
