package policy

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

// piecesOf reads a call's commands and files, as it spells them.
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

// actionChange is the action of an MCP tool whose name says that it changes something.
const actionChange shell.Action = "change"

func actionOfTool(tool string) shell.Action {
	switch {
	case toolcall.NameSaysItDiscards(tool):
		return shell.Discard
	case toolcall.NameSaysItChanges(tool):
		return actionChange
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

// isPowerShell reports whether PowerShell runs the command. On Windows, only Claude's Bash is Bash.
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
		size += len(f.Path)
		if len(parts) == maxFiles || len(f.Path) > maxPath || size > 32*maxPath {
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
			paths = searchPaths(f.Path, at.root)
		}
		if paths == nil {
			piece.Unreadable = "the search pattern has too many choices to check"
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

// namesWindowsPath reports whether JSON arguments hold a drive, as in C:\a. That tells the system of a call with no directory.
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
		if relative, inside := relativeTo(root, choice); !inside {
			choices = append(choices, toWildcards(choice))
		} else if strings.Contains("/"+relative, "/.") {
			choices = append(choices, path.Join(root, toWildcards(relative)))
		}
	}
	return choices
}
