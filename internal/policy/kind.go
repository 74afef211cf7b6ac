package policy

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/scope"
	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

// KindType says what a Kind is a kind of.
type KindType string

// The types of kind.
const (
	KindCommand KindType = "command" // a program and its subcommand, such as "go test"
	KindHost    KindType = "host"    // what is fetched from one host
	KindFolder  KindType = "folder"  // the files inside one folder, touched in one way
	KindTool    KindType = "tool"    // a tool that names no command, host or file
)

// Kind is a sort of call that a person can approve for the rest of an agent's session. Calls of
// one kind have the same Type and Name.
type Kind struct {
	Type KindType
	// Name is for people too, as in "go test", "docs.example.com" or "reading /srv/docs". It is not masked.
	Name string
	// Rules are the ask rules that the call's parts of this kind matched, sorted.
	Rules []string
}

// kinds lists the kinds of the parts that are not allowed. It is nil if one of them has none.
func (j *judgement) kinds(results []Part) []Kind {
	var kinds []Kind
	for i := range j.parts {
		if results[i].Effect == Allow {
			continue
		}
		p := &j.parts[i]
		kind, known := j.kindOf(p)
		if !known {
			return nil
		}
		at := slices.IndexFunc(kinds, func(k Kind) bool { return k.Type == kind.Type && k.Name == kind.Name })
		if at < 0 {
			at, kinds = len(kinds), append(kinds, kind)
		}
		kinds[at].Rules = sortedSet(append(kinds[at].Rules, p.askRules()...))
	}
	return kinds
}

// askRules names the ask rules on a part. It includes those that only might apply, so that no grant stretches to them.
func (p *part) askRules() []string {
	var names []string
	for _, f := range p.matched {
		if f.effect == Ask {
			names = append(names, f.rule.Name)
		}
	}
	for _, r := range p.guesses {
		names = append(names, r.Name)
	}
	return names
}

func (j *judgement) kindOf(p *part) (Kind, bool) {
	switch {
	case p.Unreadable != "" || p.unseen:
		return Kind{}, false
	case len(p.Words) > 0:
		return j.commandKind(p)
	case len(p.files) > 0:
		return j.folderKind(p)
	case j.isShell:
		return Kind{}, false
	}
	return toolKind(j.call.Tool, j.call.Args)
}

func (j *judgement) commandKind(p *part) (Kind, bool) {
	if !p.Plain {
		return Kind{}, false
	}
	if p.Does == shell.Look || p.Does == shell.Edit { // only its files can have kept it from being allowed
		kind, known := j.folderKind(p)
		if known {
			return kind, true
		}
	}
	urls, isFetch := shell.Downloads(p.Words)
	if isFetch {
		kind, known := hostKind(urls)
		kind.Name += j.foldersElsewhere(p)
		return kind, known
	}
	name := shell.KindOf(p.Words)
	if name == "" {
		return Kind{}, false
	}
	// The same words run other code in another folder.
	dirs := p.RunsIn()
	if !slices.Equal(dirs, []string{j.at.root}) {
		name += " in " + strings.Join(dirs, " or ")
	}
	return Kind{Type: KindCommand, Name: name + j.foldersElsewhere(p)}, true
}

// foldersElsewhere words the folders outside the project in which a command may write.
func (j *judgement) foldersElsewhere(p *part) string {
	var folders []string
	for _, f := range p.files {
		isElsewhere := f.Access != toolcall.AccessRead && !j.at.inProject(f.Path) && !j.at.isScratch(f.Path)
		if isElsewhere && !holdsAny(f.Path, p.RunsIn()) {
			folders = append(folders, shell.Display(path.Dir(f.Path)))
		}
	}
	if len(folders) == 0 {
		return ""
	}
	return " on files in " + strings.Join(sortedSet(folders), " and ")
}

// folderKind is the kind of a part whose files, beyond those that it only reads in the project, are all in one folder.
func (j *judgement) folderKind(p *part) (Kind, bool) {
	var names []string
	for _, f := range p.files {
		if f.Access == toolcall.AccessRead && j.at.inProject(f.Path) && j.isShell {
			continue
		}
		folder := path.Dir(f.Path)
		isFolder := (f.Search != nil && path.Ext(f.Path) == "") || (len(p.Words) > 0 && p.Words[0].Text == "mkdir")
		if isFolder && !shell.HasWildcard(f.Path) {
			folder = f.Path
		}
		if shell.HasWildcard(folder) || strings.HasPrefix(folder, unknownCwd) || holdsAny(folder, j.at.homes) || f.Access == toolcall.AccessDelete {
			return Kind{}, false
		}
		verb := "writing files in "
		if f.Access == toolcall.AccessRead {
			verb = "reading files in "
		}
		names = append(names, verb+folder)
	}
	names = sortedSet(names)
	if len(names) != 1 || (j.isShell && !p.Plain) {
		return Kind{}, false
	}
	return Kind{Type: KindFolder, Name: names[0]}, true
}

// toolKind is the kind of a call that names no command and no file. It has one where "Always" would
// cover a host, or the whole tool.
func toolKind(tool string, args []byte) (Kind, bool) {
	always, err := scope.Of(scope.Call{Tool: tool, Args: args})
	switch {
	case err != nil:
		return Kind{}, false
	case always.Kind == approval.ScopeHost:
		return Kind{Type: KindHost, Name: always.Name}, true
	}
	return Kind{Type: KindTool, Name: tool}, always.Kind == approval.ScopeTool
}

// hostKind is the kind of a download from these addresses.
func hostKind(urls []string) (Kind, bool) {
	args, err := json.Marshal(map[string][]string{"urls": urls})
	if err != nil {
		return Kind{}, false
	}
	return toolKind("WebFetch", args)
}
