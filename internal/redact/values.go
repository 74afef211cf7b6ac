package redact

import (
	"encoding/base64"
	"encoding/hex"
	"net/netip"
	"strings"
)

// isData reports whether a value may be masked in a place that needs this strength. Whatever its
// place, a value that reads as a program, a host or a path may not.
func isData(value string, need strength) bool {
	switch {
	case value == "", strings.Contains(value, maskStart), isKeyword(value):
		return false
	case strengthOf(value) < need:
		return false
	}
	return !isProgram(value) && !isLocation(value) && !readsAsCommand(value)
}

// isKeyword reports whether a value is a switch or a type, and so no secret.
func isKeyword(value string) bool {
	return isAuthScheme(value) || equalsAny(value, "true", "false", "null", "nil", "none", "undefined", "yes", "no", "on", "off",
		"required", "optional", "enabled", "disabled", "string", "str", "read", "write", "Digest", "AWS4-HMAC-SHA256", "-", "|", ">", "|-", ">-")
}

// isAuthScheme reports whether a word introduces an Authorization header's secret.
func isAuthScheme(word string) bool {
	return equalsAny(word, "Bearer", "Basic", "Token", "Bot", "ApiKey", "Api-Key", "Key", "OAuth", "Negotiate", "NTLM", "SSWS")
}

// isReference reports whether a value only says where a secret comes from: $NAME, ${NAME},
// %NAME%, {{ name }}, <name> or process.env.NAME.
func isReference(value string) bool {
	if startsWith(value, "${", "$(", "{{", "#{", "<%", "%(", "$env:", "process.env", "os.environ", "import.meta.", "env(", "!Ref", "!vault") {
		return true
	}
	if len(value) < len("$X") {
		return false
	}
	first, inner, last := value[0], value[1:len(value)-1], value[len(value)-1]
	switch {
	case first == '$':
		name := value[1:]
		return all(name, isIdent) && (strengthOf(name) == ordinary || countOf(name, isLower) == 0)
	case first == '%' && last == '%', first == '<' && last == '>', first == '{' && last == '}':
		return all(inner, isDotted) && strengthOf(inner) < credential
	}
	return value == "%s" || endsIn(value, ".*", ".*)", `.*\)`, `.*"`, ".+") // a pattern
}

// isLocation reports whether a value reads as a URL, a host, an address or a path.
func isLocation(value string) bool {
	if strings.Contains(value, "://") || isPath(value) {
		return true
	}
	host, _, _ := strings.Cut(value, "/")
	host = host[strings.LastIndexByte(host, '@')+1:]
	name, port, hasPort := strings.Cut(host, ":")
	if hasPort && port != "" && all(port, isDigit) && all(name, isLowerName) {
		return true
	}
	if !strings.ContainsAny(host, ".:") {
		return host == "localhost"
	}
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	dot := strings.LastIndexByte(name, '.')
	return dot >= 0 && all(name, isDotted) && isFamiliarEnding(name[dot+1:])
}

func isLowerName(c byte) bool { return isDotted(c) && !isUpper(c) }

func isPath(value string) bool {
	const longestFolder = 40
	if !all(value, func(c byte) bool { return isDotted(c) || oneOf(c, `/\~:+@ `) }) {
		return false
	}
	if startsWith(value, "./", "../", "~/", `.\`, `..\`, `\\`) || isLetter(at(value, 0)) && startsWith(value[1:], `:\`, ":/") {
		return true
	}
	if !strings.Contains(value, "/") || len(value) >= longestFolder && isBase64Line(value) && looksRandom(value) {
		return false
	}
	folder, _, _ := strings.Cut(strings.TrimPrefix(value, "/"), "/")
	if value[0] == '/' {
		return !isJumbledName(folder)
	}
	return all(value, func(c byte) bool { return isLowerName(c) || c == '/' }) || len(folder) > 2 && all(folder, isLower)
}

func isJumbledName(name string) bool { return all(name, isAlnum) && isJumbled(name) }

// isFamiliarEnding reports whether a common domain or kind of file ends so.
func isFamiliarEnding(ending string) bool {
	return len(ending) == 2 && all(ending, isLower) || strings.HasPrefix(ending, "xn--") || equalsAny(ending,
		"com", "net", "org", "edu", "gov", "dev", "app", "xyz", "info", "biz", "top", "site", "online", "cloud", "tech", "onion",
		"test", "example", "invalid", "local", "localhost", "internal", "lan", "corp", "svc",
		"txt", "json", "yaml", "yml", "toml", "ini", "cfg", "conf", "env", "pem", "key", "crt", "pub", "p12", "gpg", "asc", "log", "csv",
		"sql", "xml", "html", "exe", "bat", "ps1", "php", "jar", "zip", "tar", "tgz", "png", "jpg", "pdf", "bak", "sock")
}

// couldBeLocation is isLocation for a value that the call hands to a program: any dotted name counts.
func couldBeLocation(value string) bool {
	const longestEnding = 18
	if strings.Contains(value, "/") && (len(value) < longRandom || !isBase64Line(value)) {
		return true
	}
	dot := strings.LastIndexByte(value, '.')
	ending := value[dot+1:]
	return dot >= 0 && (len(ending) <= len("html") || len(ending) <= longestEnding && all(ending, isLetter))
}

// readsAsCommand tells a command from a password or a passphrase.
func readsAsCommand(value string) bool {
	substitutes := strings.Contains(value, "$(") && strings.Contains(value, ")") || strings.Count(value, "`") > 1
	if substitutes || containsAny(value, "$IFS", "${IFS", "\n") {
		return true
	}
	if !hasSpace(value) {
		return endsIn(value, "|sh", "|bash")
	}
	if containsAny(value, "|", "&&", "; ", " >", " <") {
		return true
	}
	words := strings.Fields(value)
	for _, word := range words {
		isOption := len(word) > 1 && word[0] == '-'
		if isOption || isLocation(word) {
			return true
		}
	}
	return len(words) == 0 || isProgram(words[0])
}

// commandAfterOperator returns the index of the first shell operator that is followed by what could
// be a program or a file, as in "x;reboot". It is len(value) if there is none.
func commandAfterOperator(value string) int {
	for i := 0; i < len(value); {
		operator := skip(value, i, func(c byte) bool { return !isOperator(c) })
		start := skip(value, operator, isOperator)
		i = skip(value, start, func(c byte) bool { return !isOperator(c) })
		word := value[start:i]
		isLowerWord := len(word) > 1 && all(word, isLowerName) && !isDigit(word[0]) && !isJumbledName(word)
		if isLowerWord || isProgram(word) || isLocation(word) || isReference(word) {
			return operator
		}
	}
	return len(value)
}

// isInert reports whether a value stays one piece of data when it is pasted into a command, a
// query or a URL.
func isInert(value string) bool {
	_, afterAt, _ := strings.Cut(value, "@")
	return !hasSpace(value) && !strings.ContainsAny(value, "'\"`;&|<>(){}\\") && !strings.ContainsAny(afterAt, "./#?")
}

// encodesText reports whether a value is the base64 or the hexadecimal of several words.
func encodesText(value string) bool {
	decoded, err := hex.DecodeString(value)
	if err != nil {
		decoded, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
	}
	if err != nil {
		return false
	}
	text := strings.TrimSpace(string(decoded))
	return hasSpace(text) && all(text, func(c byte) bool { return isSpace(c) || ' ' < c && c <= '~' })
}
