package redact

import (
	"cmp"
	"slices"
	"strings"
)

// form is the evidence that a value is a secret.
type form uint8

const (
	attached form = iota // it shares a word with its name: TOKEN=x
	separate             // it follows its name as another word: --token x
	keyShape             // it has a well-known prefix
	keyLine              // it is a line of a private key
)

// A candidate is a value that looks like a secret. Whether it may be hidden
// depends on the words around it.
type candidate struct {
	span
	name           string
	form           form
	strength, need strength
	client         clients // if set, a secret only to that program
}

type finder struct {
	s     string
	found []candidate
	read  int // names before here lie in a value that was already read, so no byte is read twice
}

// find returns the candidates in s by position. They may overlap.
func find(s string) []candidate {
	f := finder{s: s}
	for i := 0; i < len(s); {
		switch c := s[i]; {
		case c == '\\' && oneOf(at(s, i+1), "nrt"):
			i += 2
		case c == '$' && at(s, i+1) == '{':
			i = skip(s, i, func(c byte) bool { return c != '}' && c != '\n' })
		case c == '$':
			i = skip(s, i+1, isIdent)
		case c == ':' && strings.HasPrefix(s[i:], "://"):
			i += len("://")
			f.urlPassword(i)
		case isName(c):
			name := span{i, skip(s, i, isName)}
			f.wellKnown(name)
			if i >= f.read {
				f.named(name)
			}
			i = name.end
		default:
			i++
		}
	}
	slices.SortStableFunc(f.found, func(a, b candidate) int { return cmp.Compare(a.start, b.start) })
	return f.found
}

// named looks for a value after the name.
func (f *finder) named(n span) {
	s, name := f.s, f.s[n.start:n.end]
	if at(s, n.start-1) == '/' {
		return
	}
	if name[0] == '-' && f.flag(n) {
		return
	}
	nameEnd := skipQuote(s, n.end)
	sign := skip(s, nameEnd, isBlank)
	if !oneOf(at(s, sign), "=:") {
		if sign > n.end && nameEnd == n.end && equalsAny(name, "Bearer") {
			f.value(sign, candidate{form: separate, need: mixed})
		}
		return
	}
	c := candidate{name: name}
	if !secretName(name) {
		if !vagueName(name) {
			return
		}
		c.need = random
	}
	signEnd := sign + 1
	if strings.HasPrefix(s[sign:], ":=") || strings.HasPrefix(s[sign:], "=>") {
		signEnd++
	}
	gap := skip(s, signEnd, isBlank)
	start := skipQuote(s, gap)
	if gap > signEnd || sign > nameEnd {
		if s[sign] == '=' && sign == nameEnd && signEnd == sign+1 {
			return // TOKEN= rm
		}
		c.form = separate
		if quoted := start > gap; !quoted && (s[signEnd-1] != ':' || !wholeField(s, n.start, start)) {
			c.need = max(c.need, mixed)
		}
	}
	if next := afterScheme(s, start); next > start {
		start, c.form = next, separate
	}
	if end := f.value(start, c); equalsAny(name, "Cookie") {
		f.moreCookies(end)
	}
}

// wholeField reports whether "name: value" fills a line or a quoted string, as a
// header or a YAML field does and a sentence does not.
func wholeField(s string, name, value int) bool {
	before := skipBack(s, name, func(c byte) bool { return isBlank(c) || c == '-' })
	opens := before == 0 || oneOf(s[before-1], "\n\"'") || strings.HasSuffix(s[:before], `\n`)
	end := skip(s, afterScheme(s, value), func(c byte) bool { return isToken(c) || oneOf(c, "@!#^*") })
	return opens && (end == len(s) || oneOf(s[end], "\r\n\"'\\;,") || strings.HasPrefix(s[end:], " #"))
}

// afterScheme steps over "Bearer " and its like.
func afterScheme(s string, i int) int {
	if end := skip(s, i, isName); isBlank(at(s, end)) && authScheme(s[i:end]) {
		return skip(s, end, isBlank)
	}
	return i
}

// skipQuote steps over one quote, which may be escaped, as in JSON in a string.
func skipQuote(s string, i int) int {
	if quote := skip(s, i, func(c byte) bool { return c == '\\' }); isQuote(at(s, quote)) {
		return quote + 1
	}
	return i
}

