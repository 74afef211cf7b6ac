package config

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Action is one [actions.NAME] section. Exactly one of Command and URL is set.
type Action struct {
	Name, Description, SchemaFile string
	Command                       []string
	URL, SecretFile               string
	Timeout                       time.Duration
	Dir                           string   // the home, unless it is set
	Env                           []string // the names of the variables that are passed on
	Project                       string
}

// Chat is the [chat] section. Without a Command, the bot runs no agent.
type Chat struct {
	Command  []string
	Dir      string // empty unless it is set
	Timeout  time.Duration
	MaxTurns int
	Env      []string // the names of the variables that are passed on
	// Unconfined runs turns outside the sandbox.
	Unconfined bool
}

func (h Home) actionKeys(prefix string, a *Action) []key {
	return []key{
		typed(prefix+"description", &a.Description, filled, "text in quotes"),
		text(prefix+"schema_file", &a.SchemaFile, h.path, "the path of a JSON Schema, in quotes"),
		h.command(prefix+"command", &a.Command),
		text(prefix+"url", &a.URL, endpoint, `an http or https address with no password in it, such as "https://shop.example/hooks/quote"`),
		text(prefix+"secret_file", &a.SecretFile, h.secretPath, wantSecretFile),
		duration(prefix+"timeout", &a.Timeout),
		text(prefix+"dir", &a.Dir, h.path, wantDir),
		variables(prefix+"env", &a.Env),
		text(prefix+"project", &a.Project, asIs, "a project's name in quotes"),
	}
}

func (c *Config) readActions(value any) (mistakes []mistake) {
	const shape = "is not an action; start each one with [actions.NAME] on a line of its own, with its keys below it"
	tables, isTable := value.(map[string]any)
	if !isTable {
		return []mistake{{"actions", shape}}
	}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		path := "actions." + name
		table, isTable := tables[name].(map[string]any)
		switch {
		case !isTable:
			mistakes = append(mistakes, mistake{path, shape})
		case !isName(name, "_-") || len(name) > 64:
			mistakes = append(mistakes, mistake{path, "has a name that no tool can have; use up to 64 of A-Z, a-z, 0-9, _ and -"})
		case slices.Contains([]string{"create_task", "set_task_lifecycle", "list_tasks", "task_detail", "proposal_status"}, name):
			mistakes = append(mistakes, mistake{path, "has the name of a built-in tool; choose another"})
		default:
			a := Action{Name: name, Dir: string(c.Home)}
			mistakes = append(mistakes, apply(table, path+".", append(c.Home.actionKeys(path+".", &a), c.keys()...))...)
			mistakes = append(mistakes, checkAction(path, table)...)
			c.Actions = append(c.Actions, a)
		}
	}
	return mistakes
}

// checkAction finds the keys that do not go together.
func checkAction(path string, table map[string]any) (mistakes []mistake) {
	has := func(key string) bool { return table[key] != nil }
	kind, foreign := "command", []string{"secret_file"}
	switch {
	case has("command") && has("url"):
		return []mistake{{path + ".url", "stands beside a command; keep only one of them"}}
	case !has("command") && !has("url"):
		return []mistake{{path, "does nothing; give it a command or a url"}}
	case has("url") && !has("secret_file"):
		return []mistake{{path + ".url", "needs secret_file, the path of the secret that signs each call"}}
	case has("url"):
		kind, foreign = "url", []string{"dir", "env"}
	}
	for _, key := range foreign {
		if has(key) {
			mistakes = append(mistakes, mistake{path + "." + key, "means nothing to an action with a " + kind + "; remove it"})
		}
	}
	return mistakes
}

// command is a program and its arguments. A lone string is never split, since no shell reads it.
func (h Home) command(path string, into *[]string) key {
	const want = `a list of the program and its arguments, such as ["./send-quote", "--draft"]; no shell reads it`
	words := list(path, into, func(s string) (string, bool) { return s, !strings.ContainsRune(s, 0) }, want)
	return key{path: path, want: want, set: func(value any) bool {
		if line, lone := value.(string); lone && strings.ContainsAny(line, " \t\n") {
			return false
		}
		if !words.set(value) || len(*into) == 0 || strings.TrimSpace((*into)[0]) == "" {
			return false
		}
		if program := &(*into)[0]; strings.ContainsAny(*program, `/\`) {
			*program = h.Resolve(*program)
		}
		return true
	}}
}

func variables(path string, into *[]string) key {
	passable := func(name string) (string, bool) {
		return name, isName(name, "_") && !IsTokenVariable(name)
	}
	return list(path, into, passable, `the names of variables, without values, such as ["SMTP_HOST"]; a chat service's token is never passed on`)
}

// isName reports whether s is one or more ASCII letters, digits and marks.
func isName(s, marks string) bool {
	return s != "" && !strings.ContainsFunc(s, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune(marks, c)
	})
}

func endpoint(s string) (string, bool) {
	u, err := url.Parse(s)
	return s, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && u.User == nil && !strings.Contains(s, " ")
}
