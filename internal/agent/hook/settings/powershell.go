package settings

import (
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/internal/util/lazy"
)

// powerShellLine is commandLine for Windows. Without the call operator, PowerShell would take a
// quoted program for a string, and run nothing.
func powerShellLine(argv []string, stage api.HookStage) string {
	line := "& " + launcher.JoinQuoted(argv, powerShellQuote)
	if !hook.Guards(stage) {
		return line + "; exit 0"
	}
	return line + "; if (-not $?) { [Console]::Error.WriteLine('" + didNotRun + "'); exit 2 }"
}

// PowerShell takes a typographic single quote for a plain one. Within quotes, each is doubled.
const singleQuote = `['‘’‚‛]`

const inQuotes = `'((?:[^'‘’‚‛]|` + singleQuote + `{2})*)'`

var (
	bareWord     = lazy.Regexp(`^[a-z-]+$`)
	loneQuote    = lazy.Regexp(singleQuote)
	doubledQuote = lazy.Regexp(singleQuote + `(` + singleQuote + `)`)
	// quotedPart is a string in single quotes, and nextWord is one word of a powerShellLine.
	quotedPart = lazy.Regexp(inQuotes)
	nextWord   = lazy.Regexp(`^ +(?:([^\s'"(;]+)|"([^"]*)"|\(?(?:` + inQuotes + `\+?)+\)?)`)
)

// powerShellQuote makes text one word of PowerShell, and parts a $ from what follows it as quote does. It
// turns backslashes into slashes, since Windows PowerShell would let a last backslash swallow a quote.
func powerShellQuote(word string) string {
	if bareWord().MatchString(word) {
		return word
	}
	word = strings.ReplaceAll(word, `\`, "/")
	quoted := "'" + loneQuote().ReplaceAllString(word, "$0$0") + "'"
	if !strings.Contains(word, "$") {
		return quoted
	}
	return "(" + strings.ReplaceAll(quoted, "$", "$'+'") + ")"
}

// powerShellWords reads the words of a line's first command, which follow the call operator.
func powerShellWords(rest string) []string {
	var words []string
	for {
		match := nextWord().FindStringSubmatch(rest)
		if match == nil {
			return words
		}
		rest = rest[len(match[0]):]
		word := match[1] + match[2]
		if word == "" {
			for _, part := range quotedPart().FindAllStringSubmatch(match[0], -1) {
				word += doubledQuote().ReplaceAllString(part[1], "$1")
			}
		}
		words = append(words, word)
	}
}
