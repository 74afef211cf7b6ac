package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

// file is a path made ready to match.
type file struct {
	shell.File
	folded   string
	unknown  bool     // a variable or a substitution is in it
	elements []string // of folded, if it is a glob or stands for a whole tree

	// What the hook found.
	isRef    bool // a branch or a tag has this name
	exists   bool
	absent   bool // nothing has this name
	own      bool // the session made it, inside the project, and now deletes it
	expanded bool // it is a glob, and all that it matches is among the part's files
	fromGlob bool // it is one of those
	// found marks a secret file that the call does not name, but would come upon in a search.
	found bool
}

func newFile(source shell.File) file {
	f := file{File: source, folded: strings.ToLower(source.Path), unknown: shell.HasUnknown(source.Path)}
	if f.Tree || shell.HasWildcard(f.Path) {
		f.elements = pathElements(f.folded)
	}
	return f
}

// DiskPath is the name under which a hook reports on a file.
func DiskPath(f shell.File) string { return shell.Display(f.Path) }

// addFile adds a file to a part, with all that the hook says it stands for.
func (p *part) addFile(source shell.File, at place, facts map[string]api.DiskFile) {
	f := newFile(source)
	fact := facts[DiskPath(source)]
	if at.looked && !f.unknown {
		f.exists, f.absent, f.expanded = fact.Exists, !fact.Exists, fact.Glob && !fact.Unseen
	}
	f.isRef = fact.Ref
	own := fact.Own && source.Access == toolcall.AccessDelete
	f.own = own && at.inProject(f.Path)
	p.files = append(p.files, f)

	for _, lead := range fact.Leads {
		led := source
		led.Path, led.Implied = lead, source.Implied && at.inProject(lead)
		f := newFile(led)
		f.fromGlob, f.own = fact.Glob, own && at.inProject(lead)
		p.files = append(p.files, f)
	}
	searches := source.Search != nil && !source.NamesOnly
	if searches {
		for _, secret := range fact.Secrets {
			f := newFile(shell.File{Path: secret, Access: toolcall.AccessRead, Search: source.Search})
			f.found = true
			p.files = append(p.files, f)
		}
	}
	if fact.Unseen && (searches || fact.Glob || source.Sought || source.Search == nil) {
		p.unseen = true
	}
}

// isLikelyText recognises a word such as process.env or event.key that a program was given, and that names no file.
func (f *file) isLikelyText() bool {
	name := path.Base(f.folded)
	looksLikeCode := name != ".env" && (strings.HasSuffix(name, ".key") || strings.HasSuffix(name, ".env"))
	return f.Vague && f.absent && (looksLikeCode || strings.ContainsAny(f.Path, " \n"))
}

// picksHiddenFiles reports whether a glob spells out the dot of a hidden name, as .e* does.
func (f *file) picksHiddenFiles() bool {
	name := path.Base(f.Path)
	return name[0] == '.' && shell.HasWildcard(name)
}

// losesChanges tells a file from a branch among what `git checkout` is given: by the disk, and
// otherwise by its having an extension, or being a pattern.
func losesChanges(f file) bool {
	if f.CheckedOut == "" {
		return false
	}
	extension := strings.TrimPrefix(path.Ext(f.folded), ".")
	hasExtension := extension != "" && extension[0] >= 'a'
	return f.exists || (hasExtension && !f.isRef) || shell.HasWildcard(f.Path) || strings.ContainsAny(f.CheckedOut, "*:")
}

// movesOutOfProject recognises a move into scratch, from where the file could be deleted unasked.
func (p *part) movesOutOfProject(at place) bool {
	leaves := func(f file) bool { return f.Access == toolcall.AccessDelete && at.inProject(f.Path) && !f.own }
	arrives := func(f file) bool { return f.Access == toolcall.AccessWrite && at.isScratch(f.Path) }
	return slices.ContainsFunc(p.files, leaves) && slices.ContainsFunc(p.files, arrives)
}

// clearPlainIfDiskMayChange marks a part as not plain if the disk may change under it in a way that
// matters. The hook looked before any part ran. By then a glob could match a new file that reads as
// an option, and a search could obey a new ignore file. Beside a sandbox, some confined process may
// be making such a file at any time.
func clearPlainIfDiskMayChange(parts []part, besideSandbox bool) {
	makesOption, changesIgnored := false, false
	for _, p := range parts {
		for _, f := range p.files {
			name, isWritten := path.Base(f.folded), f.Access != toolcall.AccessRead
			makesOption = makesOption || (isWritten && strings.Contains(f.Path, "/-"))
			changesIgnored = changesIgnored || (isWritten && strings.HasSuffix(name, "ignore"))
		}
	}
	for i := range parts {
		p := &parts[i]
		mayGetOption := slices.ContainsFunc(p.Words, func(w shell.Word) bool { return strings.IndexAny(w.Text, string(shell.Star)+string(shell.One)) == 0 })
		skipsIgnored := slices.ContainsFunc(p.files, func(f file) bool { return f.Search != nil && (f.Search.SkipsIgnored || f.Search.SkipsHidden) })
		if (mayGetOption && (makesOption || besideSandbox)) || (skipsIgnored && changesIgnored) {
			p.Plain = false
		}
	}
}

// mayBeAnyScratch recognises a glob right inside a temporary folder, of which the hook has not listed the matches.
func (f *file) mayBeAnyScratch(at place) bool {
	return !f.expanded && slices.ContainsFunc(at.temps, func(temp string) bool {
		relative, _ := relativeTo(temp, f.Path)
		first, _, _ := strings.Cut(relative, "/")
		return shell.HasWildcard(first)
	})
}
