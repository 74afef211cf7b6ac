package redact

import (
	"slices"
	"strings"
)

// longestURL bounds the work on one URL.
const longestURL = 1024

// url reads the credentials of the URL whose "://" is at i.
func (sc *scanner) url(i int) {
	s := sc.s
	start := i + len("://")
	limit := min(len(s), start+longestURL)
	if next := strings.Index(s[start:limit], "://"); next >= 0 {
		limit = start + next
	}
	end := skip(s[:limit], start, func(c byte) bool { return !isSpace(c) && !oneOf(c, "\"`") && (c != '\'' || sc.style == oneWord) })
	rest := s[start:end]
	isWeb := endsIn(s[:i], "http", "https", "ws", "wss")
	sign := userEnd(rest, isWeb)
	if sign >= 0 {
		sc.keepInURL(userSecret(rest[:sign], isWeb), start)
		sc.read = max(sc.read, start+sign) // x-access-token:key@host is no field
	}
	sc.keepInURL(webhookKey(rest[sign+1:]), start+sign+1)
	sc.keepInURL(queryKeys(rest), start)
}

func (sc *scanner) keepInURL(found []secret, start int) {
	for i := range found {
		found[i].inURL = true
	}
	sc.found = append(sc.found, shifted(found, start)...)
}

// userEnd returns the index of the @ that comes before a URL's host, or -1. People leave "/", "?"
// and "#" in passwords unescaped, though a client may take any of them for the end of the host.
func userEnd(rest string, isWeb bool) int {
	enders := "/?"
	if isWeb {
		enders = `/?#\`
	}
	authority := rest[:skip(rest, 0, func(c byte) bool { return !oneOf(c, enders) })]
	sign := strings.LastIndexByte(authority, '@')
	if sign >= 0 {
		return sign
	}
	user, afterUser, hasColon := strings.Cut(authority, ":")
	if !hasColon || all(afterUser, isDigit) || strings.ContainsAny(user, "[") || !isAlnum(afterUser[0]) || afterUser == standIn || isLocation(user) {
		return -1 // that is a host and a port
	}
	return strings.IndexByte(rest, '@')
}

// userSecret finds the secret in "user:password", or in a user that is a key.
func userSecret(userinfo string, isWeb bool) []secret {
	user, password, hasPassword := strings.Cut(userinfo, ":")
	if strings.ContainsAny(user, "#?/") {
		return nil
	}
	isKey := len(user) >= longRandom && all(user, isName) && strengthOf(user) == credential
	if isKey && strengthOf(password) < credential {
		return []secret{secretAt(userinfo, span{0, len(user)})}
	}
	if !hasPassword || password == "" || isReference(password) || containsAny(password, "${", maskStart) {
		return nil
	}
	port, _, hasFragment := strings.Cut(password, "#")
	start := len(user) + len(":")
	if hasFragment && all(port, isDigit) { // to some clients the user is the host, so that must be seen
		start += len(port) + len("#")
	}
	for i, afterAt := range strings.Split(password, "@")[1:] {
		host := afterAt[:skip(afterAt, 0, isDotted)]
		if isLocation(host) || isWeb && i == 0 && couldBeLocation(host) {
			return nil // with a second @, clients disagree on where the host begins
		}
	}
	if start == len(userinfo) || readsAsCommand(password) || commandAfterOperator(password) < len(password) {
		return nil
	}
	return []secret{secretAt(userinfo, span{start, len(userinfo)})}
}

// queryKeys finds the parameters of a URL that have a secret's name.
func queryKeys(url string) []secret {
	var found []secret
	for i := strings.IndexByte(url, '?'); i >= 0 && i < len(url); {
		sign := skip(url, i+1, isDotted)
		end := skip(url, sign, func(c byte) bool { return isToken(c) || oneOf(c, ":!*@$") })
		if at(url, sign) == '=' && (at(url, end) == '&' || end == len(url)) {
			value := span{sign + 1, max(sign+1, skipBack(url, end, func(c byte) bool { return c == '.' }))}
			if !isReference(value.of(url)) {
				found = append(found, dataAt(url, value, needOfParameter(url[i+1:sign]))...)
			}
		}
		i = skip(url, end, func(c byte) bool { return c != '&' })
	}
	return found
}

func needOfParameter(name string) strength {
	if equalsAny(name, "appid", "code") {
		return credential
	}
	return needOf(name)
}

// webhookKey finds the key in the path of a service that is known to put it there. The host, and
// the part of the path that names an account or a channel, stay visible.
func webhookKey(url string) []secret {
	end := skip(url, 0, func(c byte) bool { return isDotted(c) || oneOf(c, "/:@") })
	host, _, _ := strings.Cut(url[:end], "/")
	segments := strings.Split(strings.TrimRight(url[:end], "./"), "/")
	index := keySegment(host, segments)
	if index <= 0 || index >= len(segments) {
		return nil
	}
	start := len(strings.Join(segments[:index], "/")) + len("/")
	key := span{start, start + len(segments[index])}
	if host == "api.telegram.org" {
		key.start += max(len("bot"), strings.IndexByte(key.of(url), ':')+1)
	}
	text := key.of(url)
	if !all(text, isName) || len(text) < longRandom && strengthOf(text) == ordinary {
		return nil
	}
	return []secret{secretAt(url, key)}
}

// keySegment says which segment of a service's URL is its key, or 0. The host is segment 0.
func keySegment(host string, segments []string) int {
	last := len(segments) - 1
	isUnder := func(domains ...string) bool { return endsIn("."+host, domains...) }
	switch {
	case last == 0:
		return 0
	case host == "api.telegram.org" && strings.HasPrefix(segments[1], "bot"):
		return 1
	case isUnder(".discord.com", ".discordapp.com"):
		if slices.Contains(segments, "webhooks") {
			return slices.Index(segments, "webhooks") + 2 // after the id
		}
	case isUnder(".webhook.office.com"):
		return slices.Index(segments, "IncomingWebhook") + 1
	case isUnder(".hooks.slack.com", ".hooks.zapier.com") && last >= 2, isUnder(".maker.ifttt.com", ".hc-ping.com"),
		isUnder(".infura.io", ".g.alchemy.com", ".quiknode.pro"), host == "api.netlify.com" && segments[1] == "build_hooks":
		return last
	}
	return 0
}

// keysInURL finds the pieces of a URL's path and query that look like keys. It is for a file of
// secrets, where an address is seldom kept for any other reason.
func keysInURL(url string) []secret {
	found := scan(url, config)
	afterScheme := strings.Index(url, "://") + len("://")
	if hasSpace(url) || strings.HasPrefix(url, "file:") {
		return found
	}
	host := afterScheme + userEnd(url[afterScheme:], false) + 1
	for i := skip(url, host, func(c byte) bool { return !oneOf(c, "/?") }); i < len(url); {
		piece := span{i + 1, skip(url, i+1, isName)}
		isWhole := oneOf(url[i], "/=") && (piece.end == len(url) || oneOf(url[piece.end], "/?&"))
		if isWhole && piece.end-piece.start > longRandom && strengthOf(piece.of(url)) == credential {
			key := secretAt(url, piece)
			key.inURL = true
			found = append(found, key)
		}
		i = piece.end
	}
	return found
}

// dataSource reads the user:password before the @ at i, in Go's name for a MySQL database.
func (sc *scanner) dataSource(i int) {
	const longest = 256
	limit := max(0, i-longest)
	word := sc.s[limit:i]
	start := skipBack(word, len(word), func(c byte) bool { return !isSpace(c) && !oneOf(c, "\"'`") })
	colon := strings.IndexByte(word[start:], ':')
	if colon <= 0 || strings.HasPrefix(word[start+colon:], "://") {
		return
	}
	user := skipBack(word, start+colon, isName)
	sc.keepInURL(userSecret(word[user:], false), limit+user)
}

// oracleLogin finds the password in the user/password@host that s starts with.
func oracleLogin(s string) []secret {
	slash := skip(s, 0, isIdent)
	sign := skip(s, slash, func(c byte) bool { return c != '@' && !isSpace(c) && !isQuote(c) })
	if slash == 0 || at(s, slash) != '/' || at(s, sign) != '@' {
		return nil
	}
	return withoutCommands(dataAt(s, span{slash + 1, sign}, ordinary))
}
