package approval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
)

// Words with a meaning of their own in a list of approvers.
const (
	Anyone      = "anyone"
	Initiator   = "initiator"
	GroupPrefix = "group:"
)

// Requirement is one condition for approval; a request needs all of its own met. The zero value is
// the default authority: the initiator alone, or with none, any one enrolled person.
type Requirement struct {
	Rule             string   `json:"rule,omitempty"`
	Approvers        []string `json:"approvers,omitempty"`
	Quorum           int      `json:"quorum,omitempty"`
	ExcludeInitiator bool     `json:"exclude_initiator,omitempty"`
	NoAlways         bool     `json:"no_always,omitempty"`
	// Unsure says that the rule matched only something that the call might turn out to be. It must
	// be met all the same.
	Unsure bool `json:"unsure,omitempty"`
	// DefaultApprovers says that Approvers are those of defaults.approvers, and not a rule's own.
	DefaultApprovers bool `json:"default_approvers,omitempty"`
	// Once it has gone unmet for EscalateAfter, those in EscalateTo may decide too.
	EscalateAfter api.Duration `json:"escalate_after,omitempty"`
	EscalateTo    []string     `json:"escalate_to,omitempty"`
}

// Needs is how many different people must approve.
func (q Requirement) Needs() int { return max(q.Quorum, 1) }

// admits reports whether the person may decide for the requirement now.
func (q Requirement) admits(p Person, r *Request) bool {
	return q.admitsAtOnce(p, r) || q.admitsByEscalation(p, r)
}

// bars reports whether the person may not decide for the requirement, whatever list they are on.
func (q Requirement) bars(p Person, r *Request) bool {
	mayBeInitiator := r.Initiator == "" || r.initiatedBy(p)
	return p.OnlyReads() || !r.ReadableBy(p) || (q.ExcludeInitiator && mayBeInitiator)
}

// admitsAtOnce is admits without any escalation.
func (q Requirement) admitsAtOnce(p Person, r *Request) bool {
	isInitiator := r.initiatedBy(p)
	switch {
	case q.bars(p, r):
		return false
	case p.Guest:
		return isInitiator && (len(q.Approvers) == 0 || slices.Contains(q.Approvers, Initiator))
	case len(q.Approvers) == 0:
		return r.Initiator == "" || isInitiator || q.ExcludeInitiator
	}
	return p.IsAmong(q.Approvers) || (isInitiator && slices.Contains(q.Approvers, Initiator))
}

// IsAmong reports whether a list of approvers has the person by name, by a group, or as anyone.
func (p Person) IsAmong(approvers []string) bool {
	return slices.ContainsFunc(approvers, func(approver string) bool {
		if group, ok := strings.CutPrefix(approver, GroupPrefix); ok {
			return slices.ContainsFunc(p.Groups, func(g string) bool { return strings.EqualFold(g, group) })
		}
		return approver == Anyone || strings.EqualFold(approver, p.Name)
	})
}

func (r *Request) initiatedBy(p Person) bool {
	return (r.Initiator != "" && strings.EqualFold(p.Name, r.Initiator)) || slices.Contains(p.Accounts, r.Guest)
}

// people lists the enrolled people, and the request's guest unless they have enrolled since.
func (r *Request) people(dir *Directory) []Person {
	if _, enrolled := dir.PersonByAccount(r.Guest); r.Guest.IsZero() || enrolled {
		return dir.People
	}
	return append(slices.Clip(dir.People), r.GuestPerson())
}

// GuestPerson is the request's guest, if it has one.
func (r *Request) GuestPerson() Person {
	return Person{Name: r.Initiator, Accounts: []Account{r.Guest}, Guest: true}
}

// MayDecide reports whether the person may deny the request, or vote for it.
func (r *Request) MayDecide(p Person) bool {
	return slices.ContainsFunc(r.Requirements, func(q Requirement) bool { return q.admits(p, r) })
}

// ReadableBy reports whether a person may know of the request. Someone who was enrolled after it was
// made is not the person that it is private to, whatever their name.
func (r *Request) ReadableBy(p Person) bool {
	if !p.Covers(r.Project) {
		return false
	}
	return r.PrivateTo == "" || r.PrivateTo == p.Name && !r.CreatedAt.Before(p.CreatedAt)
}

// MayApproveAlone reports whether the person's one vote would meet every requirement.
func (r *Request) MayApproveAlone(p Person) bool {
	return len(r.Requirements) > 0 && !slices.ContainsFunc(r.Requirements, func(q Requirement) bool {
		return q.Needs() > 1 || !q.admits(p, r)
	})
}

// Deciders lists the people who may decide the request now.
func (r *Request) Deciders(dir *Directory) []Person {
	var people []Person
	for _, p := range r.people(dir) {
		if r.MayDecide(p) {
			people = append(people, p)
		}
	}
	return people
}

// DeciderNames is Deciders by name.
func (r *Request) DeciderNames(dir *Directory) []string {
	var names []string
	for _, p := range r.Deciders(dir) {
		names = append(names, p.Name)
	}
	return names
}

// HasVoted reports whether the person's vote is on the request.
func (r *Request) HasVoted(p Person) bool {
	return slices.ContainsFunc(r.Votes, func(v api.Vote) bool { return castBy(v, p) })
}

