package redact

import "strings"

// style is the kind of text that is scanned. It says how much a name proves.
type style uint8

const (
	prose   style = iota // or a text of an unknown kind
	code                 // names hold expressions, and strings are often examples
	config               // names hold data
	oneWord              // a shell argument without white space
)

// A scanner finds secrets by their names and shapes in text that is not parsed.
type scanner struct {
	s     string
	style style
	found []secret
	read  int // names before here lie in a long value that was already read, so no byte is read often
}

func scan(s string, how style) []secret {
	sc := scanner{s: s, style: how}
	for i := 0; i < len(s); {
		switch c := s[i]; {
		case c == '\\' && oneOf(at(s, i+1), "nrt"):
			i += 2
		case c == '$':
			name := span{i + 1, skip(s, skip(s, i+1, func(c byte) bool { return c == '{' }), isIdent)}
			if strings.HasPrefix(s[name.end:], " = ") { // PHP and PowerShell assign so
				sc.scanNamed(name)
			}
			i = name.end
		case c == ':' && strings.HasPrefix(s[i:], ":thin:"):
			i += len(":thin:")
			sc.keepInURL(oracleLogin(s[i:min(len(s), i+longestURL)]), i)
		case c == ':' && strings.HasPrefix(s[i:], "://"):
			sc.url(i)
			i += len("://")
		case c == '@' && startsWith(s[i:], "@tcp(", "@unix(", "@/"):
			sc.dataSource(i)
			i++
		case isName(c):
			name := span{i, skip(s, i, isName)}
			sc.scanKnownKey(name)
			if i >= sc.read {
				sc.scanNamed(name)
			}
			i = name.end
		default:
			i++
		}
	}
	return sc.found
}

// scanNamed looks for a value after a name.
func (sc *scanner) scanNamed(n span) {
	s, name := sc.s, n.of(sc.s)
	if equalsAny(name, "IDENTIFIED") {
		sc.identifiedBy(n.end)
		return
	}
	need := needOf(name)
	if need == never || at(s, n.start-1) == '/' && at(s, n.start-2) != '/' {
		return
	}
	nameEnd := skipQuote(s, n.end)
	isQuoted := nameEnd > n.end
	if isQuoted && at(s, nameEnd) == ']' { // environ["API_KEY"] = "x"
		nameEnd++
	}
	sign := skip(s, nameEnd, isBlank)
	first := len(sc.found)
	switch {
	case startsWith(s[sign:], "==", "::", "://", "=~"):
	case at(s, n.start-1) == ':' && at(s, n.end) == ':' && !isBlank(at(s, n.end+1)): // arn:…:secret:NAME
	case name == "auth" && startsWith(s[sign:], "=(", "= ("): // Python's auth=("user", "x")
		sc.secondArgument(sign + strings.IndexByte(s[sign:], '('))
	case strings.HasPrefix(s[sign:], "?="): // Make's default
		sc.scanAssigned(n, sign+1, need)
	case oneOf(at(s, sign), "=:"):
		sc.scanAssigned(n, sign, need)
	case at(s, sign) == '>' && at(s, n.start-1) == '<':
		sc.element(sign+1, need)
	case isQuoted && at(s, sign) == ',': // setenv("API_KEY", "x")
		sc.quotedValue(skip(s, sign+1, isBlank), credential)
	case at(s, sign) == '(' && name == "auth": // MongoDB's db.auth("user", "x")
		sc.secondArgument(sign)
	case at(s, sign) == '(' && name == "PASSWORD":
		sc.quotedValue(sign+1, ordinary)
	default:
		hasValue := sc.scanLabelled(n, nameEnd, need)
		if !hasValue && !isQuoted && sign > n.end {
			sc.scanSpaced(name, sign, need)
		}
	}
	if all(name, isIdent) && at(s, sign) == '=' {
		storedIn(sc.found[first:], name)
	}
}

// secondArgument reads the password in ("user", "password"), whose parenthesis is at open.
func (sc *scanner) secondArgument(open int) {
	comma := skip(sc.s, open+1, func(c byte) bool { return isDotted(c) || isQuote(c) || c == '@' })
	sc.quotedValue(skip(sc.s, comma+1, isBlank), mixed)
}

// skipQuote steps over one quote, which may be escaped, as in JSON in a string.
func skipQuote(s string, i int) int {
	quote := skip(s, i, func(c byte) bool { return c == '\\' })
	if isQuote(at(s, quote)) {
		return quote + 1
	}
	return i
}

// afterScheme steps over "Bearer " and its like.
func afterScheme(s string, i int) int {
	end := skip(s, i, isName)
	if isBlank(at(s, end)) && isAuthScheme(s[i:end]) {
		return skip(s, end, isBlank)
	}
	return i
}

