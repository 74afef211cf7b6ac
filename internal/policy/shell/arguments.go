package shell

import (
	"slices"
	"strings"
)

// grammar says which options of a program take a value. Its options may come among its operands.
type grammar struct {
	valued string // short options
	long   string // long ones, by their whole names
}

// arguments are a command's words, sorted by a grammar.
type arguments struct {
	options  []argument
	operands []argument
	// afterDashes is how many of the operands follow "--", or -1 if there is no such word.
	afterDashes int
}

// argument is an option or an operand.
type argument struct {
	name  string // of an option, with its dashes
	value string
	at    int // the index of the word that holds the value
}

func (g grammar) parse(words []Word) arguments {
	sorted := arguments{afterDashes: -1}
	for i := 0; i < len(words); i++ {
		text := words[i].Text
		switch {
		case sorted.afterDashes >= 0:
			sorted.afterDashes++
			sorted.operands = append(sorted.operands, argument{value: text, at: i})
		case text == "--":
			sorted.afterDashes = 0
		case !isOption(text):
			sorted.operands = append(sorted.operands, argument{value: text, at: i})
		default:
			found, takesNext := g.parseOptionWord(text, i)
			if takesNext && i+1 < len(words) {
				i++
				found[len(found)-1].value, found[len(found)-1].at = words[i].Text, i
			}
			sorted.options = append(sorted.options, found...)
		}
	}
	return sorted
}

// parseOptionWord reads one word of options, and reports whether the last takes the next word for its value.
func (g grammar) parseOptionWord(text string, at int) (found []argument, takesNext bool) {
	if strings.HasPrefix(text, "--") {
		name, value, hasValue := strings.Cut(text, "=")
		return []argument{{name, value, at}}, !hasValue && isAmong(name[2:], g.long)
	}
	for i := 1; i < len(text); i++ {
		letter := text[i : i+1]
		if strings.Contains(g.valued, letter) {
			return append(found, argument{"-" + letter, text[i+1:], at}), i+1 == len(text)
		}
		found = append(found, argument{name: "-" + letter, at: at})
	}
	return found, false
}

// isAmong reports whether a word is in a list that spaces separate.
func isAmong(word, list string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}

// mayBe reports whether an option is one of these, or a long one's abbreviation.
func (a argument) mayBe(names string) bool {
	for name := range strings.FieldsSeq(names) {
		if a.name == name || (strings.HasPrefix(a.name, "--") && strings.HasPrefix(name, a.name)) {
			return true
		}
	}
	return false
}

// mayHave reports whether one of these options is given, whole or abbreviated.
func (a arguments) mayHave(names string) bool {
	return slices.ContainsFunc(a.options, func(o argument) bool { return o.mayBe(names) })
}

// has reports whether one of these options is given by its whole name.
func (a arguments) has(names string) bool { return len(a.given(names)) > 0 }

func (a arguments) given(names string) []argument {
	return slices.DeleteFunc(slices.Clone(a.options), func(o argument) bool { return !isAmong(o.name, names) })
}

// hasOnly reports whether every option is one of these.
func (a arguments) hasOnly(names string) bool { return len(a.given(names)) == len(a.options) }

// operand is the text of the nth operand, or empty if there are fewer.
func (a arguments) operand(n int) string {
	if n >= len(a.operands) {
		return ""
	}
	return a.operands[n].value
}

// wordsWithout returns the words that hold none of these arguments. A word that may become several stays.
func wordsWithout(words []Word, dropped ...argument) []Word {
	gone := make([]bool, len(words))
	for _, a := range dropped {
		word := words[a.at]
		isGlob := strings.ContainsAny(word.Text, string(Star)+string(One))
		staysAnOption := isLong(a) && strings.HasPrefix(word.Text, a.name+"=") // whatever it matches
		gone[a.at] = !word.Splits && (!isGlob || staysAnOption)
	}
	var kept []Word
	for i, word := range words {
		if !gone[i] {
			kept = append(kept, word)
		}
	}
	return kept
}