// CastVote adds a person's vote. It takes the place of one that they gave before an escalation.
func (r *Request) CastVote(p Person, vote api.Vote) {
	earlier, _ := find(r.Votes, func(v *api.Vote) bool { return castBy(*v, p) })
	vote.Comment = cmp.Or(vote.Comment, earlier.Comment)
	r.Votes = slices.DeleteFunc(r.Votes, func(v api.Vote) bool { return castBy(v, p) })
	r.Votes = append(r.Votes, vote)
	for i, e := range r.Escalations {
		r.Escalations[i].VotedBefore = slices.DeleteFunc(slices.Clone(e.VotedBefore), func(name string) bool { return name == p.Name })
	}
}

// countsFor reports whether the person has a vote that counts toward a requirement now.
func (r *Request) countsFor(q Requirement, p Person) bool {
	return r.HasVoted(p) && q.admits(p, r) && !r.votedTooEarly(q, p)
}

// castBy reports whether a vote is the person's. One from before their present enrolment was
// someone else's, under the same name.
func castBy(v api.Vote, p Person) bool { return v.Person == p.Name && !v.At.Before(p.CreatedAt) }

// Tally counts the votes that count toward a requirement now.
func (r *Request) Tally(q Requirement, dir *Directory) int {
	votes := 0
	for _, p := range r.people(dir) {
		if r.countsFor(q, p) {
			votes++
		}
	}
	return votes
}

// Carried reports whether the votes meet every requirement.
func (r *Request) Carried(dir *Directory) bool {
	return len(r.Requirements) > 0 &&
		!slices.ContainsFunc(r.Requirements, func(q Requirement) bool { return r.Tally(q, dir) < q.Needs() })
}

// CloseVotes leaves on an approved request the votes that carried it. If an earlier voter commented,
// the request's comment becomes what each of them said, so that the agent hears it all.
func (r *Request) CloseVotes(dir *Directory) {
	deciders := r.Deciders(dir)
	r.Votes = slices.DeleteFunc(r.Votes, func(v api.Vote) bool {
		return !slices.ContainsFunc(deciders, func(p Person) bool { return castBy(v, p) })
	})
	var said []string
	othersCommented := false
	for _, v := range r.Votes {
		if v.Comment != "" {
			said = append(said, v.Person+": "+v.Comment)
			othersCommented = othersCommented || v.Person != r.DecidedBy.Person
		}
	}
	if othersCommented {
		r.Comment = strings.Join(said, "\n")
	}
}

// InitiatorUnknown reports whether the request is for someone who is neither enrolled nor a guest.
func (r *Request) InitiatorUnknown(dir *Directory) bool {
	_, enrolled := dir.Person(r.Initiator)
	return r.Initiator != "" && !enrolled && r.Guest.IsZero()
}

// Obstacle says why the enrolled people could never approve the request, and what would fix that.
// The reason is empty if they could, even if only after an escalation.
func (r *Request) Obstacle(dir *Directory) (api.Reason, string) {
	if r.InitiatorUnknown(dir) {
		return api.ReasonUnknownInitiator, fmt.Sprintf(
			"The initiator, %s, is not enrolled. Enrol them with `assent pair NAME` on the gate's machine.", r.Initiator)
	}
	if len(r.people(dir)) == 0 {
		return api.ReasonNoApprover, "Nobody is enrolled. On the gate's machine, run `assent pair NAME` for a chat, " +
			"or `assent people add NAME` and `assent watch --as NAME` for a terminal."
	}
	for _, q := range r.Requirements {
		_, escalates := r.escalationOf(q)
		admitted := 0
		for _, p := range r.people(dir) {
			if q.admitsAtOnce(p, r) || (escalates && q.wouldAdd(p, r)) {
				admitted++
			}
		}
		switch {
		case admitted >= q.Needs():
		case q.DefaultApprovers:
			return api.ReasonNoApprover, "It has no initiator, so it is for defaults.approvers, and none of them is an enrolled " +
				"approver with its project. Run `assent policy check` on the gate's machine."
		case q.Rule == "":
			return api.ReasonNoApprover, r.whyNobodyDecides(dir)
		case r.Initiator == "" && (q.ExcludeInitiator || slices.Equal(q.Approvers, []string{Initiator})):
			return api.ReasonUnknownInitiator, fmt.Sprintf("Rule %s depends on who asked, and this request has no initiator. "+
				"Give the agent a token from `assent tokens create --agent NAME --owner PERSON`.", q.Rule)
		default:
			return api.ReasonNoApprover, fmt.Sprintf("Rule %s needs %d to approve, and %d of the enrolled people may. "+
				"Enrol more with `assent people add NAME`, or change the rule.", q.Rule, q.Needs(), admitted)
		}
	}
	return "", ""
}

// whyNobodyDecides is for a request that no rule assigns.
func (r *Request) whyNobodyDecides(dir *Directory) string {
	const advice = " An admin can change that with `assent people add NAME`, or a rule can name other approvers."
	initiator, enrolled := dir.Person(r.Initiator)
	switch {
	case enrolled && initiator.OnlyReads():
		return "Its initiator, " + initiator.Name + ", is an auditor, who decides nothing." + advice
	case enrolled && !initiator.Covers(r.Project):
		return "Its initiator, " + initiator.Name + ", is limited to other projects." + advice
	case r.Initiator != "" || r.PrivateTo != "":
		return "Those who were asked are no longer enrolled."
	case r.Project == "":
		return "It names no project, so it needs an approver with no limit, and none is enrolled. Have the agent name its project."
	}
	return "No enrolled approver has its project. An admin can add one with `assent people add NAME --project PROJECT`."
}
