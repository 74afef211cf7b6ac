package policy

import (
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy/shell"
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

	matched     []ruleMatch
	guesses     []*rule // that do not guess, and that it only might match
	mayHideRule bool    // it cannot be read, and a rule that guesses could be about it
	// unsure says that ask rules matched only what the part might be, so they do not speak for all of it.
	unsure, sure bool
}

// ruleMatch is a rule that matched a part, and its effect there. That is Ask for a deny rule that perhaps matches.
type ruleMatch struct {
	rule   *rule
	effect Effect
	unsure bool // the rule matches only what the part might turn out to be
}

func (p *part) hasUnknownWord() bool {
	return slices.ContainsFunc(p.Words, func(w shell.Word) bool { return shell.HasUnknown(w.Text) })
}

// Paths lists the files that a call names, for a hook to look at. The call's Disk gives the home and the roots.
func Paths(c Call) []shell.File {
	var files []shell.File
	for _, piece := range piecesOf(c, placeOf(c, unknownHome)) {
		files = append(files, piece.Files...)
	}
	return files
}

// partsOf takes a call apart, and adds what the hook found. There is always at least one part.
func partsOf(c Call, at place) []part {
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
			p.setReadings()
		}
	}
	clearPlainIfDiskMayChange(parts, c.Sandbox.Ready)
	return parts
}
