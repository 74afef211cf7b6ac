package redact

import (
	"slices"
	"strings"
)

// An invocation is a program with arguments that may hold passwords, read from left to right.
type invocation struct {
	*reader
	args      []*argument
	passwords passwordSyntax
	store     storeCommand
	least     strength // what any value needs here
	role      role

	runsOperands bool // any of them may be an image or a program, as in "docker run"
	installs     bool // any of them may be a package, as in "npm install"
	hasBucket    bool // so a --key is the path of an object
}

// operands reads the arguments of a program that has no role of its own in the shell.
func (r *reader) operands(args []*argument, in surroundings) {
	program := programName(args[0].text)
	call := invocation{reader: r, args: args, store: storeCommandOf(args), role: roleOf(program)}
	call.runsOperands = equalsAny(program, "docker", "podman", "kubectl", "docker-compose", "oc", "uv", "poetry") && hasWord(args, "run", "exec") ||
		startsPrograms(program)
	call.installs = installsOperands(args)
	call.hasBucket = hasWord(args, "--bucket")
	call.passwords, _ = passwordSyntaxOf(program)
	for i := 1; i < len(args); i++ {
		if call.startsCommand(i) {
			r.innerCommand(args[i:], in)
			break
		}
		i += call.read(i)
	}
	call.lastOperand()
	if !in.output.runs() || call.role == fetcher {
		return
	}
	for _, arg := range args[1:] { // the program may print any of them
		arg.use = max(arg.use, asPlace)
		arg.found = slices.DeleteFunc(arg.found, func(s secret) bool { return strengthOf(s.value) < credential || encodesText(s.value) })
	}
}

// startsCommand reports whether another command begins at i, as in "docker exec db sh -c …".
func (c *invocation) startsCommand(i int) bool {
	name := programName(c.args[i].text)
	if equalsAny(c.args[i-1].text, "-exec", "-execdir", "-ok") {
		return true
	}
	switch roleOf(name) {
	case shell:
		return i+1 < len(c.args) && c.args[i+1].isOption() && strings.Contains(c.args[i+1].text, "c")
	case actor, wrapper, remote:
		return c.args[i-1].text == "--" || name == "sshpass"
	}
	return false
}

// read reads argument i, and returns how many of the following ones it has read too.
func (c *invocation) read(i int) int {
	arg := c.args[i]
	name := programName(arg.text)
	known, isClient := passwordSyntaxOf(name)
	switch {
	case isClient && name == arg.text && !c.args[i-1].isOption() || isClient && c.args[i-1].text == "--":
		c.passwords, c.least = known, ordinary
		if !c.runsOperands && name != "login" { // the name may be just a word to this program
			c.least = mixed
		}
		if roleOf(name) == fetcher {
			c.role = fetcher
		}
	case arg.text == "--", roleOf(arg.text) == actor:
		c.least = mixed // what follows may be files, as in "git rm"
	case arg.isOption():
		return c.option(i)
	default:
		c.operand(i)
	}
	return 0
}

func (c *invocation) option(i int) int {
	arg := c.args[i]
	name, _, isJoined := strings.Cut(arg.text, "=")
	short := arg.text[:2]
	isShort := short != "--" && len(arg.text) > len(short)
	switch {
	case isShort && slices.Contains(c.passwords.logins, short) && strings.Contains(arg.text, c.passwords.divider):
		c.login(arg, len(short))
		return 0
	case isShort && (slices.Contains(c.passwords.attached, short) || slices.Contains(c.passwords.options, short)) && c.takesJoined(name):
		arg.markSecret(len(short), c.least)
		return 0
	case isShort && short == "-b" && c.store.verb > 0:
		arg.markSecret(len(short), c.store.need)
		return 0
	case name == "--config-env": // Git takes a setting, which may be a command, from the variable that it names
		setting := arg.text
		if !isJoined && i+1 < len(c.args) {
			setting = c.args[i+1].text
		}
		c.usage.note(setting[strings.LastIndexByte(setting, '=')+1:], asCode)
		return 0
	case isJoined:
		if !c.optionValue(name, arg, len(name)+len("="), c.least) {
			arg.found = c.word(arg.text)
		}
		return 0
	case c.installs && needOf(name) != never, name == "--key" && c.hasBucket: // npm skips an option that it does not know
		return 0
	case i+1 == len(c.args) || !mayBeValue(c.args[i+1], slices.Contains(c.passwords.options, name) || needOf(name) == ordinary):
		arg.found = c.word(arg.text)
		return 0
	}
	least := c.least
	if c.args[i-1].isOption() && c.args[i-1].text != "--" && !strings.Contains(c.args[i-1].text, "=") && len(c.passwords.options) == 0 {
		least = mixed // this word may be the value of the option before it
	}
	if name == "--password" && c.promptsForPassword(i) {
		least = credential // the next word is a database or a command, unless someone mistook it for the value
	}
	if c.optionValue(name, c.args[i+1], 0, least) {
		return 1
	}
	arg.found = c.word(arg.text)
	return 0
}

