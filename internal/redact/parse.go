package redact

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	bash "github.com/assent/assent/internal/policy/shell"
)

// parsed is as much of a script as can be read for certain.
type parsed struct {
	statements []*syntax.Stmt
	end        int // of the text that they account for
}

// parse reads statements up to the first that does not parse.
func parse(source string) (script parsed) {
	defer func() {
		if recover() != nil { // the parser is not ours, and the input is hostile
			script = parsed{}
		}
	}()
	if isReadInSeveralWays(source) || isPowerShell(source) {
		return parsed{}
	}
	const mostFrames = 1000
	parser := syntax.NewParser(syntax.KeepComments(true))
	statements, err := bash.Statements(parser, source, bash.Limits{Bytes: len(source), Frames: mostFrames})
	if err != nil {
		return beforeFault(source, statements)
	}
	return parsed{statements, len(source)}
}

// beforeFault keeps the statements whose end is certain, which that of a here-document is not.
func beforeFault(source string, statements []*syntax.Stmt) parsed {
	var script parsed
	for _, statement := range statements {
		end := int(statement.End().Offset())
		if end < script.end || end > len(source) || strings.Contains(source[script.end:end], "<<") {
			break
		}
		script = parsed{append(script.statements, statement), end}
	}
	return script
}

// isReadInSeveralWays reports whether the parser may divide a script otherwise than a shell does.
// It takes a carriage return for white space, and goes on after a comment that ends in a backslash.
func isReadInSeveralWays(source string) bool {
	if strings.ContainsAny(source, "\r\x00") {
		return true
	}
	for line := range strings.Lines(source) {
		if strings.HasSuffix(line, "\\\n") && hasComment(line) {
			return true
		}
	}
	return false
}

// isPowerShell reports whether a script sets variables as PowerShell does. Bash would parse that too.
func isPowerShell(source string) bool {
	first := strings.TrimLeft(source, " \t\n")
	nameEnd := skip(first, len("$"), isIdent)
	return containsAny(source, "$env:", "$Env:") || at(first, 0) == '$' && strings.HasPrefix(first[nameEnd:], " = ")
}

func hasComment(line string) bool {
	for i := range len(line) {
		if line[i] == '#' && (i == 0 || isSpace(line[i-1]) || isOperator(line[i-1])) {
			return true
		}
	}
	return false
}
