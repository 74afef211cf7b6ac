package config

import (
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/assent/assent/internal/policy"
)

// Reloaded is what a running gate can take from assent.toml as it is now.
type Reloaded struct {
	Policy      *policy.Policy
	Rules       int
	NeedRestart []string // the other keys that differ from the running ones
}

// Reload reads the file again, for a gate that was started with c. A file that has gone is an
// error, and not a file without rules.
func (c *Config) Reload() (Reloaded, error) {
	document, err := readFile(c.Home.ConfigFile())
	if err != nil {
		return Reloaded{}, err
	}
	next, err := parse(c.Home, document)
	if err != nil {
		return Reloaded{}, err
	}
	// The files that the gate has open stay private, whatever the new settings name.
	compiled, err := next.compile(append(next.privateFiles(), c.privateFiles()...))
	if err != nil {
		return Reloaded{}, err
	}
	reloaded := Reloaded{Policy: compiled, Rules: len(next.Rules)}
	before, after := c.table(), next.table()
	for _, k := range c.keys() {
		inPolicy := k.path == "rules" || k.path == "defaults.effect" || k.path == "defaults.hook_effect"
		if !inPolicy && !reflect.DeepEqual(lookUp(before, k.path), lookUp(after, k.path)) {
			reloaded.NeedRestart = append(reloaded.NeedRestart, k.path)
		}
	}
	return reloaded, nil
}

// table is the document as plain TOML values.
func (c *Config) table() (root map[string]any) {
	_ = toml.Unmarshal(c.document, &root) // it has been read once already
	return root
}

func lookUp(value any, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value
}
