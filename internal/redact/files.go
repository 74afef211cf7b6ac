package redact

import (
	"path"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy/secretfile"
)

// format is how a file's text is read.
type format uint8

const (
	unknownFormat format = iota
	sourceFile           // a program in any language but shell
	shellScript
	configFile

	// The files of secrets.
	settingsFile   // names and values: .env, YAML, JSON, TOML, ini
	shellOfSecrets // .envrc
	keyFile        // nothing but a key
	netrcFile
	columnsFile // fields between colons, of which the last is a password
)

func (f format) holdsSecrets() bool { return f >= settingsFile }

// formatOf tells how to read a file, by its name and by where its links lead.
func (r *reader) formatOf(name string) format {
	if r.linked == nil {
		r.linked = linkedFormats(r.files)
	}
	found, wasLookedAt := r.linked[strings.ToLower(baseName(name))]
	if !wasLookedAt || found == unknownFormat {
		return formatOfName(name)
	}
	return found
}

// linkedFormats lists what a hook found by the last element of each path, which is the same however
// a call spells the rest.
func linkedFormats(files []api.DiskFile) map[string]format {
	formats := map[string]format{}
	for _, file := range files {
		found := formatOfName(file.Path)
		for _, lead := range file.Leads {
			found = throughLink(found, formatOfName(lead))
		}
		base := strings.ToLower(baseName(file.Path))
		if other, isTaken := formats[base]; isTaken && other != found {
			found = throughLink(max(other, found), min(other, found))
		}
		formats[base] = found
	}
	return formats
}

// throughLink is the format of a file that has two names. Where they disagree, it is one in which
// commands stay visible.
func throughLink(a, b format) format {
	isShell := a == shellScript || a == shellOfSecrets || b == shellScript || b == shellOfSecrets
	switch {
	case !a.holdsSecrets() && !b.holdsSecrets():
		return max(a, b)
	case isShell:
		return shellOfSecrets
	case b.holdsSecrets():
		return b
	case b == sourceFile:
		return sourceFile
	}
	return settingsFile
}

