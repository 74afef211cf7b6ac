package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/assent/assent/internal/shell"
	"github.com/assent/assent/internal/toolcall"
)

// The built-in rules, which deny whatever else matches.
const (
	builtinPrefix   = "builtin:"
	builtinHome     = builtinPrefix + "gate-home"
	builtinSettings = builtinPrefix + "hook-settings"
	builtinCommands = builtinPrefix + "assent-commands"
)

func builtinNote(name string) string {
	switch name {
	case builtinHome:
		return "agents may not touch the gate's own files"
	case builtinSettings:
		return "agents may not change the settings that hold their hooks"
	}
	return "only a person may run assent's deciding and administering commands"
}

type builtins struct {
	private                       []pathGlob // the gate's own files
	settings, folders, userLevel  []pathGlob
	home, hookSettings, decisions *rule
}

func newBuiltins(private []string, userHome string) builtins {
	deny := func(name string) *rule { return &rule{Rule: Rule{Name: name, Effect: Deny}} }
	b := builtins{home: deny(builtinHome), hookSettings: deny(builtinSettings), decisions: deny(builtinCommands)}
	at := func(base, pattern string) pathGlob {
		return pathGlob{base: base, pattern: pattern, folded: pattern, shapes: [][]string{names(wildcards(pattern))}}
	}
	for _, name := range private {
		b.private = append(b.private, at(name, "**"))
	}
	for _, name := range []string{
		".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml",
		".gemini/settings.json", ".cursor/hooks.json",
	} {
		b.settings = append(b.settings, at("/", "**/"+name))
		b.folders = append(b.folders, at("/", "**/"+path.Dir(name)))
		b.userLevel = append(b.userLevel, at(userHome, name))
	}
	for _, name := range []string{
		"etc/claude-code/managed-settings.json", "etc/codex/requirements.toml", "etc/codex/config.toml",
		"etc/gemini-cli/settings.json", "etc/cursor/hooks.json",
	} {
		b.settings = append(b.settings, at("/", name))
	}
	return b
}

// check lists the built-in rules that a part breaks. They go by what is written: were a variable
// enough to break them, no command could use one.
func (b *builtins) check(p *part, cwd string) (broken []*rule) {
	var home, settings bool
	for i := range p.files {
		f := &p.files[i]
		reaches := func(globs []pathGlob) bool {
			return slices.ContainsFunc(globs, func(g pathGlob) bool { return g.reaches(f, cwd) == yes })
		}
		base := path.Base(f.folded)
		home = home || reaches(b.private) || (f.unknown && (base == "assent.db" || base == "agent.token" || base == "assent.toml"))
		if f.Access != toolcall.AccessRead {
			settings = settings || reaches(b.settings) || (f.Tree && (reaches(b.folders) || reaches(b.userLevel)))
		}
	}
	if home {
		broken = append(broken, b.home)
	}
	if settings {
		broken = append(broken, b.hookSettings)
	}
	if len(p.Words) > 0 && shell.Program(p.Words[0].Text) == "assent" && !forAgents(p.Words[1:]) {
		broken = append(broken, b.decisions)
	}
	return broken
}

// forAgents reports whether these arguments of assent decide nothing and change nothing.
func forAgents(args []shell.Word) bool {
	command, rest := shell.Subcommand(args)
	second, _ := shell.Subcommand(rest)
	switch command {
	case "", "run", "mcp", "version", "help", "completion":
		return true
	case "hook":
		return slices.Contains(strings.Fields("claude codex gemini cursor"), second) || second == ""
	case "policy":
		return second == "check" || second == "explain" || second == ""
	}
	return false
}
