package hook

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tailscale/hujson"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/agent/hook/launcher"
)

// codexSystem is where an administrator keeps Codex's settings.
const codexSystem = "/etc/codex"

// codexPattern is the words that a command must begin with. Each may be one of several.
type codexPattern [][]string

// codexRestrictions lists the patterns of the user's own rules that forbid a command or prompt for
// it, from each folder that Codex may take rules from. Codex applies them. They are read only to
// know whether a command must be shown to Codex.
func codexRestrictions(codexHome, root string) ([]codexPattern, error) {
	folders := []string{codexHome, codexSystem}
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Join(dir, ".codex"))
	}
	var patterns []codexPattern
	for _, folder := range folders {
		for _, entry := range disk.Entries(filepath.Join(folder, "rules")) {
			if filepath.Ext(entry.Name()) != ".rules" {
				continue
			}
			file := filepath.Join(folder, "rules", entry.Name())
			text, whole := readTail(file, 4<<20)
			found, understood := restrictionsIn(string(text))
			if !whole || !understood {
				return nil, fmt.Errorf("%s has a rule whose pattern is not a plain list", file)
			}
			patterns = append(patterns, found...)
		}
	}
	return patterns, nil
}

// restrictionsIn reads rules that are written as in Codex's documentation. The language, Starlark,
// also allows rules that are computed, and those are not understood.
func restrictionsIn(rules string) (patterns []codexPattern, understood bool) {
	if !strings.Contains(rules, "forbidden") && !strings.Contains(rules, "prompt") {
		return nil, true
	}
	comments := regexp.MustCompile(`(?m)^\s*#.*$`)
	allows := regexp.MustCompile(`\bdecision\s*=\s*["']allow["']`)
	list := regexp.MustCompile(`(?s)\bpattern\s*=\s*(\[.*?\])\s*(,\s*\w+\s*=|,?\s*\))`)
	for _, rule := range strings.Split(comments.ReplaceAllString(rules, ""), "prefix_rule")[1:] {
		if allows.MatchString(rule) {
			continue
		}
		match := list.FindStringSubmatch(rule)
		if match == nil {
			return nil, false
		}
		pattern, understood := readPattern(match[1])
		if !understood {
			return nil, false
		}
		patterns = append(patterns, pattern)
	}
	return patterns, true
}

func readPattern(list string) (pattern codexPattern, understood bool) {
	if !strings.Contains(list, `"`) {
		list = strings.ReplaceAll(list, "'", `"`)
	}
	standard, err := hujson.Standardize([]byte(list))
	if err != nil {
		return nil, false
	}
	var items []any
	if json.Unmarshal(standard, &items) != nil {
		return nil, false
	}
	for _, item := range items {
		choices, isList := item.([]any)
		if !isList {
			choices = []any{item}
		}
		var words []string
		for _, choice := range choices {
			words = append(words, fmt.Sprint(choice))
		}
		pattern = append(pattern, words)
	}
	return pattern, true
}

// matches reports whether a command begins with the pattern. Like Codex, it also tries the program's base name.
func (p codexPattern) matches(words []string) bool {
	if len(words) < len(p) {
		return false
	}
	for i, choices := range p {
		byBaseName := i == 0 && slices.Contains(choices, path.Base(words[0]))
		if !byBaseName && !slices.Contains(choices, words[i]) {
			return false
		}
	}
	return true
}

// isRestricted reports whether any part of a command matches any of the patterns.
func isRestricted(command string, patterns []codexPattern) bool {
	if len(patterns) == 0 {
		return false
	}
	return slices.ContainsFunc(launcher.Parts(command), func(words []string) bool {
		return slices.ContainsFunc(patterns, func(p codexPattern) bool { return p.matches(words) })
	})
}
