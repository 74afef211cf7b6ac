package redact

import (
	"slices"
	"strings"
)

// A span is the bytes from start up to end.
type span struct{ start, end int }

func (p span) of(s string) string { return s[p.start:p.end] }

// trimmed leaves out the white space at either end of a span of s.
func (p span) trimmed(s string) span {
	start := skip(s[:p.end], p.start, isSpace)
	return span{start, max(start, skipBack(s, p.end, isSpace))}
}

// lineSpans lists the lines of s, without their line breaks.
func lineSpans(s string) []span {
	var lines []span
	for start := 0; start < len(s); {
		end := lineEnd(s, start)
		lines = append(lines, span{start, end})
		start = end + 1
	}
	return lines
}

func lineEnd(s string, i int) int {
	length := strings.IndexByte(s[i:], '\n')
	if length < 0 {
		return len(s)
	}
	return i + length
}

// at returns s[i], or 0 beyond either end.
func at(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// skip returns the first index from i on whose byte is not in the class.
func skip(s string, i int, class func(byte) bool) int {
	for i < len(s) && class(s[i]) {
		i++
	}
	return i
}

// skipBack returns where the run of the class that ends before i starts.
func skipBack(s string, i int, class func(byte) bool) int {
	for i > 0 && class(s[i-1]) {
		i--
	}
	return i
}

func all(s string, class func(byte) bool) bool { return skip(s, 0, class) == len(s) }
func oneOf(c byte, set string) bool            { return strings.IndexByte(set, c) >= 0 }

func countOf(s string, class func(byte) bool) int {
	n := 0
	for i := range len(s) {
		if class(s[i]) {
			n++
		}
	}
	return n
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isUpper(c byte) bool    { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool    { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool   { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool    { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool      { return isDigit(c) || oneOf(c, "abcdefABCDEF") }
func isBlank(c byte) bool    { return c == ' ' || c == '\t' }
func isSpace(c byte) bool    { return isBlank(c) || c == '\r' || c == '\n' }
func notSpace(c byte) bool   { return !isSpace(c) }
func isQuote(c byte) bool    { return c == '"' || c == '\'' }
func isIdent(c byte) bool    { return isAlnum(c) || c == '_' }
func isName(c byte) bool     { return isIdent(c) || c == '-' }
func isDotted(c byte) bool   { return isName(c) || c == '.' }
func isBase64(c byte) bool   { return isAlnum(c) || c == '+' || c == '/' }
func isToken(c byte) bool    { return isName(c) || oneOf(c, ".~+/=%") }
func isOperator(c byte) bool { return oneOf(c, ";&|<>()`") }

func hasSpace(s string) bool { return !all(s, notSpace) }

func startsWith(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func endsIn(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// equalsAny reports whether s is one of the options, in any case.
func equalsAny(s string, options ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool { return len(s) == len(option) && strings.EqualFold(s, option) })
}

// baseName is the last element of a path in the spelling of any system.
func baseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }
