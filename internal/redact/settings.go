package redact

import (
	"slices"
	"strings"
)

// settings reads a file of secrets line by line, since an edit may hold any part of it. Names stay
// and values go. A line of any other form may be a command, and is left as it is.
func (r *reader) settings(s string, f format) []secret {
	var found []secret
	listName := ""    // the name that the items of a YAML list stand under
	bareNeed := mixed // of a value with no name, which is what an edit often replaces
	if strings.Contains(s, "\n") {
		bareNeed = credential // a line by itself may be a program
	}
	for _, line := range lineSpans(s) {
		line = line.trimmed(s)
		if strings.HasPrefix(line.of(s), "\uFEFF") {
			line.start += len("\uFEFF")
		}
		text := line.of(s)
		var inLine []secret
		switch {
		case f == netrcFile && hasSpace(text):
			inLine = netrcPasswords(text)
		case f == columnsFile && strings.Contains(text, ":"):
			inLine = lastColumn(text)
		case f == keyFile && !hasSpace(text):
			inLine = keyLine(text)
		default:
			inLine = settingsLine(text, listName, bareNeed)
		}
		if strings.HasSuffix(text, ":") || endsIn(text, ": |", ": [", "= [") {
			listName = strings.Trim(text, `-"':=|[ `)
		}
		found = append(found, shifted(inLine, line.start)...)
	}
	return found
}

func netrcPasswords(line string) []secret {
	var found []secret
	previous := ""
	for start := 0; start < len(line); {
		word := span{start, skip(line, start, notSpace)}
		next := word.end
		if line[start] == '"' {
			word = span{start + 1, delimited(line, start+1, '"')}
			next = word.end + 1
		}
		switch previous {
		case "password", "account":
			found = append(found, dataAt(line, word, ordinary)...)
		case "login":
			found = append(found, dataAt(line, word, credential)...)
		}
		previous = word.of(line)
		start = skip(line, next, isSpace)
	}
	return found
}

// lastColumn reads host:port:database:user:password, or user:hash.
func lastColumn(line string) []secret {
	const columnsBefore = 4
	if line[0] == '#' && strings.Count(line, ":") < columnsBefore {
		return nil
	}
	start := 0
	for range columnsBefore {
		end := delimited(line, start, ':')
		if end == len(line) {
			break
		}
		start = end + 1
	}
	return dataAt(line, span{start, len(line)}, ordinary)
}

func keyLine(line string) []secret {
	if len(line) >= longRandom && isBase64Line(line) {
		return []secret{secretAt(line, span{0, len(line)})}
	}
	return dataAt(line, span{0, len(line)}, ordinary)
}

// settingsLine reads one line that has no white space around it.
func settingsLine(line, listName string, need strength) []secret {
	start := skip(line, 0, func(c byte) bool { return oneOf(c, "#; \t") }) // an old key is often kept in a comment
	isItem := strings.HasPrefix(line[start:], "- ")
	for _, prefix := range []string{"- ", "export ", "set ", "$env:"} {
		if strings.HasPrefix(line[start:], prefix) {
			start = skip(line, start+len(prefix), isBlank)
		}
	}
	rest := line[start:]
	if len(rest) >= longRandom && isBase64Line(rest) && looksRandom(rest) && (isPadded(rest) || !strings.Contains(rest, "=")) {
		return []secret{secretAt(line, span{start, len(line)})}
	}
	found, hasPairs := settingPairs(line, start)
	if hasPairs {
		return found
	}
	// A value by itself: an item of a list, or what an edit replaces.
	value := span{start, len(strings.TrimRight(line, ","))}
	if value.end <= value.start {
		return nil
	}
	if isQuote(line[value.start]) || isQuote(line[value.end-1]) {
		value.start = skip(line[:value.end], value.start, isQuote)
		value.end = max(value.start, skipBack(line, value.end, isQuote))
	}
	text := value.of(line)
	isName := all(text, isIdent) && strings.Contains(text, "_") && strengthOf(text) < credential
	isSection := at(text, 0) == '[' && strings.HasSuffix(text, "]") || at(text, 0) == '<' && strings.HasSuffix(text, ">")
	if hasSpace(text) || isName || isSection || at(text, 0) == '-' && strengthOf(text) < credential || commandAfterOperator(text) < len(text) {
		return nil
	}
	if isItem && needOf(listName) != never {
		need = ordinary
	}
	if namesSubject(lastWord(listName)) {
		need = credential
	}
	return settingValue(line, value, "", need)
}

