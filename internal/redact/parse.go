package redact

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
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
	input := &shallowInput{rest: source}
	for statement, err := range syntax.NewParser(syntax.KeepComments(true)).StmtsSeq(input) {
		if err != nil || input.stopped {
			return beforeFault(source, script.statements)
		}
		script.statements = append(script.statements, statement)
	}
	if input.stopped {
		return beforeFault(source, script.statements)
	}
	script.end = len(source)
	return script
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

// shallowInput feeds the parser, and ends early if that has recursed too deeply, since a stack
// overflow cannot be recovered from.
type shallowInput struct {
	rest    string
	started bool
	stopped bool
}

func (in *shallowInput) Read(buffer []byte) (int, error) {
	const mostFrames = 1000
	if in.rest == "" {
		return 0, io.EOF
	}
	if in.started && runtime.Callers(mostFrames, make([]uintptr, 1)) > 0 {
		in.stopped = true
		return 0, errors.New("the script is nested too deeply")
	}
	n := copy(buffer, in.rest)
	in.rest, in.started = in.rest[n:], true
	return n, nil
}
