package policy

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

// maxChoices bounds what the braces of one glob expand to.
const maxChoices = 256

// pathGlob is a doublestar pattern under a base directory.
type pathGlob struct {
	base     string // an absolute path, or one of the bases below
	up       int    // how far above the project's root it starts
	pattern  string
	folded   string     // in lower case
	needle   string     // see longestLiteral; it spares most paths the cost of matching
	anywhere bool       // it starts with "**/"
	shapes   [][]string // its names in the wildcards of package shell, for each choice of its braces
}

// The bases that depend on the call.
const (
	projectBase = ""
	homeBase    = "~"
	scratchBase = "$SCRATCH"
)

func newPathGlob(text string) (pathGlob, error) {
	var g pathGlob
	if !doublestar.ValidatePattern(text) || shell.HasWildcard(text) {
		return g, errors.New("is not a valid glob; close every [ and {, or put a backslash before it")
	}
	if strings.HasSuffix(text, "/") {
		text += "**"
	}
	if drive, rest, found := strings.Cut(text, ":/"); found && toolcall.IsWindows(drive+":") {
		text = toolcall.FromWindows(drive+":") + rest
	}
	g.anywhere = strings.HasPrefix(text, "**/")
	switch first, rest, _ := strings.Cut(text, "/"); {
	case first == "":
		g.base, text = "/", rest
	case first == "~" || first == "$HOME":
		g.base, text = homeBase, rest
	case first == scratchBase:
		g.base, text = scratchBase, rest
	case first[0] == '~' || first[0] == '$':
		return g, errors.New(`starts with something that is not expanded; use "~/", "$SCRATCH/" or an absolute path`)
	}
	text = path.Clean("./" + text)
	for text == ".." || strings.HasPrefix(text, "../") {
		g.up++
		text = path.Clean("./" + text[2:])
	}
	g.pattern, g.folded = text, strings.ToLower(text)
	g.needle = longestLiteral(g.folded)
	choices := expandChoices(g.folded)
	if len(choices) > maxChoices {
		return g, errors.New("has too many choices in braces; split it up")
	}
	for _, choice := range choices {
		g.shapes = append(g.shapes, pathElements(toWildcards(choice)))
	}
	return g, nil
}

// expandChoices expands braces, and stops soon after maxChoices.
func expandChoices(text string) (choices []string) {
	start, depth := 0, 0
	var cuts []int
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
			if depth == 1 {
				start, cuts = i, []int{i}
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			cuts = append(cuts, i)
			for n := 1; n < len(cuts) && len(choices) <= maxChoices; n++ {
				choices = append(choices, expandChoices(text[:start]+text[cuts[n-1]+1:cuts[n]]+text[i+1:])...)
			}
			return choices
		}
	}
	return []string{text}
}

// toWildcards rewrites a glob without braces in the wildcards of package shell. A class becomes any character.
func toWildcards(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '\\' && i+1 < len(text):
			i++
			c = text[i]
		case c == '*':
			c = shell.Star
		case c == '?':
			c = shell.One
		case c == '[' && strings.Contains(text[i:], "]"):
			i += strings.IndexByte(text[i:], ']')
			c = shell.One
		}
		out.WriteByte(c)
	}
	return out.String()
}

func pathElements(name string) []string {
	return slices.DeleteFunc(strings.Split(name, "/"), func(s string) bool { return s == "" || s == "." })
}

func (g pathGlob) isRelative() bool { return g.base == projectBase }

// starts lists the folders that the glob may begin at.
func (g pathGlob) starts(at place) []string {
	starts := []string{g.base}
	switch g.base {
	case projectBase:
		starts = at.roots
	case homeBase:
		starts = at.homes
	case scratchBase:
		starts = at.temps
	}
	if g.up == 0 {
		return starts
	}
	return []string{path.Join(starts[0], strings.Repeat("../", g.up))}
}

