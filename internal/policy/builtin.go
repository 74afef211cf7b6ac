package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

// The built-in rules, which deny whatever else matches.
const (
	builtinPrefix   = "builtin:"
	builtinHome     = builtinPrefix + "gate-home"
	builtinSettings = builtinPrefix + "hook-settings"
	builtinCommands = builtinPrefix + "assent-commands"
	builtinSecrets  = builtinPrefix + "credentials"
	// This one only asks.
	builtinHidden = builtinPrefix + "sandbox-hide"
)

// The ends of the paths that package autostart writes to, in lower case.
const (
	unitFile  = "/systemd/user/assent.service"
	plistFile = "/launchagents/assent.gate.plist"
)

type builtins struct {
	private                                      []pathGlob // the gate's own files
	hidden                                       []pathGlob
	service                                      []pathGlob // what starts the gate at login
	settings, folders, userLevel                 []pathGlob
	process                                      []pathGlob // what Linux shows of a process's secrets
	turnToken                                    pathGlob   // as package turn names it
	home, hookSettings, decisions, secrets, hide *rule
}

func globAt(base, pattern string) pathGlob {
	return pathGlob{base: base, pattern: pattern, folded: pattern, needle: longestLiteral(pattern), shapes: [][]string{pathElements(toWildcards(pattern))}}
}

// treeGlobs matches these files, and all that is in these folders. A relative one is in the project.
func treeGlobs(paths []string) (globs []pathGlob) {
	for _, name := range paths {
		name = toolcall.Resolve("", name)
		base, relative := name, ""
		if rest, inHome := strings.CutPrefix(name+"/", "~/"); inHome {
			base, relative = homeBase, rest
		} else if !path.IsAbs(name) {
			base, relative = projectBase, name+"/"
		}
		globs = append(globs, globAt(base, escapeGlob(strings.ToLower(relative))+"**"))
	}
	return globs
}

func escapeGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(name)
}

// HookSettings lists the files that can hold a coding agent's hooks, in a home or a project.
func HookSettings() []string {
	return []string{
		".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml",
		".gemini/settings.json", ".cursor/hooks.json",
	}
}

func newBuiltins(private, hidden []string) builtins {
	deny := func(name, note string) *rule { return &rule{Rule: Rule{Name: name, Effect: Deny}, note: note} }
	b := builtins{
		home:         deny(builtinHome, "agents may not touch the gate's own files"),
		hookSettings: deny(builtinSettings, "agents may not change their hooks, or the settings that hold them"),
		decisions:    deny(builtinCommands, "only a person may run assent's deciding and administering commands"),
		secrets:      deny(builtinSecrets, "agents may not touch the token files of chat turns, or the environment and memory of a process"),
		hide:         deny(builtinHidden, "it touches a path that sandbox.hide names"),

		private: treeGlobs(private), hidden: treeGlobs(hidden), turnToken: globAt("/", "**/.assent-turn-*.token"),
	}
	for _, name := range []string{"environ", "mem"} {
		b.process = append(b.process, globAt("/", "proc/*/"+name), globAt("/", "proc/*/task/*/"+name))
	}
	for _, name := range HookSettings() {
		b.settings = append(b.settings, globAt("/", "**/"+name))
		b.folders = append(b.folders, globAt("/", "**/"+path.Dir(name)))
		b.userLevel = append(b.userLevel, globAt(homeBase, name))
	}
	b.settings = append(b.settings, managedSettings()...)
	for _, name := range []string{".config" + unitFile, ".config" + unitFile + ".d/**", "library" + plistFile} {
		b.service = append(b.service, globAt(homeBase, name))
	}
	return b
}

// expands reports whether the part's text holds one of these variables.
func (p *part) expands(variables ...string) bool {
	return slices.ContainsFunc(variables, func(name string) bool {
		return strings.Contains(p.Text, "$"+name) || strings.Contains(p.Text, "${"+name)
	})
}

