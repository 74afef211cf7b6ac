package redact

import "strings"

// longestName bounds the work on one name.
const longestName = 128

// needOf says how strong a value must be to count as a secret under this name of a field, variable,
// header or option: ordinary for db_password, credential for token, never for token_count.
func needOf(name string) strength {
	if len(name) > longestName || !mentionsSecret(name) {
		return never
	}
	words := wordsOf(name)
	for len(words) > 1 && isVariant(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || describesSecret(words[len(words)-1]) {
		return never
	}
	inCapitals := countOf(name, isLower) == 0
	need := needOfEnding(strings.Join(words, ""), inCapitals)
	if need != never {
		return need
	}
	for end := len(words) - 1; end > 0; end-- { // API_KEY_STRIPE
		if needOfEnding(strings.Join(words[:end], ""), inCapitals) == ordinary {
			return credential
		}
	}
	return never
}

// mentionsSecret is a quick test that most names fail.
func mentionsSecret(name string) bool {
	const toLower = 'a' - 'A'
	for i := 0; i+3 <= len(name); i++ {
		switch string([]byte{name[i] | toLower, name[i+1] | toLower, name[i+2] | toLower}) {
		case "pas", "pwd", "sec", "tok", "key", "aut", "cre", "coo", "sig", "ses", "see", "mne", "bea", "sal", "pat":
			return true
		}
	}
	return endsIn(name, "_PW", "_pw")
}

// wordsOf splits a name at punctuation, digits and capitals, and puts its words in lower case.
func wordsOf(name string) []string {
	var words []string
	for start := skip(name, 0, notLetter); start < len(name); {
		end := syllablesEnd(name, start)
		words = append(words, strings.ToLower(name[start:end]))
		start = skip(name, end, notLetter)
	}
	return words
}

func notLetter(c byte) bool { return !isLetter(c) }

// isVariant reports whether a last word leaves a name's meaning as it is, as in API_KEY_PROD.
func isVariant(word string) bool {
	switch word {
	case "value", "string", "confirmation", "confirm", "base", "b", "v", "hex", "raw", "plain", "old", "new", "prod", "production",
		"live", "dev", "development", "test", "staging", "stage", "local", "ci", "primary", "secondary":
		return true
	}
	return false
}

// describesSecret reports whether a last word makes a name one about a secret, as in password_file.
func describesSecret(word string) bool {
	switch word {
	case "id", "ids", "name", "names", "ref", "arn", "type", "kind", "count", "length", "version", "stdin", "env", "var", "field",
		"header", "prefix", "policy", "sha", "fingerprint", "user", "username":
		return true
	}
	return namesSubject(word)
}

// namesSubject reports whether a name that ends in this word holds a program, a host or a path.
func namesSubject(word string) bool {
	return endsIn(word, "host", "hosts", "hostname", "server", "servers", "domain", "endpoint", "address", "addr", "url", "uri", "proxy",
		"registry", "path", "paths", "file", "filename", "dir", "directory", "folder", "home", "socket", "command", "cmd", "program", "process",
		"exec", "bin", "binary", "shell", "script", "helper", "askpass", "editor", "visual", "pager", "browser", "preload", "opts",
		"options", "flags", "args", "wrapper", "interpreter", "entrypoint", "image") || equalsAny(word, "cc", "cxx", "git", "ssh")
}

func needOfEnding(letters string, inCapitals bool) strength {
	for _, noun := range [...]string{
		"password", "passwords", "passwd", "passphrase", "authorization", "cookie", "cookies", "apikeys", "seedphrase", "mnemonic",
		"secret", "secrets", "token", "tokens", "key", "pass", "pwd", "pw", "pat", "credential", "credentials", "creds", "auth", "bearer",
		"sig", "signature", "sessionid", "salt", "keydata",
	} {
		qualifier, found := strings.CutSuffix(letters, noun)
		if found {
			return needOfNoun(qualifier, noun, inCapitals)
		}
	}
	return never
}

// needOfNoun judges a noun by the letters before it.
func needOfNoun(qualifier, noun string, inCapitals bool) strength {
	switch qualifier { // switches, which take no value
	case "no", "ask", "prompt", "with", "use", "is", "has", "show", "skip", "require", "allow", "delete", "reset", "forgot":
		if qualifier+noun != "requirepass" {
			return never
		}
	}
	switch noun {
	case "key":
		return needOfKey(qualifier)
	case "token", "secret":
		return needOfToken(qualifier, inCapitals)
	case "pass", "pwd", "pw":
		isCertain := qualifier == "" || endsIn(qualifier, "db", "database", "sql", "pg", "postgres", "mongo", "smtp", "mail", "ssh", "ftp",
			"user", "admin", "root", "redis", "auth", "store", "key", "require", "mq", "proxy", "ldap", "vault", "become")
		if isCertain {
			return ordinary
		}
		if inCapitals && !endsIn(qualifier, "ask", "by", "com", "old") {
			return mixed
		}
		return never
	case "auth":
		if endsIn(qualifier, "rediscli", "master", "basic") {
			return ordinary
		}
		return credential
	case "secrets", "tokens", "pat", "credential", "credentials", "creds", "bearer", "sig", "signature", "salt", "keydata":
		return credential
	case "sessionid": // more often it says which session a call is about
		if qualifier == "j" || qualifier == "php" {
			return credential
		}
		return never
	}
	return ordinary
}

func needOfKey(qualifier string) strength {
	switch {
	case endsIn(qualifier, "api", "access", "secret", "private", "signing", "encryption", "master", "account", "auth", "license",
		"subscription", "app", "client"):
		return ordinary
	case endsIn(qualifier, "public", "pub", "publishable", "idempotency", "cache", "primary", "foreign", "sort", "partition", "object",
		"row", "issue", "project", "routing", "host", "recv", "mon", "hot"):
		return never
	}
	return credential
}

// needOfToken is the need of a name that ends in "token" or "secret", which as often name a currency or an entry in a vault.
func needOfToken(qualifier string, inCapitals bool) strength {
	switch {
	case endsIn(qualifier, "page", "next", "continuation", "idempotency"):
		return never
	case endsIn(qualifier, "api", "access", "auth", "refresh", "bearer", "session", "security", "private", "bot", "client", "app", "jwt",
		"signing", "webhook", "consumer", "shared", "github", "gitlab", "npm", "slack", "vault", "stdin"):
		return ordinary
	case inCapitals && qualifier != "":
		return mixed
	}
	return credential
}
