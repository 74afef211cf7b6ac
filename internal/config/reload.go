package config

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/assent/assent/internal/policy"
)

// Reloaded is what a running gate can take from a later version of assent.toml.
type Reloaded struct {
	Policy      *policy.Policy
	Rules       int
	NeedRestart []string // the other keys that differ from the running ones
}

// Reload reads a later version of the file, for a gate that was started with c.
func (c *Config) Reload(document []byte) (Reloaded, error) {
	next, err := parse(c.Home, document)
	if err != nil {
		return Reloaded{}, err
	}
	// The files that the gate has open stay private, whatever the new settings name.
	compiled, err := next.compile(append(next.PrivateFiles(), c.PrivateFiles()...))
	if err != nil {
		return Reloaded{}, err
	}
	reloaded := Reloaded{Policy: compiled, Rules: len(next.AllRules())}
	before, after := c.table(), next.table()
	for _, k := range c.keys() {
		inPolicy := k.path == "rules" || k.path == "defaults.effect" || k.path == "defaults.hook_effect" || k.path == approversKey ||
			strings.HasPrefix(k.path, "starter.") || strings.HasPrefix(k.path, "sandbox.")
		if !inPolicy && !reflect.DeepEqual(lookUp(before, k.path), lookUp(after, k.path)) {
			reloaded.NeedRestart = append(reloaded.NeedRestart, k.path)
		}
	}
	return reloaded, nil
}

// DocumentDigest tells one version of the file from another.
func (c *Config) DocumentDigest() string { return DigestOf(c.document) }

// DigestOf is DocumentDigest for a file that need not be valid.
func DigestOf(document []byte) string {
	sum := sha256.Sum256(document)
	return hex.EncodeToString(sum[:4])
}

// CutShort reports whether a document looks like a save of an earlier one that stopped midway: it
// is empty, or it is the earlier one up to some point inside a section. Such a document can be
// valid, and allow much more, as when a rule has lost the condition on its last line.
func CutShort(document, earlier []byte) bool {
	if len(bytes.TrimSpace(document)) == 0 {
		return true
	}
	lost, isStart := bytes.CutPrefix(earlier, document)
	if !isStart {
		return false
	}
	for line := range bytes.Lines(lost) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' {
			return line[0] != '['
		}
	}
	return false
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
