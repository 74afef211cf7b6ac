package approval

import (
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
)

// ScopeKind says how much a grant covers.
type ScopeKind string

// The kinds of scope. The empty kind can be given no grant.
const (
	ScopeTool    ScopeKind = "tool"    // any arguments
	ScopeCommand ScopeKind = "command" // one command in one directory
	ScopeCall    ScopeKind = "call"    // one set of arguments in one directory
	ScopeFiles   ScopeKind = "files"   // any paths inside one directory
	ScopeFile    ScopeKind = "file"    // one file that a rule singled out
	ScopeHost    ScopeKind = "host"    // any address on one host
	ScopeSession ScopeKind = "session" // one CallKind, in one session of an agent
)

// Scope is the part of a tool's use that a call belongs to. A grant covers calls of equal scope.
type Scope struct {
	Kind ScopeKind
	Key  string // a keyed fingerprint of the real command, directory, file, host or kind of call
}

// Label completes the word "Always" on a button.
func (s Scope) Label() string {
	switch s.Kind {
	case ScopeTool:
		return "this tool"
	case ScopeCommand:
		return "this command"
	case ScopeCall:
		return "this exact call"
	case ScopeFiles:
		return "in this folder"
	case ScopeFile:
		return "this file"
	case ScopeHost:
		return "this host"
	}
	return ""
}

// Grant is a person's standing approval.
type Grant struct {
	ID        string
	Person    string
	Agent     string
	Program   string // the coding agent; empty for a call that came through no hook
	Project   string
	Tool      string
	Scope     Scope
	Initiator string   // of the request on which it was given
	Rules     []string // the ask rules that that request matched, or for a session, that its kind did
	Command   string   // masked and shortened, for lists
	Name      string   // the file, the host or the kind of call; masked
	Cwd       string
	RequestID string
	CreatedAt time.Time
	ExpiresAt time.Time

	// LeavesSandbox says that its call asked to leave the sandbox. Only then does it cover others that ask.
	LeavesSandbox bool
	// Unbound marks a grant from before programs and sandboxes were told apart. It covers any of them.
	Unbound bool
	// Session and TokenID are set for ScopeSession. An agent names its own session, so both must match.
	Session, TokenID string
}

// GrantRef names a grant that may have ended since.
type GrantRef struct {
	ID     string `json:"id"`
	Person string `json:"person"`
}

// takesGrants reports whether the request's rules allow a grant of any sort. Only an agent's
// own call takes one: not a proposal, a question, or what a person has edited.
func (r *Request) takesGrants() bool {
	return r.Kind == api.KindParked && r.Edit.Revision == 0 &&
		!slices.ContainsFunc(r.Requirements, func(q Requirement) bool { return q.NoAlways })
}

// Grantable reports whether the request's scope and rules allow "Always" at all.
func (r *Request) Grantable() bool { return r.Scope.Kind != "" && r.takesGrants() }

// OffersAlways reports whether anyone could choose "Always" on the request now.
func (r *Request) OffersAlways(dir *Directory) bool {
	return r.Grantable() && slices.ContainsFunc(dir.People, r.MayGrant)
}

// MayGrant reports whether the person may give a standing approval on the request. An escalation
// gives no such right, since a grant would approve later calls with no wait.
func (r *Request) MayGrant(p Person) bool {
	onlyByEscalation := slices.ContainsFunc(r.Requirements, func(q Requirement) bool { return q.admitsByEscalation(p, r) })
	return !p.Guest && r.MayApproveAlone(p) && !onlyByEscalation
}

// appliesTo makes the checks that all grants share: it is live, is for whoever asks, and comes from
// someone who could approve the request alone, and with no escalation.
func (g Grant) appliesTo(r *Request, dir *Directory, now time.Time) bool {
	giver, enrolled := dir.Person(g.Person)
	if !enrolled || !now.Before(g.ExpiresAt) || !r.takesGrants() || !r.MayGrant(giver) {
		return false
	}
	if !g.Unbound && (g.Program != r.Origin.Program || r.LeavesSandbox && !g.LeavesSandbox) {
		return false
	}
	sameInitiator := strings.EqualFold(r.Initiator, g.Initiator) || strings.EqualFold(r.Initiator, g.Person)
	return g.Agent == r.Agent && g.Project == r.Project && sameInitiator
}

// Covers reports whether an "Always" grant approves the request now.
func (g Grant) Covers(r *Request, dir *Directory, now time.Time) bool {
	sameKey := g.Scope.Key == r.Scope.Key || g.Unbound && r.UnboundKey != "" && g.Scope.Key == r.UnboundKey
	sameScope := r.Grantable() && g.Tool == r.Tool && g.Scope.Kind == r.Scope.Kind && sameKey
	return sameScope && containsAll(g.Rules, r.Rules()) && g.appliesTo(r, dir, now)
}

func containsAll(all, some []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}

// CoveringGrants picks those of the grants that approve the request now: one "Always", or a session
// grant for each of its kinds. It returns none if they do not suffice.
func (r *Request) CoveringGrants(grants []Grant, dir *Directory, now time.Time) []Grant {
	for _, g := range grants {
		if g.Covers(r, dir, now) {
			return []Grant{g}
		}
	}
	covering, uncovered := r.coverKinds(grants, dir, now)
	if len(uncovered) > 0 {
		return nil
	}
	return covering
}

// ApproveByGrants approves a pending request that the grants cover together. The giver of the first
// stands as its decider.
func (r *Request) ApproveByGrants(grants []Grant, now time.Time) {
	first := grants[0]
	r.Conclude(api.ApproveOnce, api.ReasonGrant, Actor{Person: first.Person, Label: first.Person, Surface: SurfaceGrant}, now)
	r.GrantID, r.Detail = first.ID, "grant "+first.ID
	for _, g := range grants[1:] {
		r.MoreGrants = append(r.MoreGrants, GrantRef{ID: g.ID, Person: g.Person})
		r.Detail += ", and grant " + g.ID + " from " + g.Person
	}
}

// RestsOn lists the grants that approved the request.
func (r *Request) RestsOn() []GrantRef {
	if r.GrantID == "" {
		return nil
	}
	return append([]GrantRef{{ID: r.GrantID, Person: r.DecidedBy.Person}}, r.MoreGrants...)
}

// AgentWithProgram names whom a grant is for, as in "default (claude)".
func AgentWithProgram(agent, program string) string {
	if program == "" {
		return agent
	}
	return agent + " (" + program + ")"
}