// scanAssigned reads the value after the = or : at sign.
func (sc *scanner) scanAssigned(name span, sign int, need strength) {
	s := sc.s
	signEnd := sign + 1
	if startsWith(s[sign:], ":=", "=>") {
		signEnd++
	}
	start := skip(s, signEnd, isBlank)
	typeEnd := skip(s, start, isLetter)
	if s[sign] == ':' && typeEnd > start && strings.HasPrefix(s[typeEnd:], " = ") { // apiKey: string = "x"
		start = typeEnd + len(" = ")
	}
	if sc.style == code {
		need = max(need, mixed)
	}
	if equalsAny(name.of(s), "Cookie", "Set-Cookie") {
		pairs := cookies(s, skipQuote(s, start))
		sc.found = append(sc.found, pairs...)
		if len(pairs) > 0 {
			sc.read = pairs[len(pairs)-1].parts[0].end
			return
		}
	}
	if skipQuote(s, start) > start && !sc.closesString(name, start) {
		sc.quotedValue(start, need)
		return
	}
	if at(s, start) == '{' && at(s, name.start-1) == ';' && sc.scanBraced(start, need) {
		return
	}
	isJoined := start == sign+1 && sign == name.end && s[sign] == '='
	if s[sign] == '=' && sign == name.end && start > signEnd {
		need = credential // a shell runs what follows "NAME= "
	}
	start = afterScheme(s, start)
	schemeEnd := skip(s, start, func(c byte) bool { return isLetter(c) || c == '-' })
	if equalsAny(name.of(s), "Authorization") && at(s, schemeEnd) == ' ' && isAlnum(at(s, schemeEnd+1)) { // a service's own scheme
		start, need = schemeEnd+1, credential
	}
	if strings.HasPrefix(s[start:], "** ") { // Markdown's **Password:** x
		start += len("** ")
	}
	isComment := at(s, start) == '#' && isBlank(at(s, start-1)) && sc.style != config
	if isComment || sc.laterString(start) {
		return
	}
	value := sc.bareValue(start, name)
	isParameter := isJoined && (sc.style == oneWord || oneOf(at(s, name.start-1), "?&;") || sc.followsPair(name))
	if !isParameter && !sc.fillsField(name, value) {
		need = max(need, mixed)
	}
	isBareKey := value.end-value.start >= longRandom && isJumbledName(value.of(s)) && !oneOf(at(s, value.end), "([{")
	if !isParameter && (sc.style == code && !isBareKey || sc.style != config && isExpression(s, value)) {
		return
	}
	sc.keep(value, need)
}

// laterString reads a key in the first string of the expression at i, as in []byte("x"), N'x' or
// env.KEY || "x". It reports whether there was one.
func (sc *scanner) laterString(i int) bool {
	const longestLead = 60
	s := sc.s
	open := skip(s[:min(len(s), i+longestLead)], i, func(c byte) bool { return isDotted(c) || oneOf(c, " []()|?") })
	isPrefix := open <= i+len("rb") && !hasSpace(s[i:open])
	if !oneOf(at(s, open), "\"'`") || !isPrefix && !endsIn(s[i:open], "|| ", "?? ", " or ", "byte(", "from(") {
		return false
	}
	text := span{open + 1, skip(s, open+1, isToken)}
	if at(s, text.end) != s[open] || !isData(text.of(s), credential) {
		return false
	}
	sc.found = append(sc.found, secretAt(s, text))
	return true
}

// closesString reports whether the quote at i ends a string that the name is in, as in "token=" + x.
func (sc *scanner) closesString(name span, i int) bool {
	return at(sc.s, name.start-1) == sc.s[i] && at(sc.s, name.end) != sc.s[i]
}

// followsPair reports whether a name comes after "host=db ", as in a connection string.
func (sc *scanner) followsPair(name span) bool {
	const longest = 100
	before := sc.s[max(0, name.start-longest):name.start]
	previous := strings.TrimSuffix(before, " ")
	previous = previous[skipBack(previous, len(previous), notSpace):]
	return strings.HasSuffix(before, " ") && strings.Contains(previous, "=") && !strings.HasSuffix(previous, ",")
}

