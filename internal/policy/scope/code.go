package scope

import (
	"slices"

	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/util/lazy"
)

// searchVerbs are in the name of a tool whose query is words to look for.
const searchVerbs = "search websearch find lookup docs documentation grep"

// ofCode is the scope of a call that carries code: that call alone.
func (c Call) ofCode() Scope {
	exact := c.exact()
	exact.Code = true
	return exact
}

// carriesCode reports whether the name of the tool, or of an argument at any depth, marks code.
func carriesCode(tool string, args arguments) bool {
	toolWords := toolcall.WordsOfTool(tool)
	found := toolWords.RunCode()
	searches := toolWords.Include(searchVerbs)
	args.eachValue(func(name string, _ any) {
		words := toolcall.WordsOf(name)
		isQuery := words.Include("query queries")
		if words.NameCode() || isQuery && !searches {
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
