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
	builtinSecrets  = builtinPrefix + "credentials"
)

// The ends of the paths that package service writes to, in lower case.
const (
	unitFile  = "/systemd/user/assent.service"
	plistFile = "/launchagents/assent.gate.plist"
)

func builtinNote(name string) string {
	switch name {
	case builtinHome:
		return "agents may not touch the gate's own files"
	case builtinSecrets:
		return "agents may not touch the token files of chat turns, or the environment and memory of a process"
	case builtinSettings:
		return "agents may not change their hooks, or the settings that hold them"
	}
	return "only a person may run assent's deciding and administering commands"
}

type builtins struct {
	private                                []pathGlob // the gate's own files
	service                                []pathGlob // what starts the gate at login
	settings, folders, userLevel           []pathGlob
	process                                []pathGlob // what Linux shows of a process's secrets
	turnToken                              pathGlob   // as package chat names it
	home, hookSettings, decisions, secrets *rule
}

func at(base, pattern string) pathGlob {
	return pathGlob{base: base, pattern: pattern, folded: pattern, shapes: [][]string{names(wildcards(pattern))}}
}

// trees matches these files, and all that is in these folders.
func trees(paths []string, userHome string) (globs []pathGlob) {
	for _, name := range paths {
		if name = toolcall.Resolve("/", name); strings.HasPrefix(name, "~") {
			name = path.Join(userHome, name[1:])
		}
		globs = append(globs, at(name, "**"))
	}
	return globs
}

func newBuiltins(private []string, userHome string) builtins {
	deny := func(name string) *rule { return &rule{Rule: Rule{Name: name, Effect: Deny}} }
	b := builtins{home: deny(builtinHome), hookSettings: deny(builtinSettings), decisions: deny(builtinCommands)}
	b.private = trees(private, userHome)
	b.secrets, b.turnToken = deny(builtinSecrets), at("/", "**/.assent-turn-*.token")
	for _, name := range []string{"environ", "mem"} {
		b.process = append(b.process, at("/", "proc/*/"+name), at("/", "proc/*/task/*/"+name))
	}
	for _, name := range []string{
		".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml",
		".gemini/settings.json", ".cursor/hooks.json",
	} {
		b.settings = append(b.settings, at("/", "**/"+name))
		b.folders = append(b.folders, at("/", "**/"+path.Dir(name)))
		b.userLevel = append(b.userLevel, at(userHome, name))
	}
	b.settings = append(b.settings, managedSettings()...)
	for _, name := range []string{".config" + unitFile, ".config" + unitFile + ".d/**", "library" + plistFile} {
		b.service = append(b.service, at(userHome, name))
	}
	return b
}

// expands reports whether the part's text holds one of these variables.
func (p *part) expands(variables ...string) bool {
	return slices.ContainsFunc(variables, func(name string) bool {
		return strings.Contains(p.Text, "$"+name) || strings.Contains(p.Text, "${"+name)
	})
}

// check lists the built-in rules that a part breaks. They go by what is written: were any variable
// enough to break them, no command could use one.
func (b *builtins) check(p *part, hookFiles []pathGlob) (broken []*rule) {
	namesHome, namesSettings := p.expands("ASSENT_HOME"), p.expands("CLAUDE_CONFIG_DIR", "CODEX_HOME")
	home, settings, secrets := namesHome && len(p.Words) == 0, false, false
	for i := range p.files {
		f := &p.files[i]
		reaches := func(globs []pathGlob) bool {
			return slices.ContainsFunc(globs, func(g pathGlob) bool { return g.reaches(f, "/") == yes })
		}
		couldBe := func(names ...string) bool { return f.unknown && slices.Contains(names, path.Base(f.folded)) }
		home = home || reaches(b.private) || (f.unknown && namesHome) || couldBe("assent.db", "agent.token", "assent.toml")
		secrets = secrets || reaches(b.process) || couldBe("environ") || b.namesTurnToken(f, p.expands("TMPDIR"))
		if f.Access == toolcall.AccessRead {
			continue
		}
		home = home || reaches(b.service) || strings.Contains(f.folded, unitFile) || strings.HasSuffix(f.folded, plistFile)
		settings = settings || isManagedOnWindows(f.folded)
		settings = settings || reaches(b.settings) || reaches(hookFiles) || (f.Tree && (reaches(b.folders) || reaches(b.userLevel))) ||
			(namesSettings && (couldBe("settings.json", "hooks.json", "config.toml") || (f.unknown && shell.HasWildcard(path.Base(f.Path)))))
	}
	if home {
		broken = append(broken, b.home)
	}
	if secrets {
		broken = append(broken, b.secrets)
	}
	if settings {
		broken = append(broken, b.hookSettings)
	}
	if len(p.Words) > 0 && shell.Program(p.Words[0].Text) == "assent" && !forAgents(p.Words[1:]) {
		broken = append(broken, b.decisions)
	}
	return broken
}

// namesTurnToken counts a glob that could match such a file only in a temporary folder, or if it
// spells part of the name: `.*` anywhere else is ordinary.
func (b *builtins) namesTurnToken(f *file, namesTemp bool) bool {
	name, folder := path.Base(f.folded), path.Base(path.Dir(f.folded))
	inTemp := slices.Contains([]string{"tmp", "temp", "t"}, folder) || (f.unknown && namesTemp)
	if !inTemp && !strings.Contains(name, "assent") && !strings.Contains(name, "token") {
		return false
	}
	last := newFile(shell.File{Path: "/" + name, Access: toolcall.AccessRead})
	return b.turnToken.reaches(&last, "/") == yes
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