// fillsField reports whether a name and its value fill a line or a quoted string, as a header or a
// setting does and a sentence does not.
func (sc *scanner) fillsField(name, value span) bool {
	const longestIndent = 100
	s, limit := sc.s, max(0, name.start-longestIndent)
	before := limit + skipBack(s[limit:], name.start-limit, isDotted)
	before = limit + skipBack(s[limit:], before-limit, func(c byte) bool { return isBlank(c) || c == '-' })
	opens := before == 0 || oneOf(s[before-1], "\n\"'") || endsIn(s[:before], `\n`, "export", "ENV")
	return opens && (value.end == len(s) || oneOf(s[value.end], "\r\n\"'\\") || strings.HasPrefix(s[value.end:], " #"))
}

// isExpression reports whether a bare value is code that computes a secret, such as read(f) or user.password.
func isExpression(s string, value span) bool {
	start := skip(s[:value.end], value.start, func(c byte) bool { return c == '&' || c == '*' })
	end := skip(s[:value.end], start, func(c byte) bool { return isIdent(c) || c == '.' })
	name := s[start:end]
	isMember := strings.Contains(name, ".") && isLetter(at(name, strings.LastIndexByte(name, '.')+1))
	isCall := len(name) > len("Xk9") && oneOf(at(s, end), "([{")
	return isCall || isMember && !looksRandom(name) || oneOf(at(s, start), "[{")
}

// bareValue returns the value at start, which has no quotes of its own.
func (sc *scanner) bareValue(start int, name span) span {
	s := sc.s
	enders := "\"'`\\<>"
	if sc.style == oneWord && !isQuote(at(s, name.end)) && !isQuote(at(s, name.start-1)) {
		enders = "\"`"
	}
	isQuery := oneOf(at(s, name.start-1), "?&")
	end := start
	for ; end < len(s) && !isSpace(s[end]) && !oneOf(s[end], enders); end++ {
		if s[end] == '&' && isQuery || oneOf(s[end], ";&,") && startsPair(s, end+1) {
			break
		}
	}
	sc.markRead(start, end)
	text := s[start:end]
	text = strings.TrimRight(text[:commandAfterOperator(text)], ";")
	if sc.style == prose || sc.style == code || isQuote(at(s, name.end)) {
		text = strings.TrimRight(text, ".,;)]}")
	}
	return span{start, start + len(text)}
}

func (sc *scanner) markRead(start, end int) {
	const readTwice = 64 // a short value is searched for names too
	if end-start > readTwice {
		sc.read = max(sc.read, end)
	}
}

func (sc *scanner) keep(value span, need strength) {
	text := value.of(sc.s)
	if sc.style == code && need == mixed && countOf(text, isDigit) == 0 { // such as the name of a type
		need = credential
	}
	if !isReference(text) && !strings.Contains(text, "${") && botTokenEnd(sc.s, value.start) != value.end {
		sc.found = append(sc.found, dataAt(sc.s, value, need)...)
	}
}

// quotedValue reads the string whose opening quote is at i, if there is one.
func (sc *scanner) quotedValue(i int, need strength) {
	const longest = 8192
	s := sc.s[:min(len(sc.s), i+longest)]
	start := skipQuote(s, i)
	if start == i {
		return
	}
	end := delimited(s, start, s[start-1])
	for s[start-1] == '\'' && strings.HasPrefix(s[end:], "''") && isAlnum(at(s, end+len("''"))) { // SQL doubles a quote to escape it
		end = delimited(s, end+len("''"), '\'')
	}
	if start > i+1 { // the quote is escaped, and so is the one that closes it
		end = start + max(0, strings.Index(s[start:], s[i:start]))
	}
	value := span{afterScheme(s[:end], start), end}
	if end < len(s) && sc.staysInQuotes(value.of(s)) {
		sc.keep(value, need)
	}
}

// staysInQuotes reports whether text between two quotes is surely a string. It might be the code
// between two strings, since nothing here knows which quotes open and which close.
func (sc *scanner) staysInQuotes(text string) bool {
	if text == "" || commandAfterOperator(text) < len(text) || containsAny(text, "/*", "\n") {
		return false
	}
	if hasSpace(text) {
		isPhrase := isAlnum(text[0]) && all(text, func(c byte) bool { return isDotted(c) || oneOf(c, " !?@#") })
		return isPhrase && sc.style != code
	}
	isGlue := oneOf(text[0], "+.,;|)") && oneOf(text[len(text)-1], "+.,;|(-")
	return !isGlue && (sc.style == config || !strings.ContainsAny(strings.ReplaceAll(text, "''", ""), "\"'`"))
}

// scanBraced reads a password of ODBC's, which may hold semicolons, and reports whether there was one.
func (sc *scanner) scanBraced(open int, need strength) bool {
	const longest = 256
	text, _, isClosed := strings.Cut(sc.s[open+1:min(len(sc.s), open+longest)], "}")
	if !isClosed || hasSpace(text) || strengthOf(text) == ordinary || all(text, isDotted) && strengthOf(text) < credential {
		return isClosed
	}
	sc.keep(span{open + 1, open + 1 + len(text)}, need)
	return true
}