// brokenBy lists the built-in rules that a part breaks. They go by what is written: were any variable
// enough to break them, no command could use one. One that it only may break asks, and does not deny.
func (b *builtins) brokenBy(p *part, where place, hookFiles []pathGlob) (broken []ruleMatch) {
	home, settings, secrets, hidden := no, no, no, no
	if p.expands("ASSENT_HOME") && len(p.Words) == 0 {
		home = yes
	}
	for i := range p.files {
		f := &p.files[i]
		if f.NamesOnly && (f.fromGlob || shell.HasWildcard(f.Path)) && !f.unknown { // as in du ~/*
			continue
		}
		home = max(home, b.touchesHome(p, f, where))
		settings = max(settings, b.changesSettings(p, f, where, hookFiles))
		if mayMatchAny(b.process, f, where) || f.couldBe("environ") || b.namesTurnToken(f, p.expands("TMPDIR")) {
			secrets = yes
		}
		if !f.NamesOnly && (mayMatchAny(b.hidden, f, where) || searchesAny(b.hidden, f, where)) {
			hidden = possibly
		}
	}
	add := func(r *rule, m certainty) {
		if m == yes {
			broken = append(broken, ruleMatch{rule: r, effect: Deny})
		} else if m != no {
			broken = append(broken, ruleMatch{rule: r, effect: Ask, unsure: true})
		}
	}
	add(b.home, home)
	add(b.secrets, secrets)
	add(b.hookSettings, settings)
	add(b.hide, hidden)
	if len(p.Words) > 0 && shell.Program(p.Words[0].Text) == "assent" && !isOpenToAgents(p.Words[1:]) {
		add(b.decisions, yes)
	}
	return broken
}

func (b *builtins) touchesHome(p *part, f *file, where place) certainty {
	if mayMatchAny(b.private, f, where) || (f.unknown && p.expands("ASSENT_HOME")) || f.couldBe("assent.db", "agent.token", "assent.toml") {
		return yes
	}
	isService := mayMatchAny(b.service, f, where) || strings.Contains(f.folded, unitFile) || strings.HasSuffix(f.folded, plistFile)
	switch {
	case isService && f.Access != toolcall.AccessRead:
		return yes
	case searchesAny(b.private, f, where):
		return possibly
	}
	return no
}

func (b *builtins) changesSettings(p *part, f *file, where place, hookFiles []pathGlob) certainty {
	if f.Access == toolcall.AccessRead {
		return no
	}
	named := isManagedOnWindows(f.folded) || mayMatchAny(b.settings, f, where) || mayMatchAny(hookFiles, f, where)
	inTree := f.Tree && (mayMatchAny(b.folders, f, where) || mayMatchAny(b.userLevel, f, where))
	byVariable := p.expands("CLAUDE_CONFIG_DIR", "CODEX_HOME") &&
		(f.couldBe("settings.json", "hooks.json", "config.toml") || (f.unknown && shell.HasWildcard(path.Base(f.Path))))
	switch {
	case !named && !inTree && !byVariable:
		return no
	case f.Vague: // the program may only read it
		return possibly
	}
	return yes
}

func mayMatchAny(globs []pathGlob, f *file, where place) bool {
	return slices.ContainsFunc(globs, func(g pathGlob) bool { return g.mayMatch(f, where) >= possibly })
}

// searchesAny reports whether the file is a folder that is searched, and that holds one of the trees.
func searchesAny(trees []pathGlob, f *file, where place) bool {
	if f.Search == nil || f.NamesOnly || f.found {
		return false
	}
	whole := newFile(shell.File{Path: f.Path, Access: toolcall.AccessDelete, Tree: true})
	return mayMatchAny(trees, &whole, where)
}

// couldBe reports whether the file is in a folder that is not known, and has one of these names.
func (f *file) couldBe(names ...string) bool {
	return f.unknown && slices.Contains(names, path.Base(f.folded))
}

// namesTurnToken reports whether the file may be a chat turn's token. A glob counts only in a temporary
// folder, or if it spells part of the name: `.*` anywhere else is ordinary.
func (b *builtins) namesTurnToken(f *file, namesTemp bool) bool {
	name, folder := path.Base(f.folded), path.Base(path.Dir(f.folded))
	inTemp := slices.Contains([]string{"tmp", "temp", "t"}, folder) || (f.unknown && namesTemp)
	if !inTemp && !strings.Contains(name, "assent") && !strings.Contains(name, "token") {
		return false
	}
	last := newFile(shell.File{Path: "/" + name, Access: toolcall.AccessRead})
	return b.turnToken.mayMatchFrom("/", &last) >= possibly
}
