package scope

import (
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/util/lazy"
)

// The words that mark code. Tools name their arguments freely, so these err towards an exact grant.
const (
	// codeEndings end the name of an argument, as in "sql_statement" or "preScript".
	codeEndings = "cmd cmds command commands cmdline argv script scripts snippet program function " +
		"expression expr eval stdin chars sql statement statements stmt ddl migration " +
		"mutation graphql gql cypher pipeline javascript js python bash shell powershell plan"
	// runningVerbs are in the name of a tool that runs what it is given, whatever it calls that.
	runningVerbs = "exec execute eval evaluate sql script repl stdin shell bash python"
	// searchVerbs are in the name of a tool whose query is words to look for.
	searchVerbs = "search websearch find lookup docs documentation grep"
)

// codeNames are whole names that mark code, though their last word is as often plain data, as in "country_code".
var codeNames = []string{
	"code", "source code", "python code", "js code", "javascript code", "shell code", "sql code", "sql text", "sql string",
	"command line", "script body", "script content", "script text", "cell source",
}

// ofCode is the scope of a call that carries code: that call alone.
func (c Call) ofCode() Scope {
	exact := c.exact()
	exact.Code = true
	return exact
}

// carriesCode reports whether the name of the tool, or of an argument at any depth, marks code.
func carriesCode(tool string, args arguments) bool {
	toolWords := toolcall.WordsOfTool(tool)
	found := toolWords.Include(runningVerbs)
	searches := toolWords.Include(searchVerbs)
	args.eachValue(func(name string, _ any) {
		words := toolcall.WordsOf(name)
		isQuery := words.Include("query queries")
		if words.EndIn(codeEndings) || slices.Contains(codeNames, strings.Join(words, " ")) || isQuery && !searches {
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
const fileTextWords = "content contents old new text edit patch diff instruction pattern search replace"

// holdsSQL finds SQL under any name, except in a file's text, and in the tools of a coding agent that take only prose.
func holdsSQL(tool string, args arguments, namesFiles bool) bool {
	if slices.Contains([]string{"WebSearch", "google_web_search", "WebFetch", "web_fetch", "Task", "Agent"}, tool) {
		return false
	}
	found := false
	args.eachValue(func(name string, value any) {
		text, _ := value.(string)
		isFileText := namesFiles && toolcall.WordsOf(name).Include(fileTextWords)
		if !isFileText && sqlStatement().MatchString(text) {
			found = true
		}
	})
	return found
}
