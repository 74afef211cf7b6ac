package shell

import (
	"cmp"
	"errors"
	"io"
	"runtime"

	"mvdan.cc/sh/v3/syntax"
)

// Limits bound the parser, which has none of its own. A stack overflow cannot be recovered from.
type Limits struct{ Bytes, Frames int }

var errOverLimit = errors.New(TooComplex)

// Statements parses a script. At a fault or a limit, it returns the statements before that, and an error.
func Statements(parser *syntax.Parser, source string, limits Limits) (stmts []*syntax.Stmt, err error) {
	input := &boundedInput{rest: source, limits: limits}
	for stmt, fault := range parser.StmtsSeq(input) {
		err = cmp.Or(input.err, fault)
		if err != nil {
			break
		}
		stmts = append(stmts, stmt)
	}
	return stmts, cmp.Or(input.err, err)
}

// boundedInput fails once the parser has read too much or recursed too deeply. The parser reads a
// kilobyte at a time, from wherever it has got to.
type boundedInput struct {
	rest   string
	read   int
	limits Limits
	err    error
}

func (b *boundedInput) Read(buffer []byte) (int, error) {
	var frame [1]uintptr
	isTooDeep := b.rest != "" && b.read > 0 && runtime.Callers(b.limits.Frames, frame[:]) > 0
	if isTooDeep || b.read > b.limits.Bytes {
		b.err = errOverLimit
		return 0, b.err
	}
	if b.rest == "" {
		return 0, io.EOF
	}
	n := copy(buffer, b.rest)
	b.rest, b.read = b.rest[n:], b.read+n
	return n, nil
}
