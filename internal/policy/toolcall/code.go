package toolcall

import (
	"slices"
	"strings"
)

// The words that mark code. Tools name their arguments freely, so these err towards finding some.
const (
	// codeEndings end the name of an argument, as in "sql_statement" or "preScript".
	codeEndings = "cmd cmds command commands cmdline argv script scripts snippet program function " +
		"expression expr eval stdin chars sql statement statements stmt ddl migration " +
		"mutation graphql gql cypher pipeline javascript js python bash shell powershell plan"
	// runningVerbs are in the name of a tool that runs what it is given, whatever it calls that.
	runningVerbs = "exec execute eval evaluate sql script repl stdin shell bash python"
)

// codeNames are whole names that mark code, though their last word is as often plain data, as in "country_code".
var codeNames = []string{
	"code", "source code", "python code", "js code", "javascript code", "shell code", "sql code", "sql text", "sql string",
	"command line", "script body", "script content", "script text", "cell source",
}

// RunCode reports whether a tool's name says that it runs what it is given.
func (w Words) RunCode() bool { return w.Include(runningVerbs) }

// NameCode reports whether an argument's name says that it holds code.
func (w Words) NameCode() bool {
	return w.EndIn(codeEndings) || slices.Contains(codeNames, strings.Join(w, " "))
}
