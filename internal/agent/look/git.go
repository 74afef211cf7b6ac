package look

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/assent/assent/internal/agent/disk"
)

// gitView says which files of a worktree Git tracks or ignores. It reads Git's files, since running
// Git would run whatever the repository's settings name. Where it cannot tell, it errs toward asking.
type gitView struct {
	disk.Repository // zero outside one
	userHome        string
	index           []byte
	indexRead       bool
	lines           map[string][]string // of the ignore files that have been read
}

func (l *looker) gitAround(folder string) *gitView {
	repository, _ := disk.FindRepository(folder, l.UserHome)
	if l.gitViews[repository.Top] == nil {
		l.gitViews[repository.Top] = &gitView{Repository: repository, userHome: l.UserHome, lines: map[string][]string{}}
	}
	return l.gitViews[repository.Top]
}

// hasRef reports whether a branch, a tag or a branch of origin has this name.
func (g *gitView) hasRef(name string) bool {
	if g.CommonDir == "" || !filepath.IsLocal(name) {
		return false
	}
	packed := readRegular(filepath.Join(g.CommonDir, "packed-refs"))
	return slices.ContainsFunc([]string{"refs/heads/", "refs/tags/", "refs/remotes/", "refs/remotes/origin/"}, func(folder string) bool {
		return disk.Exists(filepath.Join(g.CommonDir, folder+name)) || bytes.Contains(packed, []byte(" "+folder+name+"\n"))
	})
}

// readIndex returns the index if it lists every path in full, as versions 2 and 3 do unless it is split.
func (g *gitView) readIndex() []byte {
	if g.indexRead || g.GitDir == "" {
		return g.index
	}
	g.indexRead = true
	index := readRegular(filepath.Join(g.GitDir, "index"))
	shared, _ := filepath.Glob(filepath.Join(g.GitDir, "sharedindex.*"))
	if len(shared) == 0 && (bytes.HasPrefix(index, []byte("DIRC\x00\x00\x00\x02")) || bytes.HasPrefix(index, []byte("DIRC\x00\x00\x00\x03"))) {
		g.index = index
	}
	return g.index
}

func (g *gitView) relative(name string) string {
	return filepath.ToSlash(strings.TrimLeft(strings.TrimPrefix(name, g.Top), string(filepath.Separator)))
}

// mayTrack reports whether Git may track a file, or something in a folder.
func (g *gitView) mayTrack(name string) bool {
	if g.readIndex() == nil {
		return g.GitDir != "" && disk.Exists(filepath.Join(g.GitDir, "index"))
	}
	return g.surelyTracks(name) || bytes.Contains(g.index, []byte(g.relative(name)+"/"))
}

// surelyTracks reports whether the index has the file's entry, in which the low byte of the path's length precedes the path.
func (g *gitView) surelyTracks(name string) bool {
	relative := g.relative(name)
	entry := append([]byte{byte(len(relative))}, relative+"\x00"...)
	return bytes.Contains(g.readIndex(), entry)
}

// foldersAbove lists the folders from the worktree's top down to the one that holds a file.
func (g *gitView) foldersAbove(name string) []string {
	var folders []string
	for dir := filepath.Dir(name); len(dir) >= len(g.Top) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	slices.Reverse(folders)
	return folders
}

// hasExceptions reports whether some ignore file above a file has a line with "!" that may be about it,
// or about a folder on the way to it. Such a line makes a search read even what is hidden.
func (g *gitView) hasExceptions(name string) bool {
	for _, dir := range g.foldersAbove(name) {
		for _, list := range []string{".gitignore", ".ignore", ".rgignore", ".geminiignore"} {
			for _, line := range g.linesOf(filepath.Join(dir, list)) {
				pattern, isException := strings.CutPrefix(line, "!")
				if isException && (strings.ContainsAny(pattern, `\{`) || ignoreLineMatches(pattern, dir, dir, name)) {
					return true
				}
			}
		}
	}
	return false
}

// ignores reports whether a search that starts in a folder surely skips a file, by the .gitignore
// files of its worktree. A folder that the search is told to start in is never skipped.
func (g *gitView) ignores(start, name string) bool {
	if g.Top == "" || g.hasExceptions(name) || g.mayTrack(name) {
		return false
	}
	ignored := false
	for _, dir := range g.foldersAbove(name) {
		if dir != g.Top && disk.Exists(filepath.Join(dir, ".git")) { // another repository, with rules of its own
			return ignored && g.ignores(start, dir)
		}
		lines := g.linesOf(filepath.Join(dir, ".gitignore"))
		if dir == g.Top {
			lines = slices.Concat(lines, g.linesOf(filepath.Join(g.CommonDir, "info", "exclude")), g.usersLines())
		}
		ignored = ignored || slices.ContainsFunc(lines, func(line string) bool {
			return !strings.HasPrefix(line, "!") && !strings.ContainsAny(line, `\{`) && ignoreLineMatches(line, dir, start, name)
		})
	}
	return ignored
}

// ignoreLineMatches reports whether a line of an ignore file in dir matches a file, or a folder between it and start.
func ignoreLineMatches(pattern, dir, start, name string) bool {
	pattern, onlyFolders := strings.CutSuffix(pattern, "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	pattern = strings.TrimPrefix(pattern, "/")
	for candidate := name; len(candidate) > max(len(dir), len(start)); candidate = filepath.Dir(candidate) {
		matches, _ := doublestar.Match(pattern, filepath.ToSlash(candidate[len(dir)+1:])) // one that is not valid matches nothing
		if matches && (!onlyFolders || disk.IsFolder(candidate)) {
			return true
		}
	}
	return false
}

// usersLines are the patterns that the user ignores in every repository, if they are in the usual place.
func (g *gitView) usersLines() []string {
	for _, settings := range []string{".gitconfig", ".config/git/config"} {
		if bytes.Contains(bytes.ToLower(readRegular(filepath.Join(g.userHome, settings))), []byte("excludesfile")) {
			return nil
		}
	}
	return g.linesOf(filepath.Join(g.userHome, ".config", "git", "ignore"))
}

// linesOf lists the patterns of an ignore file. One that is too long to read may make any exception.
func (g *gitView) linesOf(name string) []string {
	const longest = 256 << 10
	patterns, known := g.lines[name]
	if known {
		return patterns
	}
	info, err := os.Stat(name)
	if err == nil && info.Size() > longest {
		return []string{"!*"}
	}
	for line := range strings.Lines(string(readRegular(name))) {
		line = strings.TrimRight(line, " \r\n")
		if line != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, line)
		}
	}
	g.lines[name] = patterns
	return patterns
}

// readRegular returns the content of an ordinary file, unless it is huge.
func readRegular(name string) []byte { return disk.ReadAtMost(name, 64<<20) }
