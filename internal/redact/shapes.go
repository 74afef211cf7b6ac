package redact

import "strings"

// scanKnownKey looks for a key that its shape gives away, starting at the name.
func (sc *scanner) scanKnownKey(n span) {
	s, name := sc.s, sc.s[n.start:n.end]
	if len(name) < 5 {
		return
	}
	if strings.HasSuffix(name, "-----BEGIN") {
		sc.privateKey(n.end)
		return
	}
	key, inPath := n, false
	if id := strings.TrimPrefix(name, "bot"); isDigit(id[0]) {
		key, inPath = span{n.end + 1, botTokenEnd(s, n.end-len(id))}, id != name
	} else if strings.HasPrefix(name, "eyJ") && at(s, n.start-1) != '.' {
		key.end = jwtEnd(s, n)
	} else if !prefixedKey(name) && !strings.HasPrefix(name, "AGE-SECRET-KEY-1") {
		return
	}
	if key.end > key.start && (inPath && at(s, key.end) != '.' || !partOfName(s, span{n.start, key.end})) {
		sc.found = append(sc.found, secretAt(s, key))
	}
}

// partOfName reports whether the key is a piece of a host, path, address,
// variable or function name.
func partOfName(s string, key span) bool {
	before, after := at(s, key.start-1), at(s, key.end)
	if strings.HasSuffix(s[:key.start], "://") { // a user name, if a host follows
		return at(s, skip(s, key.end, func(c byte) bool { return isName(c) || oneOf(c, ":[]") })) != '@'
	}
	return oneOf(before, `/\.@~%`) || oneOf(after, "/@=([") ||
		oneOf(after, ".:") && (isToken(at(s, key.end+1)) || oneOf(at(s, key.end+1), `$[{`))
}

func prefixedKey(name string) bool {
	const shortestBody = 16
	if len(name) < len("AKIA")+shortestBody {
		return false
	}
	if strings.HasPrefix(name, "AKIA") || strings.HasPrefix(name, "ASIA") {
		return len(name) == 20 && all(name, func(c byte) bool { return isUpper(c) || isDigit(c) })
	}
	if body, ok := strings.CutPrefix(name, "assent_"); ok {
		return len(body) == 52 && all(body, func(c byte) bool { return isUpper(c) || '2' <= c && c <= '7' })
	}
	for _, prefix := range [...]string{
		"sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_",
		"glpat-", "xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxo-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "AIza", "npm_", "hf_", "pypi-",
		"dop_v1_", "shpat_", "gsk_", "xai-", "sbp_", "dckr_pat_", "lin_api_", "GOCSPX-", "tskey-", "sntrys_", "glsa_",
	} {
		if body, ok := strings.CutPrefix(name, prefix); ok {
			// Words joined by hyphens are a name: sk-production-backups.
			return len(body) >= shortestBody && strengthOf(body) == credential || len(body)-skipBack(body, len(body), isAlnum) >= shortestBody
		}
	}
	return false
}

// botTokenEnd returns the end of the Telegram bot token at i, or 0. The digits
// before its colon are the bot's public id.
func botTokenEnd(s string, i int) int {
	colon := skip(s, i, isDigit)
	if colon-i < 5 || at(s, colon) != ':' {
		return 0
	}
	if end := skip(s, colon+1, isName); end-colon > 30 {
		return end
	}
	return 0
}

// jwtEnd returns the end of the JSON Web Token with this header, or 0.
func jwtEnd(s string, header span) int {
	end := header.end
	for range 2 {
		if at(s, end) != '.' || !isName(at(s, end+1)) {
			return 0
		}
		end = skip(s, end+1, isName)
	}
	if couldBeLocation(s[header.start:end]) {
		return 0
	}
	return end
}

// privateKey reads the lines of a PEM block whose label starts at i. Each must
// look like base64, so a command placed between the markers stays visible.
func (sc *scanner) privateKey(i int) {
	s := sc.s
	label := skip(s, i, func(c byte) bool { return isUpper(c) || isDigit(c) || c == ' ' })
	if !strings.Contains(s[i:label], " PRIVATE KEY") || !strings.HasPrefix(s[label:], "-----") {
		return
	}
	shortest := 16 // only a line after the first may be shorter
	for i = label + len("-----"); ; {
		start := skipLineBreaks(s, i)
		if strings.HasPrefix(s[start:], "Proc-Type: ") || strings.HasPrefix(s[start:], "DEK-Info: ") {
			value := start + strings.IndexByte(s[start:], ' ') + 1
			i = skip(s, value, func(c byte) bool { return isAlnum(c) || c == ',' || c == '-' })
			continue
		}
		i = skip(s, skip(s, start, isBase64), func(c byte) bool { return c == '=' })
		if i == start || i < len(s) && !oneOf(s[i], " \r\n\\\"'") {
			return
		}
		if line := s[start:i]; len(line) >= shortest && (isBase64Line(line) || line[len(line)-1] == '=' && !strings.Contains(line, "/")) {
			sc.found = append(sc.found, secretAt(s, span{start, i}))
			shortest = 4
		}
	}
}

// skipLineBreaks steps over white space, real or written as \n.
func skipLineBreaks(s string, i int) int {
	for {
		i = skip(s, i, isSpace)
		letter := skip(s, i, func(c byte) bool { return c == '\\' })
		if letter == i || !oneOf(at(s, letter), "nr") {
			return i
		}
		i = letter + 1
	}
}
