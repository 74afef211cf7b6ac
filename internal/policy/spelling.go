package policy

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// looseSpelling spells a name, or a glob over names, in lower case, with single spaces between its words
// and none around them, and without invisible characters.
func looseSpelling(name string) string {
	visible := strings.Map(func(c rune) rune {
		if unicode.Is(unicode.Cf, c) {
			return -1
		}
		return c
	}, name)
	return strings.ToLower(strings.Join(strings.Fields(visible), " "))
}

// lowerWords puts the words of a command in lower case, but for its options, whose case is their meaning.
func lowerWords(command string) string {
	if strings.ToLower(command) == command {
		return command
	}
	words := strings.Split(command, " ")
	for i, word := range words {
		if !strings.HasPrefix(strings.TrimLeft(word, wildcardMarks), "-") {
			words[i] = strings.ToLower(word)
		}
	}
	return strings.Join(words, " ")
}

// spelling is a name, as it was given and in its looseSpelling.
type spelling struct{ exact, loose string }

func spellingOf(name string) spelling { return spelling{exact: name, loose: looseSpelling(name)} }

// nameGlob is a pattern over the name of a tool, an agent or a project.
type nameGlob struct{ exact, loose glob }

func newNameGlob(text string) (nameGlob, error) {
	g, err := newGlob(text)
	return nameGlob{exact: g, loose: glob(looseSpelling(string(g)))}, err
}

// CheckNamePattern says what is wrong with a pattern, if a rule's agent or project could not hold it.
func CheckNamePattern(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("is empty; remove it")
	}
	_, err := newGlob(text)
	return err
}

// matchesName reports whether one of a rule's lists takes in a name. A rule that restricts forgives case
// and stray spaces on both sides. Any other takes the name as it is, so that it never allows more.
func (r *rule) matchesName(globs []nameGlob, name spelling) bool {
	if len(globs) == 0 {
		return true
	}
	return slices.ContainsFunc(globs, func(g nameGlob) bool {
		return g.exact.matches(name.exact) || (r.restricts() && g.matchesLoosely(name))
	})
}

// matchesLoosely matches a name in its looseSpelling. It also allows for how agents name an MCP tool to
// their hooks: Claude with an underscore for each dot, and Codex for each hyphen too.
func (g nameGlob) matchesLoosely(name spelling) bool {
	if !strings.HasPrefix(name.loose, "mcp__") {
		return g.loose.matches(name.loose)
	}
	return glob(underscored(string(g.loose))).matches(underscored(name.loose))
}

func underscored(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, "-", "_"), ".", "_")
}

// MatchesName reports whether one entry of a rule's tool, agent or project matches a name, in a rule
// with this effect.
func MatchesName(effect Effect, entry, name string) bool {
	g, err := newNameGlob(entry)
	if err != nil {
		return false
	}
	r := rule{Rule: Rule{Effect: effect}}
	return r.matchesName([]nameGlob{g}, spellingOf(name))
}

// withTrimmedSpellings adds to a rule's paths or commands the spellings that stray spaces may have
// hidden, wherever that makes the rule stricter.
func (r *rule) withTrimmedSpellings(entries []string) []string {
	all := slices.Clone(entries)
	for _, entry := range entries {
		body, isException := strings.CutPrefix(strings.TrimSpace(entry), "!")
		trimmed := strings.TrimSpace(body)
		stricter := isException != r.restricts()
		if !stricter || trimmed == "" || strings.HasSuffix(trimmed, `\`) { // the last space may be escaped
			continue
		}
		if isException {
			trimmed = "!" + trimmed
		}
		if trimmed != entry {
			all = append(all, trimmed)
		}
	}
	return all
}
