// Package strictjson accepts only JSON that every parser reads the same way,
// and gives it one spelling, so that an approval can be bound to it.
//
// Errors give a byte offset and never quote the input, which may hold secrets.
package strictjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how many objects and arrays may lie inside one another.
const MaxDepth = 64

// Every error from this package wraps one of these.
var (
	ErrMalformed    = errors.New("malformed JSON")
	ErrTooDeep      = errors.New("JSON is nested too deeply")
	ErrDuplicateKey = errors.New("duplicate key in JSON")
)

// Check reports whether data is exactly one JSON value, in valid UTF-8, with no
// lone surrogate, no key twice in one object, and at most MaxDepth levels.
func Check(data []byte) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data)) // a Buffer is read in place
	for {
		if _, err := dec.ReadToken(); err != nil {
			return explain(err, data)
		}
		depth := dec.StackDepth()
		if depth > MaxDepth {
			return fmt.Errorf("%w at byte %d: use at most %d levels", ErrTooDeep, dec.InputOffset()-1, MaxDepth)
		}
		if depth == 0 {
			break
		}
	}
	if rest := bytes.TrimLeft(data[dec.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return fmt.Errorf("%w at byte %d: text follows the value; send exactly one", ErrMalformed, len(data)-len(rest))
	}
	return nil
}

// Canonical returns data with sorted keys, no white space and the shortest
// spelling of each string, or the error from Check. Numbers stay exactly as
// written: 1 and 1.0 differ, because some tools tell them apart.
func Canonical(data []byte) ([]byte, error) {
	if err := Check(data); err != nil {
		return nil, err
	}
	out, err := jsontext.AppendFormat(make([]byte, 0, len(data)), data, jsontext.ReorderRawObjects(true))
	if err != nil {
		return nil, explain(err, data)
	}
	return out, nil
}

// explain rewords a decoder's error, whose own text quotes the input.
func explain(err error, data []byte) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return fmt.Errorf("%w: there is no value", ErrMalformed)
	}
	at := min(int(syntax.ByteOffset), len(data))
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("%w at byte %d: give each key of an object once", ErrDuplicateKey, at)
	}
	cause := "unexpected character"
	switch r, size := utf8.DecodeRune(data[at:]); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause = "the text ends before the value does"
	case r == utf8.RuneError && size == 1:
		cause = "invalid UTF-8"
	case r == '\uFEFF':
		cause = "a byte order mark; send UTF-8 without one"
	case r == '\\':
		cause = "an invalid escape, or half of a surrogate pair"
	case r < ' ':
		cause = "a control character that is not escaped"
	}
	return fmt.Errorf("%w at byte %d: %s", ErrMalformed, at, cause)
}
