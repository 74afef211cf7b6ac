package approval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
)

// StillNeeded says whose approvals a pending request lacks, in words that can follow "Needs":
// "1 more of Ben or Cy, and Dee". It is empty if nobody has voted and any decider's approval will do.
func (r *Request) StillNeeded(dir *Directory) string {
	deciders := r.Deciders(dir)
	oneWillDo := !slices.ContainsFunc(deciders, func(p Person) bool { return !r.MayApproveAlone(p) })
	if len(deciders) == 0 && r.WillEscalate() {
		oneWillDo = false
	}
	if oneWillDo && len(r.Votes) == 0 {
		return ""
	}
	var shortfalls []shortfall
	for _, q := range r.Requirements {
		shortfalls = append(shortfalls, r.shortfallOf(q, dir))
	}
	var needs []string
	for _, s := range withoutOverlaps(shortfalls) {
		needs = append(needs, s.String())
	}
	return strings.Join(needs, ", and ")
}

// shortfall is what one requirement lacks: so many approvals, from among some people.
type shortfall struct {
	missing    int
	candidates []string
	begun      bool // it has some votes already
}

func (r *Request) shortfallOf(q Requirement, dir *Directory) shortfall {
	votes := r.Tally(q, dir)
	s := shortfall{missing: q.Needs() - votes, begun: votes > 0}
	for _, p := range r.people(dir) {
		if q.admits(p, r) && !r.countsFor(q, p) {
			s.candidates = append(s.candidates, p.Name)
		}
	}
	e, escalates := r.escalationOf(q)
	if len(s.candidates) < s.missing && escalates && e.Stage != EscalationDone { // only the escalation can complete it
		s.candidates = append(s.candidates, r.namesAddedBy(q, dir)...)
	}
	return s
}

func (s shortfall) needsEveryone() bool { return s.missing == len(s.candidates) }

// implies reports whether any votes that make up s also make up other.
func (s shortfall) implies(other shortfall) bool {
	outsider := slices.ContainsFunc(s.candidates, func(name string) bool { return !slices.Contains(other.candidates, name) })
	return !outsider && s.missing >= other.missing
}

// withoutOverlaps leaves out what is met, and what would be met on the way: one vote counts toward
// every requirement that admits its voter.
func withoutOverlaps(all []shortfall) []shortfall {
	for i, s := range all {
		if !s.needsEveryone() {
			continue
		}
		for j := range all {
			if j != i {
				all[j] = all[j].after(s.candidates)
			}
		}
	}
	var kept []shortfall
	for _, s := range all {
		implied := slices.ContainsFunc(kept, func(earlier shortfall) bool { return earlier.implies(s) })
		if s.missing > 0 && !implied {
			kept = append(slices.DeleteFunc(kept, s.implies), s)
		}
	}
	return kept
}

// after is what would be left of s once the named people had approved.
func (s shortfall) after(voters []string) shortfall {
	left := slices.DeleteFunc(slices.Clone(s.candidates), func(name string) bool { return slices.Contains(voters, name) })
	s.missing -= len(s.candidates) - len(left)
	s.candidates = left
	return s
}

func (s shortfall) String() string {
	switch {
	case s.needsEveryone():
		return AllOf(s.candidates)
	case s.begun:
		return fmt.Sprintf("%d more of %s", s.missing, OneOf(s.candidates))
	}
	return fmt.Sprintf("%d of %s", s.missing, OneOf(s.candidates))
}

// AllOf lists names that go together: "Ana, Ben and Cy".
func AllOf(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// CoApprovers names those whose votes approved a request, beside the person whose vote decided it.
// It is empty for a request that votes did not approve.
func CoApprovers(r api.Request) []string {
	if r.Status != api.StatusApproved || r.DecidedBySurface == SurfaceGrant {
		return nil
	}
	var names []string
	for _, vote := range r.Votes {
		if vote.Person != r.DecidedBy && !slices.Contains(names, vote.Person) {
			names = append(names, vote.Person)
		}
	}
	return names
}
