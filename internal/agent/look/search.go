package look

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/policy/secretfile"
	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

// maxSecrets is how many secrets are reported for one search. One is enough to make it ask.
const maxSecrets = 20

// secretsIn lists the secret files that a search of a folder would read. It is not known for a
// folder that holds the user's home, or too many files.
func (l *looker) secretsIn(folder string, search *toolcall.Search) (read []string, known bool) {
	git := l.gitAround(folder)
	if search.FromTop && git.Top != "" {
		folder = git.Top
	}
	if disk.Holds(folder, l.realHome) {
		return nil, false
	}
	all, err := l.secretsAround(folder)
	if err != nil {
		return nil, false
	}
	for _, secret := range all {
		if len(read) < maxSecrets && secret != folder && disk.Holds(folder, secret) && searchWouldRead(search, folder, secret, git) {
			read = append(read, portable(secret))
		}
	}
	return read, !search.FollowsLinks || !hasLinkOut(folder)
}

// secretsAround surveys the whole worktree that holds a folder, since that has an index. It adds the
// credentials of the home, which only their place gives away.
func (l *looker) secretsAround(folder string) ([]string, error) {
	top, cacheDir := folder, ""
	at := slices.IndexFunc(l.roots, func(root string) bool { return disk.Holds(root, folder) })
	if at >= 0 && !disk.Holds(l.roots[at], l.realHome) {
		top, cacheDir = l.roots[at], l.CacheDir
	}
	if secrets, surveyed := l.secrets[top]; surveyed {
		return secrets, nil
	}
	survey, err := disk.SurveyFolder(top, cacheDir)
	if err != nil {
		return nil, err
	}
	secrets := survey.Secrets
	for _, name := range secretfile.InHome() {
		credential := filepath.Join(l.realHome, name)
		if disk.Holds(top, credential) && disk.Exists(credential) {
			secrets = append(secrets, credential)
		}
	}
	l.secrets[top] = secrets
	return secrets, nil
}

func searchWouldRead(search *toolcall.Search, folder, secret string, git *gitView) bool {
	relative := filepath.ToSlash(strings.TrimLeft(secret[len(folder):], string(filepath.Separator)))
	info, err := os.Stat(secret)
	if err != nil {
		return false
	}
	named := slices.ContainsFunc(search.Only, func(pattern string) bool { return patternMayMatch(pattern, relative) })
	switch {
	case len(search.Only) > 0 && !named && !info.IsDir():
		return false
	case slices.ContainsFunc(search.Not, func(pattern string) bool { return exclusionCovers(pattern, relative, info.IsDir()) }):
		return false
	case holdsOnlySettings(secret), search.SkipsTracked && git.surelyTracks(secret):
		return false
	case search.OnlyTracked:
		return git.mayTrack(secret)
	case !named && search.SkipsHidden && strings.Contains("/"+relative, "/.") && !git.hasExceptions(secret):
		return false
	case !named && search.SkipsIgnored && git.ignores(folder, secret):
		return false
	}
	// Whether a search matches says something of a file, so this is only for one that Git shows anyway.
	if search.Pattern != "" && info.Mode().IsRegular() && git.surelyTracks(secret) {
		return contentMayMatch(search.Pattern, secret, info.Size())
	}
	return true
}

// holdsOnlySettings recognises the .npmrc that many projects have, with no credential in it.
func holdsOnlySettings(name string) bool {
	if filepath.Base(name) != ".npmrc" {
		return false
	}
	text := strings.ToLower(string(readRegular(name)))
	return text != "" && !slices.ContainsFunc([]string{"auth", "password", "key", ":_", "@"}, func(sign string) bool { return strings.Contains(text, sign) })
}

// patternMayMatch reports whether a search's file pattern could take in a file, wherever the pattern is anchored.
func patternMayMatch(pattern, relative string) bool {
	const mostBraces = 4
	if shell.HasUnknown(pattern) || strings.Contains(pattern, "[:") || strings.Count(pattern, "{") > mostBraces {
		return true
	}
	pattern = shell.Display(pattern)
	pattern = strings.ToLower(strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"))
	relative = strings.ToLower(relative)
	if !doublestar.ValidatePattern(pattern) {
		return true
	}
	lastName := pattern[strings.LastIndexByte(pattern, '/')+1:]
	return doublestar.MatchUnvalidated("**/"+pattern, relative) || doublestar.MatchUnvalidated("**/"+pattern+"/**", relative) ||
		(lastName != "**" && lastName != "*" && doublestar.MatchUnvalidated(lastName, path.Base(relative)))
}

// exclusionCovers reports whether an exclusion surely covers a file. One that ends in a slash is of folders.
func exclusionCovers(pattern, relative string, isFolder bool) bool {
	if strings.ContainsAny(pattern, "[{"+string(shell.Any)+string(shell.One)) { // programs read classes in different ways
		return false
	}
	names := strings.Split(relative, "/")
	pattern, ofFolders := strings.CutSuffix(shell.Display(pattern), "/")
	switch {
	case ofFolders && !isFolder:
		names = names[:len(names)-1]
	case !ofFolders && !isFolder:
		names = names[len(names)-1:]
	case !ofFolders:
		return false
	}
	return slices.ContainsFunc(names, func(name string) bool {
		matches, _ := path.Match(pattern, name) // a pattern that is not valid leaves nothing out
		return matches
	})
}

// contentMayMatch reports whether a file may hold a match of a regular expression. It errs toward true.
func contentMayMatch(pattern, name string, size int64) bool {
	const largest = 1 << 20
	// Engines read classes, flags and escaped letters in different ways.
	ambiguous := regexp.MustCompile(`\(\?|\[.*(\[|&&|--|~~|\^)|\\[^sdwbSDW.(){}*+?|^$/\\-]`)
	expression, patternErr := regexp.Compile("(?ims)" + pattern)
	canTell := patternErr == nil && size <= largest && !ambiguous.MatchString(pattern)
	if !canTell {
		return true
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return true
	}
	return expression.Match(text)
}

// hasLinkOut reports whether a link under a folder may lead to a secret, or out of the project.
func hasLinkOut(folder string) bool {
	remaining, found := maxCompared, false
	_ = filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		remaining--
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			target := disk.RealPath(name)
			found = secretfile.Is(target) || !disk.Holds(folder, target)
		}
		if found || remaining < 0 {
			return fs.SkipAll
		}
		return nil
	})
	return found || remaining < 0
}
