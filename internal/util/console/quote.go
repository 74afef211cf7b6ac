package console

import (
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// QuotePath quotes for the user's shell, which on Windows is taken to be PowerShell.
func QuotePath(path string) string {
	if runtime.GOOS != "windows" {
		return QuoteWord(path)
	}
	if plainWord(strings.ReplaceAll(path, `\`, "/")) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", "''") + "'"
}

// CommandLine is the Bash text for exactly this argument vector.
func CommandLine(argv []string) string {
	words := []string{QuoteWord(argv[0])}
	for _, arg := range argv[1:] {
		// After the first word, a keyword or an = means nothing to the shell.
		if !plainWord(arg) {
			arg = QuoteWord(arg)
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

func plainWord(word string) bool {
	return word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-") == ""
}

// QuoteWord quotes one word for Bash.
func QuoteWord(word string) string {
	// A script stays on its lines, where people can read it and secrets in it are recognised.
	layout := func(c rune) bool { return c == '\n' || c == '\t' }
	unprintable := func(c rune) bool { return c == utf8.RuneError || (!unicode.IsPrint(c) && !layout(c)) }
	if strings.ContainsFunc(word, layout) && !strings.ContainsFunc(word, unprintable) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil {
		panic(err) // only a NUL cannot be quoted, and no argument or path holds one
	}
	return quoted
}
