package scope

import (
	"slices"
	"strings"
	"unicode"

	"github.com/assent/assent/internal/util/lazy"
)

// The words that mark code. Tools name their arguments freely, so these err towards an exact grant.
var (
	// codeEndings end the name of an argument, as in "sql_statement" or "preScript".
	codeEndings = []string{
		"cmd", "cmds", "command", "commands", "cmdline", "argv", "script", "scripts", "snippet", "program", "function",
		"expression", "expr", "eval", "stdin", "chars", "sql", "statement", "statements", "stmt", "ddl", "migration",
		"mutation", "graphql", "gql", "cypher", "pipeline", "javascript", "js", "python", "bash", "shell", "powershell", "plan",
	}
	// codeNames are whole names, whose last word is as often plain data, as in "country_code".
	codeNames = []string{
		"code", "source code", "python code", "js code", "javascript code", "shell code", "sql code", "sql text", "sql string",
		"command line", "script body", "script content", "script text", "cell source",
	}
	// runningVerbs are in the name of a tool that runs what it is given, whatever it calls that.
	runningVerbs = []string{"exec", "execute", "eval", "evaluate", "sql", "script", "repl", "stdin", "shell", "bash", "python"}
	// searchVerbs are in the name of a tool whose query is words to look for.
	searchVerbs = []string{"search", "websearch", "find", "lookup", "docs", "documentation", "grep"}
)

// ofCode is the scope of a call that carries code: that call alone.
func (c Call) ofCode() Scope {
	exact := c.exact()
	exact.Code = true
	return exact
}

// carriesCode goes by the names of the tool and of its arguments, at any depth.
func carriesCode(tool string, args arguments) bool {
	toolWords := wordsOf(ownName(tool))
	found := sharesWord(toolWords, runningVerbs)
	searches := sharesWord(toolWords, searchVerbs)
	args.eachValue(func(name string, _ any) {
		words := wordsOf(name)
		if len(words) == 0 {
			return
		}
		isQuery := sharesWord(words, []string{"query", "queries"})
		if slices.Contains(codeEndings, words[len(words)-1]) || slices.Contains(codeNames, strings.Join(words, " ")) || isQuery && !searches {
			found = true
		}
	})
	return found
}

// sqlStatement matches a statement at the start of a text, of a line, or after a semicolon or a comment.
var sqlStatement = lazy.Regexp(`(?ims)(^|;|\*/)[\s(]*(` +
	`select\s.*\bfrom\s|select\s+(\d|\w+\()|insert\s+into\s|update\s+\S+\s+set\s|delete\s+from\s|merge\s+into\s|truncate\s|` +
	`(create|alter|drop)\s+(table|database|schema|index|view|user|role|function|trigger)\s|with\s+\w+\s+as\s*\()`)

// fileTextWords are in the name of an argument that holds what a tool writes to a file, or looks for in one.
var fileTextWords = []string{"content", "contents", "old", "new", "text", "edit", "patch", "diff", "instruction", "pattern", "search", "replace"}

// holdsSQL finds SQL under any name, except in a file's text, and in the tools of a coding agent that take only prose.
func holdsSQL(tool string, args arguments, namesFiles bool) bool {
	if slices.Contains([]string{"WebSearch", "google_web_search", "WebFetch", "web_fetch", "Task", "Agent"}, tool) {
		return false
	}
	found := false
	args.eachValue(func(name string, value any) {
		text, _ := value.(string)
		isFileText := namesFiles && sharesWord(wordsOf(name), fileTextWords)
		if !isFileText && sqlStatement().MatchString(text) {
			found = true
		}
	})
	return found
}

// ownName is a tool's name without its MCP server's.
func ownName(tool string) string {
	if at := strings.LastIndex(tool, "__"); at >= 0 {
		return tool[at:]
	}
	return tool
}

// wordsOf splits a name such as "sqlQuery" or "sql_query" into lower-case words.
func wordsOf(name string) []string {
	var spaced strings.Builder
	afterLower := false
	for _, c := range name {
		if afterLower && unicode.IsUpper(c) {
			spaced.WriteByte(' ')
		}
		afterLower = unicode.IsLower(c)
		spaced.WriteRune(c)
	}
	return strings.FieldsFunc(strings.ToLower(spaced.String()), func(c rune) bool { return !unicode.IsLetter(c) })
}

func sharesWord(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}
