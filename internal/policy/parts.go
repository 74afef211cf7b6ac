package policy

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/shell"
	"github.com/assent/assent/internal/toolcall"
)

// Bounds on the files of one call. A path this long opens nothing on any system.
const (
	maxFiles = 5000
	maxPath  = 32 << 10
)

// part is one piece of a call, and what the rules have made of it so far.
type part struct {
	shell.Part
	files    []file
	line     string   // the command, word for word
	readings []string // the ways in which deny and ask rules read it
	lowered  []string // those, by lowerWords
	dynamic  bool     // it holds wildcards
	unseen   bool     // the hook could not tell what one of its paths stands for

	matched     []finding
	guesses     []*rule // that do not guess, and that it only might match
	mayHideRule bool    // it cannot be read, and a rule that guesses could be about it
	// unsure says that ask rules matched only what the part might be, so they do not speak for all of it.
	unsure, sure bool
}

// finding is a rule's effect on a part. It is Ask for a deny rule that perhaps matches.
type finding struct {
	rule   *rule
	effect Effect
	unsure bool // the rule matches only what the part might turn out to be
}

func (p *part) hasUnknownWord() bool {
	return slices.ContainsFunc(p.Words, func(w shell.Word) bool { return strings.IndexByte(w.Text, shell.Any) >= 0 })
}

// Paths lists the files that a call names, for a hook to look at. The call's Disk gives the home and the roots.
func Paths(c Call) []shell.File {
	var files []shell.File
	for _, piece := range piecesOf(c, placeOf(c, unknownHome)) {
		files = append(files, piece.Files...)
	}
	return files
}

// split takes a call apart, and adds what the hook found. There is always at least one part.
func split(c Call, at place) []part {
	facts := make(map[string]api.DiskFile, len(c.Disk.Files))
	for _, fact := range c.Disk.Files {
		facts[fact.Path] = fact
	}
	pieces := piecesOf(c, at)
	parts := make([]part, len(pieces))
	for i, piece := range pieces {
		p := &parts[i]
		p.Part = piece
		for _, f := range piece.Files {
			p.addFile(f, at, facts)
		}
		p.unseen = p.unseen || (c.Disk.Unseen && len(p.files) > 0)
		if slices.ContainsFunc(p.files, losesChanges) || p.movesOutOfProject(at) {
			p.Does = shell.Discard
		}
		// Only the hook can say what a glob matches.
		if len(p.Words) > 0 && slices.ContainsFunc(p.files, func(f file) bool { return shell.HasWildcard(f.Path) && !f.expanded }) {
			p.Plain = false
		}
		if len(piece.Words) > 0 {
			p.spell()
		}
	}
	distrustStaleFindings(parts, c.Sandbox.Ready)
	return parts
}

func piecesOf(c Call, at place) []shell.Part {
	var pieces []shell.Part
	if len(c.Args) > 0 && !jsontext.Value(c.Args).IsValid() {
		pieces = append(pieces, shell.Part{Text: c.Tool, Unreadable: "the arguments are not valid JSON"})
	}
	pieces = slices.Concat(pieces, commandPieces(c, at), filePieces(c, at))
	if len(pieces) == 0 {
		pieces = []shell.Part{{Text: c.Tool}}
	}
	if strings.HasPrefix(c.Tool, "mcp__") {
		for i := range pieces {
			pieces[i].Does = cmp.Or(actionOfTool(c.Tool), pieces[i].Does)
		}
	}
	return pieces
}

// change is the action of an MCP tool whose name says that it changes something.
const change shell.Action = "change"

func actionOfTool(tool string) shell.Action {
	switch {
	case toolcall.NameSaysItDiscards(tool):
		return shell.Discard
	case toolcall.NameSaysItChanges(tool):
		return change
	}
	return ""
}