// relativeTo returns a path relative to a directory that holds it.
func relativeTo(dir, name string) (relative string, ok bool) {
	if name == dir {
		return "", true
	}
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	if !ok || !strings.HasPrefix(rest, "/") {
		return "", false
	}
	return rest[1:], true
}

func matchUnder(dir, pattern, name string) bool {
	relative, ok := relativeTo(dir, name)
	if relative == "" {
		return ok && (pattern == "." || pattern == "**")
	}
	return doublestar.MatchUnvalidated(pattern, relative)
}

// surelyMatches reports whether the file is certain to match, in the same case and under the glob's base.
func (g pathGlob) surelyMatches(f *file, at place) bool {
	if g.base == scratchBase && f.own && g.pattern == "**" {
		return true
	}
	if f.unknown || (g.base == scratchBase && (!at.isScratch(f.Path) || f.mayBeAnyScratch(at))) {
		return false
	}
	return slices.ContainsFunc(g.starts(at), func(start string) bool { return matchUnder(start, g.pattern, f.Path) })
}

// mayMatch tells whether the file is, or could be, one that the glob matches.
func (g pathGlob) mayMatch(f *file, at place) certainty {
	if g.anywhere {
		return g.mayMatchFrom("/", f)
	}
	best := no
	for _, start := range g.starts(at) {
		best = max(best, g.mayMatchFrom(strings.ToLower(start), f))
	}
	if g.base == homeBase && at.gateUsersHome != at.homes[0] {
		best = max(best, g.mayMatchFrom(strings.ToLower(path.Join(at.gateUsersHome, strings.Repeat("../", g.up))), f))
	}
	return best
}

func (g pathGlob) mayMatchFrom(start string, f *file) certainty {
	if strings.Contains(f.folded, g.needle) && matchUnder(start, g.folded, f.folded) {
		return yes
	}
	if f.unknown {
		return perhaps
	}
	if f.elements == nil {
		return no
	}
	for _, shape := range g.shapes {
		if !namesOverlap(append(pathElements(start), shape...), f.elements, f.Access == toolcall.AccessDelete && f.Tree) {
			continue
		}
		if shell.HasWildcard(f.Path) {
			return possibly
		}
		return yes
	}
	return no
}

// longestLiteral is some text that every path which a pattern matches must hold.
func longestLiteral(pattern string) string {
	if strings.ContainsAny(pattern, `[{\`) || pattern == "." {
		return ""
	}
	longest := ""
	for _, literal := range strings.FieldsFunc(pattern, func(c rune) bool { return strings.ContainsRune("*?/", c) }) {
		if len(literal) > len(longest) {
			longest = literal
		}
	}
	return longest
}

// namesOverlap reports whether some path fits both a pattern and a shell's glob. With above, it is
// enough for the glob to name a folder that is known to hold the pattern's files.
func namesOverlap(pattern, subject []string, above bool) bool {
	// reached[i]: pattern[:i] and the subject so far can stand for the same path.
	reached, next := make([]bool, len(pattern)+1), make([]bool, len(pattern)+1)
	reached[0] = true
	for _, name := range subject {
		clear(next)
		for i := range reached {
			if !reached[i] {
				continue
			}
			next[i] = next[i] || name == shell.AnyFolders
			switch {
			case i == len(pattern):
			case pattern[i] == shell.AnyFolders:
				next[i], reached[i+1] = true, true
			case name[0] <= shell.One && pattern[i][0] == '.': // a wildcard skips hidden files
			case name == shell.AnyFolders:
				reached[i+1] = true
			case overlap(pattern[i], name, '/'):
				next[i+1] = true
			}
		}
		reached, next = next, reached
	}
	for i, ok := range reached {
		rest := pattern[i:]
		if ok && (!slices.ContainsFunc(rest, func(s string) bool { return s != shell.AnyFolders }) ||
			(above && !slices.Contains(pattern[:i+1], shell.AnyFolders))) {
			return true
		}
	}
	return false
}
