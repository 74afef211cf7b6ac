package policy

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assent/assent/internal/policy/shell"
)

// glob is a pattern over a name or a command, written with the wildcards of package shell.
type glob string

// wildcardMarks are the characters that stand for wildcards in a glob.
const wildcardMarks = string(shell.Any) + string(shell.Star) + string(shell.One)

// newGlob reads "*", "?" and backslash escapes.
func newGlob(text string) (glob, error) {
	if shell.HasWildcard(text) {
		return "", errors.New("holds a control character; remove it")
	}
	var g strings.Builder
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '*':
			g.WriteByte(shell.Any)
		case '?':
			g.WriteByte(shell.One)
		case '\\':
			i++
			if i == len(text) {
				return "", errors.New("ends in a backslash; write two to match one")
			}
			g.WriteByte(text[i])
		case '[', '{':
			if isClass(text[i:]) || hasChoices(text[i:]) {
				return "", errors.New("has a [class] or {choices}, which only path takes; list each one, or put a backslash before the bracket")
			}
			fallthrough
		default:
			g.WriteByte(c)
		}
	}
	return glob(g.String()), nil
}

// isClass tells "[ab]" from the shell's commands "[" and "[[".
func isClass(text string) bool {
	rest := strings.TrimLeft(text, "[")
	return text[0] == '[' && rest != "" && rest[0] != ' '
}

func hasChoices(text string) bool {
	inside, _, closed := strings.Cut(text, "}")
	return text[0] == '{' && closed && strings.Contains(inside, ",")
}

// matches reports whether the glob matches all of the text, whatever its wildcards stand for.
func (g glob) matches(text string) bool {
	at, star, resume := 0, -1, 0
	for i := 0; i < len(text); {
		switch {
		case at < len(g) && g[at] == shell.Any:
			if at == len(g)-1 {
				return true
			}
			star, resume = at, i
			at++
		case at < len(g) && g[at] == shell.One && text[i] > shell.Star:
			_, size := utf8.DecodeRuneInString(text[i:])
			at, i = at+1, i+size
		case at < len(g) && g[at] == text[i]:
			at, i = at+1, i+1
		case star >= 0:
			resume++
			at, i = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(string(g[at:]), string(shell.Any)) == ""
}

// overlap reports whether some text fits both patterns. Star stops at the separator.
func overlap(pattern, subject string, separator rune) bool {
	for i := 0; i < len(pattern) && i < len(subject) && pattern[i] > shell.One && subject[i] > shell.One; i++ {
		if pattern[i] != subject[i] {
			return false
		}
	}
	p := []rune(pattern)
	repeats := func(c rune) bool { return c == shell.Any || c == shell.Star }
	takes := func(wildcard, c rune) bool {
		return wildcard == shell.Any || (wildcard == shell.Star && c != separator)
	}
	// reached[i]: p[:i] and the subject so far can stand for the same text.
	reached, next := make([]bool, len(p)+1), make([]bool, len(p)+1)
	reached[0] = true
	const end = -1
	step := func(s rune) {
		clear(next)
		for i := range reached {
			if !reached[i] {
				continue
			}
			if repeats(s) || (i < len(p) && takes(p[i], s)) {
				next[i] = true
			}
			switch {
			case i == len(p):
			case repeats(p[i]) || takes(s, p[i]):
				reached[i+1] = true
			case !repeats(s) && (p[i] == s || p[i] == shell.One || s == shell.One):
				next[i+1] = true
			}
		}
	}
	for _, s := range subject {
		step(s)
		reached, next = next, reached
		if !slices.Contains(reached, true) {
			return false
		}
	}
	step(end)
	return reached[len(p)]
}