// settingPairs reads the names and values of a line, of which JSON may have several.
func settingPairs(line string, i int) (found []secret, hasPairs bool) {
	listName := ""
	for i < len(line) {
		i = skip(line, i, func(c byte) bool { return isBlank(c) || oneOf(c, "{}[],") })
		name, sign := settingName(line, i)
		if sign < 0 && listName != "" && isQuote(at(line, i)) {
			item, next := settingSpan(line, i, i, true)
			found = append(found, settingValue(line, item, listName, mixed)...)
			i = next
			continue
		}
		if sign < 0 {
			return found, hasPairs
		}
		hasPairs = true
		start := skip(line, sign+1, isBlank)
		if line[sign] == '=' && start > sign+1 && !isBlank(at(line, sign-1)) && !isQuote(at(line, start)) {
			// A shell runs what follows "NAME= ".
			return append(found, settingValue(line, span{start, skip(line, start, notSpace)}, "", credential)...), true
		}
		if oneOf(at(line, start), "{[") && (len(line) == start+1 || oneOf(line[start+1], "\"' {}]")) {
			i, listName = start, name
			continue
		}
		value, next := settingSpan(line, start, sign, isQuote(line[i]))
		found = append(found, settingValue(line, value, name, ordinary)...)
		i = max(next, sign+1)
	}
	return found, hasPairs
}

// settingName reads a name at i, and returns the index of the = or : after it, or -1.
func settingName(line string, i int) (name string, sign int) {
	end := skip(line, i, isDotted)
	name = line[i:end]
	switch {
	case isQuote(at(line, i)):
		end = min(len(line), delimited(line, i+1, line[i])+1)
		name = strings.Trim(line[i:end], `"'`)
	case startsWith(line[i:], "//", "@"): // .npmrc has //HOST/:_authToken and @SCOPE:registry
		end = skip(line, i, func(c byte) bool { return c != '=' && !isSpace(c) })
		name = line[max(i, strings.LastIndexByte(line[:end], ':')+1):end]
	}
	sign = skip(line, end, isBlank)
	isColon := at(line, sign) == ':' && (isQuote(at(line, i)) || sign+1 == len(line) || isBlank(at(line, sign+1)))
	if name == "" || at(line, sign) != '=' && !isColon {
		return "", -1
	}
	return name, sign
}

// settingSpan returns the value at start without its quotes, and where the line goes on.
func settingSpan(line string, start, sign int, inJSON bool) (value span, next int) {
	if isQuote(at(line, start)) {
		quotesEnd := start + 1
		if startsWith(line[start:], `"""`, "'''") {
			quotesEnd = start + len(`"""`)
		}
		end := delimited(line, quotesEnd, line[start])
		return span{quotesEnd, end}, skip(line, end, isQuote)
	}
	if inJSON {
		end := skip(line, start, func(c byte) bool { return !oneOf(c, ",}] ") })
		return span{start, end}, end
	}
	// A shell that reads the file runs what follows an operator, or a space after NAME=value.
	text := line[start:skip(line, start, notSpace)]
	if line[sign] != '=' || start > sign+1 || isAppPassword(line[start:]) {
		text, _, _ = strings.Cut(line[start:], " #")
		text = strings.TrimRight(text, " \t")
	}
	operator := commandAfterOperator(text)
	if operator < len(text) && !strings.Contains(text, "@tcp(") {
		text = strings.TrimSuffix(text[:operator], "$")
	}
	return span{start, start + len(text)}, start + len(text)
}

