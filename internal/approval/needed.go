package approval

import (
	"fmt"
	"slices"
	"strings"
)

// StillNeeded says whose approvals a pending request lacks, in words that can follow "Needs":
// "1 more of Ben or Cy, and Dee". It is empty if nobody has voted and any decider's approval will do.
func (r *Request) StillNeeded(dir *Directory) string {
	oneWillDo := !slices.ContainsFunc(r.Deciders(dir), func(p Person) bool { return !r.MayApproveAlone(p) })
	if oneWillDo && len(r.Votes) == 0 {
		return ""
	}
	var needs []string
	for _, q := range r.Requirements {
		need := r.stillNeededFor(q, dir)
		if need != "" && !slices.Contains(needs, need) {
			needs = append(needs, need)
		}
	}
	return strings.Join(needs, ", and ")
}

// stillNeededFor is StillNeeded for one requirement, and empty if that is met.
func (r *Request) stillNeededFor(q Requirement, dir *Directory) string {
	votes := r.Tally(q, dir)
	missing := q.Needs() - votes
	if missing <= 0 {
		return ""
	}
	var candidates []string
	for _, p := range r.people(dir) {
		if q.admits(p, r) && !r.HasVoted(p) {
			candidates = append(candidates, p.Name)
		}
	}
	switch {
	case len(candidates) == missing:
		return strings.Join(candidates, " and ")
	case votes > 0:
		return fmt.Sprintf("%d more of %s", missing, OneOf(candidates))
	}
	return fmt.Sprintf("%d of %s", missing, OneOf(candidates))
}
