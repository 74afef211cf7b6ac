package look

import (
	"path/filepath"
	"slices"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

// alias is a path that the rules care about, and that is a link to somewhere that they would not.
type alias struct{ name, target string }

// aliasesOf lists the other names of a file: it is ~/.claude/settings.json too if that links to it.
// Links cannot be followed backward, so only the well-known ones are tried.
func (l *looker) aliasesOf(file shell.File, target string) (names []string) {
	if file.NamesOnly {
		return nil
	}
	candidates := l.secretLinks()
	if file.Access != toolcall.AccessRead {
		candidates = slices.Concat(candidates, l.settingsLinks())
	}
	for _, a := range candidates {
		if disk.Holds(a.target, target) {
			names = append(names, portable(a.name+target[len(a.target):]))
		}
	}
	return names
}

func (l *looker) findSecretLinks() []alias {
	return slices.Concat(linksIn(l.roots[0], ".env", ".env.local", ".envrc"), linksIn(l.realHome, ".ssh", ".aws", ".netrc"))
}

func (l *looker) findSettingsLinks(protected []string) []alias {
	links := linksIn(l.realHome, append(policy.HookSettings(), ".bashrc", ".zshrc", ".profile", ".gitconfig")...)
	for _, root := range l.roots {
		links = append(links, linksIn(root, append(policy.HookSettings(), ".git/hooks", ".git/hooks/pre-commit", ".git/hooks/pre-push")...)...)
	}
	for _, name := range protected {
		if filepath.IsAbs(name) {
			links = append(links, linksIn(name, ".")...)
		}
	}
	return links
}

func linksIn(folder string, names ...string) (links []alias) {
	for _, name := range names {
		name = filepath.Join(folder, name)
		if !disk.Exists(name) && !disk.Exists(filepath.Dir(name)) {
			continue
		}
		target := disk.RealPath(name)
		if target != name {
			links = append(links, alias{name, target})
		}
	}
	return links
}