func formatOfName(name string) format {
	base := strings.ToLower(baseName(strings.TrimSpace(name)))
	extension := strings.TrimPrefix(path.Ext(base), ".")
	switch {
	case strings.HasPrefix(base, ".envrc") && secretfile.IsFile(base):
		return shellOfSecrets
	case equalsAny(extension, "sh", "bash", "zsh", "bashrc", "zshrc", "profile", "bash_profile", "zprofile", "zshenv", "bash_history",
		"zsh_history"):
		return shellScript
	case equalsAny(extension, "go", "py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "java", "kt", "scala", "rb", "php", "rs", "c", "h", "cc",
		"cpp", "cs", "swift", "dart", "ex", "exs", "lua", "pl", "vue", "svelte", "ipynb"):
		return sourceFile
	case secretfile.Is(strings.TrimSpace(name)):
		return formatOfSecrets(strings.ToLower(strings.ReplaceAll(name, `\`, "/")), base, extension)
	case equalsAny(extension, "yml", "yaml", "json", "jsonc", "toml", "ini", "cfg", "conf", "cnf", "properties", "xml", "config", "tf", "hcl"):
		return configFile
	}
	return unknownFormat
}

func formatOfSecrets(name, base, extension string) format {
	switch {
	case extension == "pub", startsWith(base, "authorized_keys", "known_hosts"):
		return unknownFormat
	case base == "rc":
		return shellScript
	case strings.Contains("/"+name, "/.ssh/") && (strings.Contains(name, "config") || extension == "conf"):
		return unknownFormat
	case equalsAny(base, ".netrc", "_netrc"):
		return netrcFile
	case equalsAny(base, ".pgpass", "pgpass.conf", ".htpasswd"):
		return columnsFile
	case strings.HasPrefix(base, "id_"), equalsAny(extension, "pem", "key", "p8", "vault-token", "vault_pass"):
		return keyFile
	}
	return settingsFile
}

// content finds the secrets in all or part of a file.
func (r *reader) content(s string, f format) []secret {
	switch {
	case f == shellScript, f == unknownFormat && startsAsShell(s):
		return r.script(s, surroundings{})
	case f == shellOfSecrets && !hasSpace(s) && !strings.Contains(s, "="): // an edit of one value
		return r.settings(s, settingsFile)
	case f == shellOfSecrets:
		return r.script(s, surroundings{allSecrets: true})
	case f.holdsSecrets():
		return withinOneLine(s, append(r.settings(s, f), r.text(s, prose)...))
	case f == sourceFile:
		return r.text(s, code)
	case f == configFile:
		return append(r.text(s, config), r.kubernetesSecrets(s)...)
	}
	return withinOneLine(s, append(r.text(s, prose), r.kubernetesSecrets(s)...))
}

// withinOneLine drops, once a line has left a quote open, the secrets that could be commands. The text was
// read line by line, but a shell may run it, and then what seems quoted in a later line is not.
func withinOneLine(s string, found []secret) []secret {
	if len(found) == 0 {
		return nil
	}
	for line := range strings.Lines(s) {
		if leavesQuoteOpen(line) {
			return withoutCommands(found)
		}
	}
	return found
}

func leavesQuoteOpen(line string) bool {
	var open byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && open != '\'':
			i++
		case c == open:
			open = 0
		case open == 0 && isQuote(c):
			open = c
		case open == 0 && c == '#' && (i == 0 || isBlank(line[i-1])):
			return false
		}
	}
	return open != 0
}

// startsAsShell reports whether a text of an unknown kind begins as a script does.
func startsAsShell(s string) bool {
	if strings.HasPrefix(s, "#!") {
		return endsIn(strings.TrimSpace(s[:lineEnd(s, 0)]), "sh", "sh -e")
	}
	start := skip(s, 0, isSpace)
	end := skip(s, start, notSpace)
	switch roleOf(programName(s[start:end])) {
	case unfamiliar, familiar, filter, interpreter:
		return false
	}
	return isBlank(at(s, end))
}

// text finds the secrets in text that is no script, though some of its lines may be commands.
func (r *reader) text(s string, how style) []secret {
	if strings.ContainsAny(s, "$%!") || containsAny(s, "env", "ENV", "Env") {
		r.usage.unread = append(r.usage.unread, s)
	}
	found := scan(s, how)
	if r.depth >= deepest {
		return found
	}
	for start := 0; start < len(s); {
		end := commandLineEnd(s, start)
		command := commandIn(s[start:end])
		if command.end > command.start {
			found = append(found, shifted(r.quotedCommand(command.of(s[start:end])), start+command.start)...)
		}
		start = end + 1
	}
	return found
}

// commandLineEnd returns the end of a line, or of the last line that a backslash joins to it.
func commandLineEnd(s string, start int) int {
	for {
		end := lineEnd(s, start)
		if end == len(s) || at(s, end-1) != '\\' || hasComment(s[start:end]) {
			return end
		}
		start = end + 1
	}
}

// commandIn finds a command that may be given a password in a line of other text, such as a README,
// a Dockerfile or a string in a program. The span is empty if there is none.
func commandIn(line string) span {
	const longest = 4096
	if len(line) > longest {
		return span{}
	}
	for start := 0; start < len(line); start++ {
		end := skip(line, start, isName)
		word, opener := line[start:end], at(line, start-1)
		if isBlank(at(line, end)) && takesSecrets(word) {
			if isQuote(opener) || opener == '`' {
				return span{start, delimited(line, start, opener)}
			}
			return span{start, len(strings.TrimRight(line, "\r"))}
		}
		start = end
	}
	return span{}
}

func takesSecrets(program string) bool {
	_, isClient := passwordSyntaxOf(program)
	if isClient {
		return !equalsAny(program, "login", "security", "http", "https")
	}
	return roleOf(program) == familiar || equalsAny(program, "sshpass", "echo", "wrangler", "netlify", "setx", "Add-Content", "Set-Content") || program == "ENV"
}

// quotedCommand reads a command that was cut out of other text.
func (r *reader) quotedCommand(line string) []secret {
	outer := r.depth
	r.depth = max(outer+1, deepest-2) // it is only a guess, so it gets less room
	found := r.statements(line, parse(line).statements, surroundings{})
	r.depth = outer
	return withoutCommands(found)
}

// kubernetesSecrets reads the data of each Secret in a manifest as a file of secrets.
func (r *reader) kubernetesSecrets(s string) []secret {
	if !strings.Contains(s, "kind: Secret") {
		return nil
	}
	var found []secret
	start := 0
	for document := range strings.SplitAfterSeq(s, "\n---") {
		if containsAny(document, "kind: Secret\n", "kind: Secret\r\n") {
			found = append(found, shifted(r.secretData(document), start)...)
		}
		start += len(document)
	}
	return found
}

func (r *reader) secretData(document string) []secret {
	var found []secret
	dataIndent := -1 // none is open
	for _, line := range lineSpans(document) {
		content := line.trimmed(document)
		indent := content.start - line.start
		switch {
		case equalsAny(content.of(document), "data:", "stringData:"):
			dataIndent = indent
		case dataIndent >= 0 && indent > dataIndent:
			found = append(found, shifted(r.settings(line.of(document), settingsFile), line.start)...)
		case content.end > content.start:
			dataIndent = -1
		}
	}
	return found
}
