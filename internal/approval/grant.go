package approval

import (
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
)

// ScopeKind says how much of a tool a grant covers.
type ScopeKind string

// The kinds of scope. The empty kind can be given no grant.
const (
	ScopeTool    ScopeKind = "tool"    // any arguments
	ScopeCommand ScopeKind = "command" // one command in one directory
	ScopeCall    ScopeKind = "call"    // one set of arguments in one directory
	ScopeFiles   ScopeKind = "files"   // any paths inside one directory
)

// Scope is the part of a tool's use that a call belongs to. A grant covers calls of equal scope.
type Scope struct {
	Kind ScopeKind
	Key  string // a keyed fingerprint of the real command or directory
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
	}
	return ""
}

// Grant is a person's standing approval.
type Grant struct {
	ID        string
	Person    string
	Agent     string
	Project   string
	Tool      string
	Scope     Scope
	Initiator string   // of the request on which it was given
	Rules     []string // the ask rules that that request matched
	Command   string   // masked and shortened, for lists
	Cwd       string
	RequestID string
	CreatedAt time.Time
	ExpiresAt time.Time
}

// Grantable reports whether the request's scope and rules allow a grant at all.
func (r *Request) Grantable() bool {
	return r.Scope.Kind != "" && !r.Staged() && !slices.ContainsFunc(r.Requirements, func(q Requirement) bool { return q.NoAlways })
}

// OffersAlways reports whether anyone could give a grant on the request now.
func (r *Request) OffersAlways(dir *Directory) bool {
	return r.Grantable() && slices.ContainsFunc(dir.People, r.MayApproveAlone)
}

// Covers reports whether the grant approves the request now.
func (g Grant) Covers(r *Request, dir *Directory, now time.Time) bool {
	giver, enrolled := dir.Person(g.Person)
	sameCall := g.Agent == r.Agent && g.Project == r.Project && g.Tool == r.Tool && g.Scope == r.Scope
	sameInitiator := strings.EqualFold(r.Initiator, g.Initiator) || strings.EqualFold(r.Initiator, g.Person)
	newRule := slices.ContainsFunc(r.Rules(), func(rule string) bool { return !slices.Contains(g.Rules, rule) })
	return enrolled && now.Before(g.ExpiresAt) && sameCall && sameInitiator && !newRule &&
		r.Grantable() && r.MayApproveAlone(giver)
}

// SettleByGrant approves a pending request that the grant covers.
func (r *Request) SettleByGrant(g Grant, now time.Time) {
	r.Settle(api.ApproveOnce, api.ReasonGrant, Actor{Person: g.Person, Label: g.Person, Surface: SurfaceGrant}, now)
	r.GrantID, r.Detail = g.ID, "grant "+g.ID
}