// flag handles "--password x" and the short flags of a few clients, and reports
// whether n was one of them.
func (f *finder) flag(n span) bool {
	s, name := f.s, f.s[n.start:n.end]
	if n.start > 0 && !endsWord(s[n.start-1]) && !isQuote(s[n.start-1]) {
		return false
	}
	gap := skip(s, n.end, isBlank)
	next, spaced := skipQuote(s, gap), gap > n.end
	switch {
	case name == "--user" || name == "--proxy-user" || len(name) <= 5 && at(name, 1) != '-' && endsIn(name, "u", "-U"):
		if !spaced {
			next = skipQuote(s, skip(s, n.end, func(c byte) bool { return c == '=' }))
		}
		f.userPassword(next)
	case strings.HasPrefix(name, "-u") && at(s, n.end) == ':':
		f.userPassword(n.start)
	case name == "-p" && spaced:
		f.value(next, candidate{form: separate, need: mixed, client: loginClient})
	case spaced && secretName(name) && (name[1] == '-' || secretName(name[:min(len(name), len("-password"))])):
		c := candidate{form: separate}
		if followsFlag(s, n.start) { // then it may be that flag's value
			c.need = mixed
		}
		f.value(afterScheme(s, next), c)
	case strings.HasPrefix(name, "-p") && !secretName(name):
		f.value(skipQuote(s, n.start+len("-p")), candidate{client: mysqlClient})
	default:
		return false
	}
	return true
}

func followsFlag(s string, i int) bool {
	end := skipBack(s, i, isBlank)
	previous := s[skipBack(s, end, func(c byte) bool { return isName(c) || isQuote(c) }):end]
	return strings.HasPrefix(strings.TrimLeft(previous, `"'`), "-")
}

// value records the value at start unless it must be seen, and returns its end.
func (f *finder) value(start int, c candidate) int {
	if c.form == separate && at(f.s, start) == '-' {
		return start // another flag
	}
	end := valueEnd(f.s, start)
	if end <= start {
		return start
	}
	f.read = max(f.read, end)
	value := f.s[start:end]
	if !judged(value, f.s[end:]) && botTokenEnd(f.s, start) != end {
		c.span, c.strength = span{start, end}, strengthOf(value)
		f.found = append(f.found, c)
	}
	return end
}

// moreCookies reads the "; name=value" pairs that follow a first cookie.
func (f *finder) moreCookies(i int) {
	for s := f.s; strings.HasPrefix(s[i:], "; "); {
		name := i + len("; ")
		sign := skip(s, name, func(c byte) bool { return isName(c) || c == '.' })
		if at(s, sign) != '=' {
			return
		}
		if end := valueEnd(s, sign+1); isBlank(at(s, end)) {
			return // an assignment before a command
		}
		f.read = max(f.read, sign)
		i = f.value(sign+1, candidate{name: s[name:sign], need: mixed})
	}
}

// userPassword reads curl's user:password.
func (f *finder) userPassword(i int) {
	if colon := skip(f.s, i, func(c byte) bool { return isToken(c) || oneOf(c, "@${}") }); at(f.s, colon) == ':' {
		f.value(colon+1, candidate{client: curlClient})
	} else {
		f.read = max(f.read, colon)
	}
}

// urlPassword reads user:password@ at the start of a URL's authority.
func (f *finder) urlPassword(i int) {
	authority := f.s[i:skip(f.s, i, func(c byte) bool { return !endsWord(c) && !oneOf(c, `/?#\"'`) })]
	colon, sign := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if colon < 0 || sign < colon {
		return
	}
	start := i + colon + 1
	end := max(start, valueEnd(f.s[:i+sign], start))
	f.read = max(f.read, i+len(authority)) // x-access-token:key@host is no field
	password := f.s[start:end]
	// With a second @, clients disagree on where the host begins.
	if _, tail, _ := strings.Cut(password, "@"); password != "" && !strings.Contains(tail, ".") &&
		percentEncoded(password) && !strings.Contains(password, Mask) {
		f.found = append(f.found, candidate{span: span{start, end}, strength: strengthOf(password)})
	}
}
