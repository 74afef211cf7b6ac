package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
)

// protectGitDir leaves objects, refs and the index writable, and keeps all that tells Git what to run.
func (p *Plan) protectGitDir(gitDir string) {
	if slices.Contains(p.pinned, gitDir) {
		return
	}
	p.pinned = append(p.pinned, gitDir)
	config := filepath.Join(gitDir, "config")
	p.addPlaceholder(placeholder{Path: config, IsFile: true})
	p.addPlaceholder(placeholder{Path: filepath.Join(gitDir, "hooks")})
	// This file would send Git to another folder for its configuration. The placeholder names this one.
	p.addPlaceholder(placeholder{Path: filepath.Join(gitDir, "commondir"), IsFile: true, Content: ".\n"})
	p.addPlaceholder(placeholder{Path: filepath.Join(gitDir, "modules")})

	ownDirs := []string{gitDir}
	for _, entry := range disk.Entries(filepath.Join(gitDir, "worktrees")) {
		ownDir := filepath.Join(gitDir, "worktrees", entry.Name())
		ownDirs = append(ownDirs, ownDir)
		p.addReadOnly(filepath.Join(ownDir, "commondir"))
		p.addReadOnly(filepath.Join(ownDir, "gitdir"))
	}
	configs := append(inRoot(p.userHome, []string{".gitconfig", ".config/git/config"}), config)
	for _, ownDir := range ownDirs {
		ownConfig := filepath.Join(ownDir, "config.worktree")
		configs = append(configs, ownConfig)
		if len(gitValues(readSmall(config), "extensions", "worktreeconfig")) > 0 {
			p.addPlaceholder(placeholder{Path: ownConfig, IsFile: true})
		} else {
			p.addReadOnly(ownConfig)
		}
	}
	for _, file := range configs {
		p.protectWhatConfigNames(file, append([]string{filepath.Dir(gitDir)}, p.tops...), maxIncludeDepth)
	}
}

// maxIncludeDepth is Git's own limit.
const maxIncludeDepth = 10

// protectWhatConfigNames keeps the files that a configuration includes, and its folder of hooks.
func (p *Plan) protectWhatConfigNames(file string, worktrees []string, depth int) {
	text := readSmall(file)
	if text == "" || depth == 0 {
		return
	}
	p.addReadOnly(file)
	for _, hooks := range gitValues(text, "core", "hookspath") {
		for _, top := range sortedSet(worktrees) {
			p.addPlaceholder(placeholder{Path: p.gitPath(top, hooks)})
		}
	}
	for _, included := range slices.Concat(gitValues(text, "include", "path"), gitValues(text, "includeif", "path")) {
		included = p.gitPath(filepath.Dir(file), included)
		p.addReadOnly(included)
		p.protectWhatConfigNames(included, worktrees, depth-1)
	}
}

func (p *Plan) gitPath(base, path string) string {
	inHome, fromHome := strings.CutPrefix(path, "~/")
	switch {
	case fromHome:
		return filepath.Join(p.userHome, inHome)
	case filepath.IsAbs(path):
		return path
	}
	return filepath.Join(base, path)
}

// gitSetting is one line of a Git configuration. Its section and key are in lower case.
type gitSetting struct{ section, key, value string }

// gitSettings reads a configuration, leaving out the names of subsections.
func gitSettings(text string) []gitSetting {
	var settings []gitSetting
	section := ""
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			header, rest, _ := strings.Cut(line[1:], "]")
			section, _, _ = strings.Cut(strings.ToLower(header), " ")
			line = strings.TrimSpace(rest)
		}
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		key, value, _ := strings.Cut(line, "=")
		settings = append(settings, gitSetting{section, strings.ToLower(strings.TrimSpace(key)), unquoteGitValue(value)})
	}
	return settings
}

func unquoteGitValue(value string) string {
	var plain strings.Builder
	quoted, escaped := false, false
	for _, c := range value {
		switch {
		case escaped:
			plain.WriteRune(c)
			escaped = false
		case c == '\\':
			escaped = true
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '#' || c == ';'):
			return strings.TrimSpace(plain.String())
		default:
			plain.WriteRune(c)
		}
	}
	return strings.TrimSpace(plain.String())
}

func gitValues(text, section, key string) []string {
	var values []string
	for _, setting := range gitSettings(text) {
		if setting.section == section && setting.key == key {
			values = append(values, setting.value)
		}
	}
	return values
}