// promptsForPassword reports whether option i belongs to a client whose bare --password takes no value.
func (c *invocation) promptsForPassword(i int) bool {
	const longestLead = 32
	return slices.ContainsFunc(c.args[max(0, i-longestLead):i], func(a *argument) bool {
		name := programName(a.text)
		return startsWith(name, "mysql", "mariadb", "pg_") || equalsAny(name, "psql", "dropdb", "createdb", "dropuser", "createuser")
	})
}

// takesJoined tells -pPASSWORD from a long option with one dash, such as -password.
func (c *invocation) takesJoined(option string) bool {
	isLong := all(option[1:], isLower) && needOf(option) != never
	return len(c.passwords.attached) > 0 || !isLong && strengthOf(option[2:]) >= mixed
}

func mayBeValue(next *argument, isCertain bool) bool {
	return !next.isOption() || isCertain && strengthOf(next.text) == credential
}

// optionValue reads the value of an option, from start on, if the option's name says how.
func (c *invocation) optionValue(option string, value *argument, start int, least strength) bool {
	isCluster := len(option) <= len("-sSLfu") && at(option, 1) != '-' && slices.Contains(c.passwords.logins, "-"+option[len(option)-1:])
	switch {
	case slices.Contains(c.passwords.logins, option), isCluster:
		c.login(value, start)
		return true
	case slices.Contains(c.passwords.options, option):
		return value.markSecret(start, least)
	case slices.Contains(c.passwords.vague, option):
		return value.markSecret(start, credential)
	case c.role == fetcher && slices.Contains([]string{"-b", "--cookie"}, option):
		value.found = shifted(cookies(value.text[start:], 0), start)
		return true
	case c.role == interpreter && slices.Contains([]string{"-c", "-e", "-r", "-p", "--eval"}, option):
		value.found = shifted(c.content(value.text[start:], sourceFile), start)
		if value.text[start:] == standIn {
			value.use = asCode
		}
		return true
	case c.store.verb > 0 && equalsAny(option, "--body", "-b", "--value", "--secret-string", "--plain-text"),
		c.store.verb > 0 && equalsAny(option, "-p", "--patch") && at(value.text, start) == '{':
		if at(value.text, start) != '{' {
			return value.markSecret(start, c.store.need)
		}
		value.found = shifted(c.content(value.text[start:], settingsFile), start)
		return true
	case c.store.verb > 0 && equalsAny(option, "--from-literal", "--set"):
		return c.pairAt(value, start, c.store.need)
	case equalsAny(option, "-e", "--env", "--build-arg", "--from-literal", "-var", "--var"):
		mayBeCommand := option == "-e" && !c.runsOperands && hasSpace(value.text) // as it is to a terminal
		return !mayBeCommand && c.pairAt(value, start, never)
	case equalsAny(option, "-passin", "-passout", "-pass", "-password") && strings.HasPrefix(value.text[start:], "pass:"): // openssl
		return value.markSecret(start+len("pass:"), ordinary)
	case startsWith(value.text[start:], "env:", "file:", "fd:") || value.text[start:] == "stdin":
		return false
	case needOf(option) != ordinary && hasSeveralPairs(value.text[start:]), programName(c.args[0].text) == "git":
		return false
	}
	return value.markSecret(start, max(least, needOf(option)))
}

// pairAt reads NAME=value from start on, if that is what stands there.
func (c *invocation) pairAt(arg *argument, start int, otherwise strength) bool {
	end := skip(arg.text, start, isDotted)
	if end == start || at(arg.text, end) != '=' {
		return false
	}
	c.value(arg, end+len("="), arg.text[start:end], otherwise)
	if c.store.verb == 0 && !c.runsOperands { // another program may take the word for code
		arg.found = slices.DeleteFunc(arg.found, func(s secret) bool { return commandAfterOperator(s.value) < len(s.value) })
	}
	return true
}

// login reads "user:password". A key may also stand as the user, as in "curl -u KEY:".
func (c *invocation) login(arg *argument, start int) {
	user, password, _ := strings.Cut(arg.text[start:], c.passwords.divider)
	end := start + len(user)
	if strengthOf(password) == ordinary && len(user) >= longRandom && isData(user, credential) {
		arg.found = []secret{secretAt(arg.text, span{start, end})}
		return
	}
	if password != "" {
		arg.markSecret(end+len(c.passwords.divider), ordinary)
	}
}

