package redact

import "strings"

// secretName reports whether a field, variable, header or flag of this name
// holds a secret. The end of the name decides: api_token does, token_count not.
func secretName(name string) bool {
	var buf [48]byte
	n := len(buf)
	for i := len(name) - 1; i >= 0 && n > 0; i-- {
		if isLetter(name[i]) {
			n--
			buf[n] = name[i] | ('a' - 'A')
		}
	}
	letters := string(buf[n:])
	for _, tail := range [...]string{"value", "string", "confirmation", "base"} {
		letters = strings.TrimSuffix(letters, tail)
	}
	for _, noun := range [...]string{
		"password", "passwords", "passwd", "passphrase", "secret", "secrets", "credential", "credentials",
		"authorization", "cookie", "cookies", "apikeys", "seedphrase", "token", "key", "pass", "pwd",
	} {
		if qualifier, ok := strings.CutSuffix(letters, noun); ok {
			return qualifies(qualifier, noun)
		}
	}
	return false
}

// qualifies reports whether a noun still names a secret after these letters.
func qualifies(qualifier, noun string) bool {
	switch noun {
	case "key":
		return endsIn(qualifier, "api", "access", "secret", "private", "signing", "encryption", "master",
			"account", "auth", "license", "subscription", "app", "client")
	case "pass", "pwd":
		return qualifier == "" && noun == "pass" ||
			endsIn(qualifier, "db", "sql", "pg", "smtp", "mail", "ssh", "user", "admin", "root", "redis", "auth", "store", "key")
	case "token":
		if endsIn(qualifier, "page", "next", "continuation", "idempotency") {
			return false
		}
		switch qualifier { // currencies, and a model's tokens
		case "from", "to", "buy", "sell", "base", "quote", "input", "output", "max", "stop", "eos", "bos", "pad":
			return false
		}
	}
	switch qualifier { // switches, which take no value
	case "no", "ask", "prompt", "with", "use", "is", "has", "show", "skip", "require", "allow", "delete":
		return false
	}
	return true
}

// vagueName reports whether a name in text only sometimes holds a secret.
func vagueName(name string) bool {
	return equalsAny(name, "auth", "_auth", "sig", "X-Amz-Signature", "X-Goog-Signature", "sessionid", "pwd")
}

// authScheme reports whether a word introduces an Authorization header's secret.
func authScheme(word string) bool {
	return equalsAny(word, "Bearer", "Basic", "Token", "Bot", "ApiKey", "Api-Key", "Key", "OAuth", "Negotiate", "NTLM", "SSWS")
}

// keyword reports whether a value is a setting or a type, and so no secret.
func keyword(value string) bool {
	return authScheme(value) || equalsAny(value, "true", "false", "null", "nil", "none", "undefined", "yes", "no",
		"on", "off", "required", "disabled", "string", "str", "read", "write", "Digest", "AWS4-HMAC-SHA256")
}

func endsIn(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

// equalsAny ignores case.
func equalsAny(s string, options ...string) bool {
	for _, option := range options {
		if len(s) == len(option) && strings.EqualFold(s, option) {
			return true
		}
	}
	return false
}
