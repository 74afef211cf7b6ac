package policy

import (
	_ "embed"
	"strconv"
	"strings"

	"github.com/assent/assent/internal/policy/secretfile"
)

//go:embed starter.toml
var starter string

// Starter returns commented rules for coding agents, as the text of an assent.toml. Their lists of
// files are those that the sandbox and the masks go by.
func Starter() string {
	// Where agents keep their plans and their memory.
	ownFiles := []string{"~/.claude/plans/**", "~/.claude/projects/*/memory/**", "~/.gemini/tmp/*/{plans,memory}/**", "~/.gemini/tmp/*/*/plans/**"}
	return strings.NewReplacer(
		"@OWN_FILES@", strings.Join(quoteAll("", ownFiles, ""), ", "),
		"@NOT_OWN_FILES@", strings.Join(quoteAll("!", ownFiles, ""), ", "),
		"@SECRETS@", wrapLines(quoteAll("", secretfile.Globs(), "")),
		"@RUNS_LATER@", wrapLines(quoteAll("**/", secretfile.RunsLater(), "/**")),
		"@CI@", wrapLines(quoteAll("**/", secretfile.RunsInCI(), "/**")),
	).Replace(starter)
}

func quoteAll(before string, globs []string, after string) []string {
	var entries []string
	for _, glob := range globs {
		entries = append(entries, strconv.Quote(before+glob+after))
	}
	return entries
}

// wrapLines lays out the entries of a list in indented lines.
func wrapLines(entries []string) string {
	const width = 140
	lines := []string{" "}
	for _, entry := range entries {
		if len(lines[len(lines)-1])+len(entry) > width {
			lines = append(lines, " ")
		}
		lines[len(lines)-1] += " " + entry + ","
	}
	return strings.Join(lines, "\n")
}