// isAppPassword reports whether a value is four groups of four letters, as Google hands them out.
func isAppPassword(value string) bool {
	const groups, letters = 4, 4
	if len(value) != groups*(letters+1)-1 {
		return false
	}
	words := 0
	for group := range strings.SplitSeq(value, " ") {
		if len(group) != letters || !all(group, isLower) || isProgram(group) {
			return false
		}
		if isPronounceable(group) && !strings.ContainsAny(group, "qxzj") {
			words++
		}
	}
	return words < groups
}

// settingValue masks a value of a file of secrets, or else the secrets in it.
func settingValue(line string, where span, name string, otherwise strength) []secret {
	value := where.of(line)
	need := needOfSetting(name, value, otherwise)
	var found []secret
	switch {
	case strings.Contains(value, "://"):
		found = shifted(keysInURL(value), where.start)
	case isReference(value), strings.Contains(value, "${"), strings.Contains(value, "-----BEGIN "):
	case hasSeveralPairs(value) && needOf(name) != ordinary, strings.Contains(value, "@tcp("): // its hosts are to be seen
	default:
		found = dataAt(line, where, need)
	}
	if found == nil {
		found = shifted(scan(value, config), where.start)
	}
	return storedIn(found, name)
}

// needOfSetting says how strong a value must be under a name. Where every value counts as a secret,
// otherwise is ordinary, and still numbers, switches, programs and places stay.
func needOfSetting(name, value string, otherwise strength) strength {
	const longestNumber = 11
	need := needOf(name)
	if otherwise == never || need == ordinary {
		return need
	}
	isNumber := len(value) <= longestNumber && all(value, func(c byte) bool { return isDigit(c) || oneOf(c, ".-") })
	switch last := lastWord(name); {
	case equalsAny(last, "git", "ssh") && mentionsSecret(name): // TOKEN_GIT
		return credential
	case need == never && isDomainName(value), name == "credsStore": // which Docker runs
		return never
	case namesSubject(last), isProgram(name), name == "BASH_ENV", name == "ENV", equalsAny(last, "type", "kind", "version", "region"):
		return never
	case need == never && strengthOf(value) < credential && (slices.ContainsFunc(wordsOf(name), namesSubject) || isLoaded(last)):
		return never
	case isNumber && (need != never || equalsAny(last, "pin", "otp")):
		return ordinary
	case isNumber, isSwitch(value):
		return never
	}
	return min(need, otherwise)
}

// isDomainName reports whether a value is written as a host is, whatever its ending, with or without a port or a path.
func isDomainName(value string) bool {
	host := value[:skip(value, 0, func(c byte) bool { return !oneOf(c, ":/") })]
	dot := strings.LastIndexByte(host, '.')
	return dot > 0 && dot+1 < len(host) && all(host, isLowerName) && all(host[dot+1:], isLower)
}

// isLoaded reports whether a name that ends in this word often holds code to load, or a place.
func isLoaded(word string) bool {
	return endsIn(word, "startup", "audit", "opt", "diff", "prefix", "module", "plugin") || word == "base"
}

func isSwitch(value string) bool {
	return equalsAny(value, "development", "dev", "production", "prod", "staging", "preview", "test", "testing", "local", "debug", "info",
		"warn", "warning", "error", "trace", "verbose", "auto", "always", "never", "default", "require", "disable")
}

// hasSeveralPairs reports whether a value is a connection string, such as "Host=db;Password=x".
func hasSeveralPairs(value string) bool {
	first := strings.IndexByte(value, '=')
	return first > 0 && all(value[:first], isPairName) && nextPair(value, first) < len(value)
}

func isPairName(c byte) bool { return isDotted(c) || c == ' ' }

// nextPair returns the index of the first separator from i on that "name=" follows, or len(s).
func nextPair(s string, i int) int {
	for ; i < len(s); i++ {
		if oneOf(s[i], ";&, ") && startsPair(s, i+1) {
			return i
		}
	}
	return len(s)
}

func startsPair(s string, i int) bool {
	const longest = 40
	end := skip(s[:min(len(s), i+longest)], i, isPairName)
	name := s[min(i, end):end]
	return at(s, end) == '=' && name != "" && !isJumbledName(name)
}
