package config

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
)

// Callback is one [callbacks.NAME] section.
type Callback struct {
	approval.Receiver
	URL, SecretFile string
	Timeout         time.Duration
}

func (h Home) callbackKeys(prefix string, c *Callback) []key {
	return []key{
		text(prefix+"url", &c.URL, endpoint, `an http or https address with no password in it, such as "https://app.example.com/assent"`),
		text(prefix+"secret_file", &c.SecretFile, h.secretPath, wantSecretFile),
		list(prefix+"agent", &c.Agents, asIs, wantPatterns+`["support-*"]`),
		list(prefix+"project", &c.Projects, asIs, wantPatterns+`["shop"]`),
		duration(prefix+"timeout", &c.Timeout),
	}
}

func (c *Config) readCallbacks(value any) (mistakes []mistake) {
	const shape = "is not a callback; start each one with [callbacks.NAME] on a line of its own, with its keys below it"
	tables, isTable := value.(map[string]any)
	if !isTable {
		return []mistake{{"callbacks", shape}}
	}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		path := "callbacks." + name
		table, isTable := tables[name].(map[string]any)
		switch {
		case !isTable:
			mistakes = append(mistakes, mistake{path, shape})
		case !isName(name, "_-") || len(name) > approval.MaxName:
			mistakes = append(mistakes, mistake{path, "has a name that no callback can have; use up to 64 of A-Z, a-z, 0-9, _ and -"})
		default:
			callback := Callback{Receiver: approval.Receiver{Name: name}}
			wrong := apply(table, path+".", append(c.Home.callbackKeys(path+".", &callback), c.keys()...))
			if len(wrong) == 0 {
				wrong = checkCallback(path, callback)
			}
			mistakes = append(mistakes, wrong...)
			c.Callbacks = append(c.Callbacks, callback)
		}
	}
	return mistakes
}

// checkCallback finds the keys that are missing, and the patterns that cannot be meant.
func checkCallback(path string, c Callback) (mistakes []mistake) {
	if c.URL == "" {
		mistakes = append(mistakes, mistake{path, "needs url, the address to which the gate posts"})
	}
	if c.SecretFile == "" {
		mistakes = append(mistakes, mistake{path, "needs secret_file, the path of the secret that signs each message"})
	}
	return slices.Concat(mistakes, checkPatterns(path+".agent", c.Agents), checkPatterns(path+".project", c.Projects))
}

func checkPatterns(path string, patterns []string) (mistakes []mistake) {
	if patterns != nil && len(patterns) == 0 {
		return []mistake{{path, "is empty; list some patterns, or remove it to take in every one"}}
	}
	for _, pattern := range patterns {
		if err := policy.CheckNamePattern(pattern); err != nil {
			mistakes = append(mistakes, mistake{path, fmt.Sprintf("is wrong: %.40q %v", pattern, err)})
		}
	}
	return mistakes
}

// CallbackLine is the line of assent.toml that holds one key of a callback.
func (c *Config) CallbackLine(name, key string) int {
	return locate(c.document)("callbacks." + name + "." + key)
}

// SigningSecretFiles lists the secret files of the actions and the callbacks. Some are empty.
func (c *Config) SigningSecretFiles() (files []string) {
	for _, action := range c.Actions {
		files = append(files, action.SecretFile)
	}
	for _, callback := range c.Callbacks {
		files = append(files, callback.SecretFile)
	}
	return files
}
