package redact

import "strings"

// clients is a set of programs whose short flags take a password.
type clients uint8

const (
	curlClient  clients = 1 << iota // -u user:password
	mysqlClient                     // -pPASSWORD
	loginClient                     // -p PASSWORD
)

// A scope is what all the strings of one call tell about each of them.
type scope struct {
	expanded   set // variables, by exact name
	anyCase    set // Windows variables, in capitals
	delimiters set // of here-documents
	clients    clients
	indirect   bool // variables or printed text may be used without being named
	computed   bool // a program's name, or an argument, may be cut out of any other word
	wary       bool // something acts on operands, or a command's name is computed
}

type set map[string]bool

func (s *set) add(key string) {
	if *s == nil {
		*s = set{}
	}
	(*s)[key] = true
}

// longestName bounds the cost of a look-up. A longer name counts as expanded.
const longestName = 256

func (sc *scope) expands(name string) bool {
	return len(name) > longestName || sc.expanded[name] || len(sc.anyCase) > 0 && sc.anyCase[strings.ToUpper(name)]
}

func (sc *scope) endsHeredoc(line string) bool {
	return len(line) <= longestName && sc.delimiters[line]
}

func (sc *scope) learn(s string) {
	sc.learnExpansions(strings.ReplaceAll(s, "\\\n", ""))
	for w := range words(s) {
		program := roleOf(w.text)
		name := w.text[strings.LastIndexByte(w.text, '/')+1:]
		switch name {
		case "curl", "curl.exe":
			sc.clients |= curlClient
		case "mysql", "mysqldump", "mysqladmin", "mariadb":
			sc.clients |= mysqlClient
		case "login", "sshpass":
			sc.clients |= loginClient
		case "printenv", "envsubst":
			sc.indirect = true
		case "environ":
			sc.indirect = sc.indirect || name != w.text
		}
		if w.delimiter != "" {
			sc.delimiters.add(w.delimiter)
			sc.delimiters.add(strings.TrimPrefix(w.delimiter, "-"))
		}
		if w.command && (program == shell && w.piped || runsIndirectly(name, s[w.end:])) {
			sc.indirect = true
		}
		if w.command && len(w.text) > 1 && strings.Contains(w.text, "$") {
			sc.computed = true
		}
		if sc.indirect || program == actor || w.text == "--" || w.command && at(w.text, 0) == '$' {
			sc.wary = true
		}
	}
}

// runsIndirectly reports whether a command runs computed text, or lists or
// aliases variables. rest is the text after its name.
func runsIndirectly(name, rest string) bool {
	switch name {
	case "eval", "iex", "Invoke-Expression":
		return true
	case "$":
		return at(rest, 0) == '('
	case "env", "set", "export", "declare", "typeset", "local":
		rest = strings.TrimLeft(rest, " \t")
		return oneOf(at(rest, 0), "|)`>") || strings.HasPrefix(rest, "-p") || strings.HasPrefix(rest, "-n")
	}
	return false
}

// learnExpansions records the variables that s reads: $X, ${X}, $(X), $((X)),
// %X%, !X!, $env:X, and env.X or getenv("X") in a script.
func (sc *scope) learnExpansions(s string) {
	sc.indirect = sc.indirect || strings.Contains(s, "${!") || strings.Contains(s, "${(P)")
	arithmetic := false
	for i := 0; i < len(s); {
		if !isIdent(s[i]) {
			switch pair := s[i:min(i+2, len(s))]; {
			case pair == "$[", pair == "((" && !isIdent(at(s, i-1)):
				arithmetic = true
			case pair == "${" && (isDigit(at(s, i+2)) || oneOf(at(s, i+2), "@*") || at(s, i+2) == '_' && !isIdent(at(s, i+3))):
				sc.computed = true
			case pair == "))", s[i] == '\n':
				arithmetic = false
			}
			i++
			continue
		}
		end := skip(s, i, isIdent)
		name, before := s[i:end], s[:i]
		switch sign := at(s, i-1); {
		case oneOf(sign, "%!") && (at(s, end) == sign || at(s, end) == ':'),
			sign == ':' && equalsAny(before[max(0, i-len("env:")):], "env:"):
			sc.anyCase.add(strings.ToUpper(name))
		case arithmetic, sign == '$', oneOf(sign, "{(#.\"'") && readsVariable(before):
			sc.expanded.add(name)
		}
		i = end
	}
}

func readsVariable(before string) bool {
	if endsIn(before, "${", "${#", "$(") {
		return true
	}
	return endsIn(strings.TrimRight(before, `.[({"'\`), "env", "ENV", "environ", "ENVIRON", "environ.get")
}
