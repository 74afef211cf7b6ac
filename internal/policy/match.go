package policy

import (
	"slices"

	"github.com/assent/assent/internal/toolcall"
)

func (r *rule) looksAtFiles() bool { return len(r.paths) > 0 || len(r.Access) > 0 }

func (r *rule) lists(access toolcall.Access) bool {
	return len(r.Access) == 0 || slices.Contains(r.Access, string(access))
}

// covers reports whether the part is, literally, something that an allow or pass rule describes.
func (r *rule) covers(p *part, root string) bool {
	if len(r.commands) == 0 && !r.looksAtFiles() {
		return true
	}
	// Files alone say nothing about what a command does.
	if !p.Literal || (len(r.commands) > 0) != (len(p.Words) > 0) {
		return false
	}
	if len(r.commands) > 0 && (!r.spells(p) || slices.ContainsFunc(r.notCommands, func(g commandGlob) bool { return g.mayMatch(p) })) {
		return false
	}
	if !r.looksAtFiles() {
		return true
	}
	for i := range p.files {
		f := &p.files[i]
		access := r.lists(f.Access) || (f.Access == "" && r.lists(toolcall.AccessRead) && r.lists(toolcall.AccessWrite))
		// Every command names its directory, which is no reason to refuse one that is told its files.
		if _, inside := under(root, f.Path); inside && len(p.Words) > 0 && f.Implied && len(p.files) > 1 {
			continue
		}
		if !access || (len(r.paths) > 0 && !slices.ContainsFunc(r.paths, func(g pathGlob) bool { return g.holds(f, root) })) ||
			slices.ContainsFunc(r.notPaths, func(g pathGlob) bool { return g.reaches(f, root) != no }) {
			return false
		}
	}
	return len(p.files) > 0 || len(p.Words) > 0
}

func (r *rule) spells(p *part) bool {
	return slices.ContainsFunc(r.commands, func(g commandGlob) bool { return g.spells(p) })
}

// catches tells whether the part could be something that a deny or ask rule describes.
func (r *rule) catches(p *part, root string) match {
	if len(r.commands) > 0 {
		if !slices.ContainsFunc(r.commands, func(g commandGlob) bool { return g.mayMatch(p) }) ||
			(p.Literal && slices.ContainsFunc(r.notCommands, func(g commandGlob) bool { return g.spells(p) })) {
			return no
		}
	}
	if !r.looksAtFiles() {
		return yes
	}
	best := no
	for i := range p.files {
		f := &p.files[i]
		if !r.lists(f.Access) && (f.Access != "" || (!r.lists(toolcall.AccessRead) && !r.lists(toolcall.AccessWrite))) {
			continue
		}
		if slices.ContainsFunc(r.notPaths, func(g pathGlob) bool { return g.holds(f, root) }) {
			continue
		}
		if len(r.paths) == 0 {
			return yes
		}
		for _, g := range r.paths {
			if best = max(best, g.reaches(f, root)); best == yes {
				return yes
			}
		}
	}
	return best
}

// setsAuthority reports whether an ask rule wants anything but the default authority.
func (r *rule) setsAuthority() bool {
	return r.Effect == Ask && (len(r.Approvers) > 0 || r.ExcludeInitiator || (r.Always != nil && !*r.Always))
}
