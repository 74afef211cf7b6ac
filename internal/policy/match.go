package policy

import (
	"slices"

	"github.com/assent/assent/internal/policy/toolcall"
)

// certainty is how surely something matches a rule, from no to yes.
type certainty int

const (
	no       certainty = iota
	perhaps            // only if a variable or a substitution in a path turns out that way
	possibly           // only if a glob, a variable in a command, or a program that is not known turns out that way
	yes
)

// accessContents is the access, in a rule, of a read that shows what a file holds.
const accessContents = "contents"

func (r *rule) looksAtFiles() bool { return len(r.paths) > 0 || len(r.Access) > 0 }

func (r *rule) lists(access toolcall.Access) bool {
	return len(r.Access) == 0 || slices.Contains(r.Access, string(access))
}

func (r *rule) listsReadOf(f *file) bool {
	return r.lists(toolcall.AccessRead) || (!f.NamesOnly && r.lists(accessContents))
}

func (r *rule) listsAction(p *part) bool {
	return len(r.Does) == 0 || slices.Contains(r.Does, string(p.Does))
}

// covers reports whether the part is, for certain, something that a rule which does not restrict describes.
func (r *rule) covers(p *part, at place) bool {
	if len(r.commands) == 0 && len(r.Does) == 0 && !r.looksAtFiles() {
		return true
	}
	return r.coversCommand(p) && r.coversFiles(p, at)
}

func (r *rule) coversCommand(p *part) bool {
	if len(r.commands) > 0 {
		excepted := slices.ContainsFunc(r.notCommands, func(g commandGlob) bool { return g.mayMatch(p) != no })
		return p.Literal && len(p.Words) > 0 && r.matchesCommandExactly(p) && !excepted && r.listsAction(p)
	}
	if len(r.Does) > 0 {
		return p.Plain && r.listsAction(p)
	}
	return p.Literal && len(p.Words) == 0 // files alone say nothing about what a command does
}

func (r *rule) coversFiles(p *part, at place) bool {
	if !r.looksAtFiles() {
		return true
	}
	for i := range p.files {
		f := &p.files[i]
		// Every command names its directory, which is no reason to refuse one that is told its files.
		if len(p.Words) > 0 && f.Implied && len(p.files) > 1 && at.inProject(f.Path) {
			continue
		}
		if !r.coversFile(f, at) {
			return false
		}
	}
	return len(p.files) > 0 || len(p.Words) > 0 || len(r.Does) > 0
}

func (r *rule) coversFile(f *file, at place) bool {
	listed := r.lists(f.Access)
	switch f.Access {
	case toolcall.AccessRead:
		listed = r.listsReadOf(f)
	case "":
		listed = r.listsReadOf(f) && r.lists(toolcall.AccessWrite)
	}
	held := len(r.paths) == 0 || slices.ContainsFunc(r.paths, func(g pathGlob) bool { return g.surelyMatches(f, at) })
	excepted := slices.ContainsFunc(r.notPaths, func(g pathGlob) bool { return g.mayMatch(f, at) != no })
	return listed && held && !excepted
}

func (r *rule) matchesCommandExactly(p *part) bool {
	return slices.ContainsFunc(r.commands, func(g commandGlob) bool { return g.matchesExactly(p) })
}

// catches tells whether the part could be something that a deny or ask rule describes.
func (r *rule) catches(p *part, at place) certainty {
	if !r.listsAction(p) {
		return no
	}
	command := r.catchesCommand(p)
	if command == no || !r.looksAtFiles() {
		return command
	}
	best := no
	for i := range p.files {
		best = max(best, r.catchesFile(&p.files[i], at))
		if best == yes {
			break
		}
	}
	return min(command, best)
}

func (r *rule) catchesCommand(p *part) certainty {
	if len(r.commands) == 0 {
		return yes
	}
	if p.Literal && slices.ContainsFunc(r.notCommands, func(g commandGlob) bool { return g.matchesExactly(p) }) {
		return no
	}
	best := no
	for _, g := range r.commands {
		best = max(best, g.mayMatch(p))
	}
	return best
}

func (r *rule) catchesFile(f *file, at place) certainty {
	access := r.catchesAccess(f)
	if access == no {
		return no
	}
	best := no
	if len(r.paths) == 0 {
		best = yes
	}
	for _, g := range r.paths {
		best = max(best, g.mayMatch(f, at))
	}
	if best == no || slices.ContainsFunc(r.notPaths, func(g pathGlob) bool { return g.surelyMatches(f, at) }) {
		return no
	}
	if r.guesses() {
		return min(access, best)
	}
	// A rule that does not guess takes the hook's word for what is there.
	switch {
	case f.isLikelyText():
		return no
	case best == possibly && f.picksHiddenFiles():
		best = yes
	case best == possibly && f.expanded:
		return no
	case f.unknown && slices.ContainsFunc(r.notPaths, pathGlob.isRelative): // it may well be in the project
		return perhaps
	}
	return min(access, best)
}

func (r *rule) catchesAccess(f *file) certainty {
	switch {
	case f.Access == toolcall.AccessRead && r.listsReadOf(f), f.Access != "" && r.lists(f.Access):
		return yes
	case f.Access != "":
		return no
	case r.listsReadOf(f), r.lists(toolcall.AccessWrite) && !f.Vague:
		return yes
	case r.lists(toolcall.AccessWrite):
		return possibly
	}
	return no
}

// setsAuthority reports whether an ask rule wants anything but the default authority.
func (r *rule) setsAuthority() bool {
	return r.Effect == Ask && (len(r.Approvers) > 0 || r.ExcludeInitiator || r.forbidsGrants())
}

func (r *rule) forbidsGrants() bool { return r.Always != nil && !*r.Always }

func (r *rule) guesses() bool { return r.Guess == nil || *r.Guess }
