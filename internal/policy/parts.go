package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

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

	matched []finding
	// unsure says that ask rules matched only what the part might be, so they do not speak for all of it.
	unsure, sure bool
}

// finding is a rule's effect on a part. It is Ask for a deny rule that perhaps matches.
type finding struct {
	rule   *rule
	effect Effect
}

// file is a path made ready to match.
type file struct {
	shell.File
	folded  string
	unknown bool     // a variable or a substitution is in it
	names   []string // of folded, if it is a glob or stands for a whole tree
}

func newFile(source shell.File) file {
	f := file{File: source, folded: strings.ToLower(source.Path), unknown: strings.IndexByte(source.Path, shell.Any) >= 0}
	if f.Tree || shell.HasWildcard(f.Path) {
		f.names = names(f.folded)
	}
	return f
}

func workingDirectory(cwd string) string {
	if !filepath.IsAbs(cwd) && !path.IsAbs(cwd) {
		return unknownCwd
	}
	return toolcall.Resolve("/", cwd)
}

// split takes a call apart. There is always at least one part.
func (p *Policy) split(c Call, cwd, root string) []part {
	var pieces []shell.Part
	if len(c.Args) > 0 && !jsontext.Value(c.Args).IsValid() {
		pieces = append(pieces, shell.Part{Text: c.Tool, Unreadable: "the arguments are not valid JSON"})
	}
	pieces = append(append(pieces, p.commands(c, cwd, root)...), p.files(c, cwd, root)...)
	if len(pieces) == 0 {
		pieces = []shell.Part{{Text: c.Tool}}
	}
	parts := make([]part, len(pieces))
	for i, piece := range pieces {
		parts[i].Part = piece
		for _, f := range piece.Files {
			parts[i].files = append(parts[i].files, newFile(f))
		}
		if len(piece.Words) > 0 {
			parts[i].spell()
		}
	}
	return parts
}

func (p *Policy) commands(c Call, cwd, root string) []shell.Part {
	call, ok := toolcall.Shell(c.Tool, c.Args)
	if !ok {
		return nil
	}
	env := shell.Env{Cwd: cwd, Dir: call.Dir, Vars: p.vars, Input: call.Input}
	dir := toolcall.Resolve(cwd, call.Dir)
	if _, inside := under(root, dir); inside && c.Root != "" && !strings.ContainsAny(call.Dir, "$~") {
		env.Cwd, env.Dir = dir, "" // as for the agents that report a call's own directory
	}
	var parts []shell.Part
	if len(call.Argv) > 0 {
		parts = shell.ParseArgv(call.Argv, env)
	} else {
		parts = shell.Parse(call.Line, env)
	}
	if call.Malformed {
		parts = append(parts, shell.Part{Text: c.Tool, Unreadable: "the command or its directory is not given in a known form"})
	}
	for i := range parts {
		// The same text can mean more in another language, and another program in another directory.
		if strings.EqualFold(c.Tool, "PowerShell") || (env.Cwd != root && runsRelativePath(parts[i])) {
			parts[i].Literal = false
		}
	}
	return parts
}

func runsRelativePath(p shell.Part) bool {
	return len(p.Words) > 0 && strings.Index(p.Words[0].Text, "/") > 0
}

func (p *Policy) files(c Call, cwd, root string) (parts []shell.Part) {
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
			f.Path = path.Join(p.userHome, f.Path[1:])
		}
		piece := shell.Part{Text: string(f.Access) + " " + f.Path, Literal: true}
		paths := []string{f.Path}
		if f.Glob {
			if paths = searchPaths(f.Path, root); paths == nil {
				piece.Unreadable = "the search pattern has too many choices to check"
			}
		}
		for _, name := range paths {
			piece.Files = append(piece.Files, shell.File{Path: name, Access: f.Access, Tree: f.Access == toolcall.AccessDelete})
		}
		parts = append(parts, piece)
	}
	return parts
}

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