// element reads <password>x</password>.
func (sc *scanner) element(start int, need strength) {
	end := skip(sc.s, start, func(c byte) bool { return c != '<' && !isSpace(c) })
	if strings.HasPrefix(sc.s[end:], "</") {
		sc.keep(span{start, end}, need)
	}
}

// scanLabelled reads the value that follows a name which is itself a value, as in YAML's "name: API_KEY"
// or XML's key="ApiKey". It reports whether there was one.
func (sc *scanner) scanLabelled(name span, nameEnd int, need strength) bool {
	s := sc.s
	label := skipQuote(s, skip(s, nameEnd, func(c byte) bool { return isSpace(c) || c == ',' }))
	if !strings.HasPrefix(s[label:], "value") {
		return false
	}
	sign := skip(s, skipQuote(s, label+len("value")), isBlank)
	if !oneOf(at(s, sign), "=:") {
		return false
	}
	start := skip(s, sign+1, isBlank)
	if skipQuote(s, start) > start {
		sc.quotedValue(start, need)
	} else {
		sc.keep(sc.bareValue(start, name), need)
	}
	return true
}

// scanSpaced reads the word after a name: --password x, Bearer x, or SQL's PASSWORD 'x'.
func (sc *scanner) scanSpaced(name string, start int, need strength) {
	s := sc.s
	if name == "PASSWORD" && strings.HasPrefix(s[start:], "FOR ") { // SET PASSWORD FOR ana = 'x'
		sign := skip(s, skip(s, start+len("FOR "), notSpace), isBlank)
		if at(s, sign) == '=' {
			sc.quotedValue(skip(s, sign+1, isBlank), ordinary)
		}
		return
	}
	if strings.HasPrefix(s[start:], "is ") {
		start += len("is ")
	}
	isSQL := name == "PASSWORD" || name == "password" && endsIn(s[:start], "with password ", "encrypted password ", "login password ")
	switch {
	case isSQL && skipQuote(s, start) > start:
		sc.quotedValue(start, ordinary)
		return
	case name == "Bearer", equalsAny(name, "requirepass", "masterauth"):
		need = mixed
	case name[0] == '-', skipQuote(s, start) > start:
		need = max(need, mixed)
	case need == ordinary && sc.style != code, sc.style == prose && equalsAny(name, "key", "token", "secret") && startsRandom(s[start:]):
		need = credential
	default:
		return
	}
	if skipQuote(s, start) > start {
		sc.quotedValue(start, need)
		return
	}
	value := sc.bareValue(start, span{start, start})
	if name == "Bearer" {
		value.end = skip(s[:value.end], start, isToken)
	}
	if at(s, start) != '-' && !isExpression(s, value) && !strings.Contains(strings.TrimRight(value.of(s), "="), "=") {
		sc.keep(value, need)
	}
}

// startsRandom reports whether s starts with random letters in both cases, which a commit or a digest has not.
func startsRandom(s string) bool {
	word := s[:skip(s, 0, isAlnum)]
	return len(word) >= longRandom && countOf(word, isUpper) > 0 && isJumbled(word)
}

// identifiedBy reads SQL's IDENTIFIED [WITH plugin] BY password, from after its first word.
func (sc *scanner) identifiedBy(i int) {
	const mostWords = 3
	s := sc.s
	for range mostWords {
		start := skip(s, i, isSpace)
		i = skip(s, start, func(c byte) bool { return isIdent(c) || c == '\'' })
		if !equalsAny(s[start:i], "BY", "AS") {
			continue
		}
		start = skip(s, i, isSpace)
		if skipQuote(s, start) > start {
			sc.quotedValue(start, ordinary)
		} else {
			sc.keep(span{start, skip(s, start, func(c byte) bool { return isIdent(c) || c == '#' })}, credential)
		}
		return
	}
}

// cookies reads "name=value; name=value" at i. Plain words, as in theme=dark, stay.
func cookies(s string, i int) []secret {
	var found []secret
	for need := ordinary; ; need = mixed {
		sign := skip(s, i, isDotted)
		if sign == i || at(s, sign) != '=' {
			return found
		}
		value := span{sign + 1, skip(s, sign+1, isToken)}
		if isBlank(at(s, value.end)) { // an assignment before a command
			return found
		}
		found = append(found, storedIn(dataAt(s, value, need), s[i:sign])...)
		if at(s, value.end) != ';' {
			return found
		}
		i = skip(s, value.end+1, isBlank)
	}
}