func commandPieces(c Call, at place) []shell.Part {
	call, ok := toolcall.Shell(c.Tool, c.Args)
	if !ok {
		return nil
	}
	// Only the variables that every shell has: one that may be unset could hide a word, as in r${X}m.
	env := shell.Env{Cwd: at.cwd, Dir: call.Dir, Vars: map[string]string{"HOME": at.homes[0], "PWD": "."}, Input: call.Input, Windows: at.windows}
	dir := toolcall.Resolve(cwdAsGiven(c, at), call.Dir)
	if at.inProject(dir) && c.Root != "" && !strings.ContainsAny(call.Dir, "$~") {
		env.Cwd, env.Dir = dir, "" // as for the agents that report a call's own directory
	}
	var parts []shell.Part
	powerShell := len(call.Argv) == 0 && isPowerShell(c, at)
	if len(call.Argv) > 0 {
		parts = shell.ParseArgv(call.Argv, env)
	} else {
		parts = shell.Parse(call.Line, env)
	}
	if powerShell && strings.Contains(call.Line, `\`) { // which escapes nothing there
		parts = append(parts, shell.Parse(strings.ReplaceAll(call.Line, `\`, "/"), env)...)
	}
	if call.Malformed {
		parts = append(parts, shell.Part{Text: c.Tool, Unreadable: "the command or its directory is not given in a known form"})
	}
	for i := range parts {
		// The same text can mean more in another language, and another program in another directory.
		if powerShell || (env.Cwd != at.root && runsRelativePath(parts[i])) {
			parts[i].Literal = false
		}
		parts[i].Plain = parts[i].Plain && !powerShell
	}
	return parts
}

// isPowerShell goes by the machine as well as the tool. On Windows, only Claude's Bash is Bash.
func isPowerShell(c Call, at place) bool {
	isGitBash := c.Tool == "Bash" && (c.Program == "claude" || c.Program == "")
	return strings.EqualFold(c.Tool, "PowerShell") || (at.windows && !isGitBash)
}

// cwdAsGiven keeps a Windows directory in its own spelling, by which paths relative to it are read.
func cwdAsGiven(c Call, at place) string {
	if toolcall.IsWindows(c.Cwd) {
		return c.Cwd
	}
	return at.cwd
}

func runsRelativePath(p shell.Part) bool {
	return len(p.Words) > 0 && strings.Index(p.Words[0].Text, "/") > 0
}

func filePieces(c Call, at place) (parts []shell.Part) {
	cwd := cwdAsGiven(c, at)
	if cwd == unknownCwd && namesWindowsPath(c.Args) {
		cwd = `\\` + unknownCwd
	}
	files, _ := toolcall.Files(c.Tool, c.Args, cwd)
	size := 0
	for _, f := range files {
		if size += len(f.Path); len(parts) == maxFiles || len(f.Path) > maxPath || size > 32*maxPath {
			return append(parts, shell.Part{Text: c.Tool, Unreadable: "the call names too many files, or too long a path, to check"})
		}
		if f.Unreadable || shell.HasWildcard(f.Path) {
			why := "the call's files cannot be told from its arguments"
			if toolcall.IsPatch(c.Tool) {
				why = shell.BrokenPatch
			}
			parts = append(parts, shell.Part{Text: c.Tool, Unreadable: why})
			continue
		}
		if f.Path == "~" || strings.HasPrefix(f.Path, "~/") {
			f.Path = path.Join(at.homes[0], f.Path[1:])
		}
		piece := shell.Part{Text: string(f.Access) + " " + f.Path, Literal: true}
		paths := []string{f.Path}
		if f.Glob {
			if paths = searchPaths(f.Path, at.root); paths == nil {
				piece.Unreadable = "the search pattern has too many choices to check"
			}
		}
		for _, name := range paths {
			piece.Files = append(piece.Files, shell.File{
				Path: name, Access: f.Access, Tree: f.Access == toolcall.AccessDelete,
				Uncleaned: f.Uncleaned, NamesOnly: f.NamesOnly, Replaced: f.Replaced, Sought: f.Sought, Search: f.Search,
			})
		}
		parts = append(parts, piece)
	}
	return parts
}

// namesWindowsPath is for a call with no directory to tell its system by.
func namesWindowsPath(args []byte) bool { return bytes.Contains(args, []byte(`:\\`)) }

// searchPaths reads a search tool's pattern. One that picks hidden files, or starts outside the
// project, stands for all that it could match. Any other is a filter on a search of
// its folder, which would see more without it, so it stands only for what it spells.
func searchPaths(pattern, root string) []string {
	const mostBraces = 8
	if strings.Count(pattern, "{") > mostBraces {
		return nil
	}
	choices := expandChoices(pattern)
	if len(choices) > maxChoices {
		return nil
	}
	for _, choice := range slices.Clone(choices) {
		if relative, inside := under(root, choice); !inside {
			choices = append(choices, wildcards(choice))
		} else if strings.Contains("/"+relative, "/.") {
			choices = append(choices, path.Join(root, wildcards(relative)))
		}
	}
	return choices
}