func (c *invocation) operand(i int) {
	arg, previous := c.args[i], c.args[i-1]
	if c.store.verb > 0 && i > c.store.verb && !previous.isOption() && !isPadded(arg.text) && c.pairAt(arg, 0, c.store.need) {
		return
	}
	if arg.markSecret(0, max(c.least, c.needOfOperand(i))) {
		return
	}
	isTarget := c.role == fetcher && !takesData(previous.text) || c.role == interpreter && (i == 1 || previous.text == "-m")
	if (isTarget || c.namesPlace(i)) && strings.HasPrefix(arg.text, standIn) {
		arg.use = asPlace
	}
	arg.found = c.word(arg.text)
	if equalsAny(programName(c.args[0].text), "sqlplus", "expdp", "impdp", "rman") {
		arg.found = append(arg.found, oracleLogin(arg.text)...)
	}
	if c.runsOperands && !previous.isOption() && strings.HasPrefix(arg.text, standIn) {
		arg.use = asCode
	}
	if isTarget && len(arg.found) == 1 && arg.found[0].value == arg.text {
		arg.found, arg.use = nil, asPlace
	}
	if c.least > ordinary {
		arg.found = slices.DeleteFunc(arg.found, func(s secret) bool { return !s.inURL && strengthOf(s.value) < c.least })
	}
}

// namesPlace reports whether operand i is known to be a host, a path, a remote or a package.
func (c *invocation) namesPlace(i int) bool {
	previous := c.args[i-1]
	if previous.text == "-h" || previous.isOption() && namesSubject(lastWord(previous.text)) {
		return true
	}
	return c.installs || equalsAny(programName(c.args[0].text), "find", "git")
}

// isPadded tells base64 that ends in "=" from NAME=value.
func isPadded(s string) bool {
	return strings.HasSuffix(s, "=") && !strings.Contains(strings.TrimRight(s, "="), "=")
}

// takesData reports whether the word after an option of curl is something to send, and not a URL.
func takesData(option string) bool {
	return startsWith(option, "--data", "--post-data", "--header", "--form", "--json") || slices.Contains([]string{"-d", "-H", "-F"}, option)
}

// needOfOperand says how strong an operand must be to count as a secret, by the words before it.
func (c *invocation) needOfOperand(i int) strength {
	previous := c.args[i-1]
	switch {
	case slices.ContainsFunc(c.passwords.after, func(word string) bool { return strings.EqualFold(word, previous.text) }):
		return ordinary
	case previous.isOption() && previous.text != "--secret", i == 1:
		return never
	case previous.text == "login", previous.text == "Bearer": // as in vault login TOKEN
		return credential
	}
	name := previous.text[strings.LastIndexAny(previous.text, ":/")+1:]
	if strings.HasPrefix(name, "pypi-token.") { // poetry config pypi-token.REPOSITORY
		name = "token"
	}
	isSetting := i >= 2 && followsSetter(c.args[max(0, i-4):i-1])
	switch {
	case isSetting && needOf(name) != never && !isStoreNoun(name):
		return max(mixed, needOf(name))
	case c.store.verb > 0 && i > c.store.verb+1 && previous.text != "--secret" && !hasWord(c.args[i-1:i], "generic", "tls", "docker-registry"):
		return credential
	}
	return never
}

// followsSetter reports whether one of the words announces a name and a value, as in "npm config set".
func followsSetter(words []*argument) bool {
	return slices.ContainsFunc(words, func(a *argument) bool {
		return equalsAny(a.text, "set", "setx", "setenv", "config", "put", "ENV") || strings.HasSuffix(a.text, ":set")
	})
}

// lastOperand marks a password that comes last, as in "htpasswd -b file user password".
func (c *invocation) lastOperand() {
	last := c.args[len(c.args)-1]
	announces := func(a *argument) bool { return equalsAny(a.text, c.passwords.last...) }
	if len(last.found) == 0 && !last.isOption() && slices.ContainsFunc(c.args[:len(c.args)-1], announces) {
		last.markSecret(0, mixed)
	}
}

// A storeCommand is a command that saves secrets or settings, such as "gh secret set" or "heroku config:set".
type storeCommand struct {
	verb int      // the index of the word that saves; 0 if the command is no store
	need strength // of a value whose name does not mark it as a secret
}

func storeCommandOf(args []*argument) storeCommand {
	const latestVerb = 10
	for i := 1; i < min(len(args), latestVerb); i++ {
		word, previous := args[i].text, args[i-1].text
		noun, verb, isJoined := strings.Cut(word, ":")
		switch {
		case equalsAny(word, "put-parameter", "create-secret", "put-secret-value", "update-secret"):
			return storeCommand{i, ordinary}
		case (previous == "create" || previous == "patch") && word == "secret", previous == "versions" && word == "add":
			return storeCommand{i, ordinary}
		case !isJoined:
			noun, verb = previous, word
		}
		if !equalsAny(verb, "set", "put", "add", "create", "import", "patch", "--set") {
			continue
		}
		if isStoreNoun(noun) {
			return storeCommand{i, ordinary}
		}
		if equalsAny(noun, "env", "dotenv", "variable", "variables", "vars") || isJoined && noun == "config" {
			return storeCommand{i, credential}
		}
	}
	return storeCommand{}
}

func isStoreNoun(word string) bool { return equalsAny(word, "secret", "secrets", "user-secrets", "kv") }
