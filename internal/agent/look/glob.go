package look

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/policy/secretfile"
	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

// Bounds on the names that are compared with a call's globs, and on the matches that are reported for one.
const (
	maxCompared = 20_000
	maxMatches  = 256
)

// expandGlobs returns what a file's glob matches, in any of its spellings, and notes that in the fact.
// The fact has Glob only if the list is whole, and no match could be taken for an option.
func (l *looker) expandGlobs(fact *api.DiskFile, file shell.File, patterns []string) []string {
	isRecursive := strings.Contains(file.Path, shell.AnyFolders)
	if isRecursive && (file.NamesOnly || file.Access == toolcall.AccessDelete) { // the walk would tell the rules nothing
		return nil
	}
	e := expansion{remaining: maxCompared - l.compared}
	for _, pattern := range patterns {
		top := filepath.VolumeName(pattern)
		e.expand(top, strings.Split(filepath.ToSlash(pattern[len(top):]), "/")[1:])
	}
	l.compared = maxCompared - e.remaining
	fact.Glob = e.remaining >= 0 && !e.foundOption && (file.NamesOnly || len(e.matches) <= maxMatches)
	for _, match := range e.matches {
		if !file.NamesOnly && (fact.Glob || secretfile.Is(match)) {
			fact.Leads = append(fact.Leads, portable(match))
		}
	}
	return e.matches
}

type expansion struct {
	matches     []string
	remaining   int
	foundOption bool
}

// expand adds what the names match under dir. Like zsh, it takes ** for any number of folders.
func (e *expansion) expand(dir string, names []string) {
	if e.remaining < 0 {
		return
	}
	if len(names) == 0 {
		if disk.Exists(dir) {
			e.matches = append(e.matches, filepath.FromSlash(dir))
		}
		return
	}
	pattern := names[0]
	if !shell.HasWildcard(pattern) {
		e.expand(dir+"/"+pattern, names[1:])
		return
	}
	if pattern == shell.AnyFolders && len(names) > 1 {
		e.expand(dir, names[1:])
	}
	for _, entry := range disk.Entries(dir + "/") {
		e.remaining--
		if e.remaining < 0 {
			return
		}
		if !matchesName(pattern, entry.Name()) {
			continue
		}
		e.foundOption = e.foundOption || strings.HasPrefix(entry.Name(), "-")
		if pattern == shell.AnyFolders && len(names) > 1 && entry.IsDir() {
			e.expand(dir+"/"+entry.Name(), names)
		} else {
			e.expand(dir+"/"+entry.Name(), names[1:])
		}
	}
}

// asGlob writes the wildcards of package shell for path.Match.
var asGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, string(shell.Star), "*", string(shell.One), "?")

// matchesName matches as a shell does, where a wildcard skips hidden names.
func matchesName(pattern, name string) bool {
	if name[0] == '.' && pattern[0] != '.' {
		return false
	}
	matches, _ := path.Match(asGlob.Replace(pattern), name) // all that could be malformed is escaped
	return matches
}
