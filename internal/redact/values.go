package redact

import "strings"

// strength is how unlike an ordinary word a value is. The less its place
// proves that it is a secret, the more strength it needs to be masked.
type strength uint8

const (
	ordinary strength = iota // data
	mixed                    // hunter2, dXNlcjpwYXNz
	random                   // mixed and long, or of a well-known shape
)

func strengthOf(value string) strength {
	upper, lower, digits := census(value)
	switch {
	case len(value) < 6, (digits == 0 || upper+lower == 0) && (upper < 3 || lower < 3):
		return ordinary
	case len(value) < 16:
		return mixed
	}
	return random
}

func census(s string) (upper, lower, digits int) {
	for i := range len(s) {
		switch c := s[i]; {
		case isUpper(c):
			upper++
		case isLower(c):
			lower++
		case isDigit(c):
			digits++
		}
	}
	return upper, lower, digits
}

// valueEnd returns the end of the value at i: token characters, earlier masks,
// and between them the symbols that passwords hold. A full stop is left out.
func valueEnd(s string, i int) int {
	end := i
	for {
		next := skip(s, i, isToken)
		if strings.HasPrefix(s[next:], Mask) {
			next += len(Mask)
		}
		if next == i {
			break
		}
		end = next
		i = skip(s, end, func(c byte) bool { return oneOf(c, "@!#^*:") })
	}
	return skipBack(s, end, func(c byte) bool { return c == '.' })
}

// judged reports whether a value, followed by rest, is something that the
// approver must see even after a secret's name.
func judged(value, rest string) bool {
	const longestAmount = 3
	switch {
	case oneOf(value[0], "/~.=%"), !percentEncoded(value):
		return true
	case oneOf(at(rest, 0), "(["), strings.HasPrefix(rest, ":\\"), strings.Contains(value, Mask):
		return true
	case len(value) <= longestAmount && all(value, isDigit), keyword(value), roleOf(value) != unfamiliar:
		return true
	case strings.Contains(value, "/") && (len(value) < 16 || !encoded(value)):
		return true
	}
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return !isToken(byte(r)) }) { //nolint:gosec // ASCII
		if hostOrFile(part) {
			return true
		}
	}
	_, port, ok := strings.Cut(value, ":")
	return ok && all(port, isDigit)
}

// percentEncoded tells a%2Fb from a%NAME%.
func percentEncoded(s string) bool {
	const hex = "0123456789abcdefABCDEF"
	for i := range len(s) {
		if s[i] == '%' && (!oneOf(at(s, i+1), hex) || !oneOf(at(s, i+2), hex)) {
			return false
		}
	}
	return true
}

// hostOrFile reports whether s ends like a domain, an IP address or a file name.
func hostOrFile(s string) bool {
	dot := strings.LastIndexByte(s, '.')
	if dot < 0 {
		return false
	}
	last := s[dot+1:]
	return len(last) <= 4 || len(last) <= 18 && all(last, isLetter) || strings.HasPrefix(last, "xn--")
}

// encoded reports whether s is base64 with more capitals than a path or a
// command would have.
func encoded(s string) bool {
	upper, _, _ := census(s)
	return upper > 0 && upper*6 >= len(s) &&
		all(strings.TrimRight(s, "="), func(c byte) bool { return isBase64(c) || isName(c) })
}
