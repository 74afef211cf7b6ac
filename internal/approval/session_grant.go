package approval

import (
	"slices"
	"time"
)

// SessionGrantLife is how long "For this session" lasts, unless the session ends first.
const SessionGrantLife = 12 * time.Hour

// CallKind is a sort of call that a person can approve for the rest of an agent's session: a
// program and its subcommand, a host, a folder or a tool.
type CallKind struct {
	Key   string   `json:"key"`             // a keyed fingerprint
	Words string   `json:"words"`           // masked, as in "go test, with any arguments"
	Rules []string `json:"rules,omitempty"` // the ask rules that the call's parts of this kind matched
}

// takesSessionGrants reports whether grants for its kinds could approve the request. They could not
// if it matched a rule that belongs to none of them.
func (r *Request) takesSessionGrants() bool {
	var rules []string
	for _, kind := range r.Kinds {
		rules = append(rules, kind.Rules...)
	}
	return len(r.Kinds) > 0 && r.Session != "" && r.TokenID != "" && r.takesGrants() && containsAll(rules, r.Rules())
}

func (g Grant) coversKind(r *Request, kind CallKind, dir *Directory, now time.Time) bool {
	sameSession := g.Session == r.Session && g.TokenID == r.TokenID
	sameKind := g.Scope == Scope{Kind: ScopeSession, Key: kind.Key}
	return sameSession && sameKind && containsAll(g.Rules, kind.Rules) && g.appliesTo(r, dir, now)
}

// coverKinds finds a session grant for each kind of the request, and lists the kinds that have none.
func (r *Request) coverKinds(grants []Grant, dir *Directory, now time.Time) (covering []Grant, uncovered []CallKind) {
	if !r.takesSessionGrants() {
		return nil, nil
	}
	for _, kind := range r.Kinds {
		at := slices.IndexFunc(grants, func(g Grant) bool { return g.coversKind(r, kind, dir, now) })
		if at < 0 {
			uncovered = append(uncovered, kind)
			continue
		}
		covering = append(covering, grants[at])
	}
	return covering, uncovered
}

// OfferSession puts "For this session" on offer if the grants cover all the request's kinds but
// one. An offer never changes, so a press grants what its card showed.
func (r *Request) OfferSession(grants []Grant, dir *Directory, now time.Time) {
	_, uncovered := r.coverKinds(grants, dir, now)
	if r.OfferedKind == "" && len(uncovered) == 1 {
		r.OfferedKind = uncovered[0].Key
	}
}

// WithdrawSessionOffer takes "For this session" off the request for good.
func (r *Request) WithdrawSessionOffer() {
	r.OfferedKind = WithdrawnOffer
}

// WithdrawnOffer is the OfferedKind of a request whose session has ended. It is the key of no kind.
const WithdrawnOffer = "withdrawn"

// SessionOffer returns the kind that "For this session" would cover, if there is one.
func (r *Request) SessionOffer() (kind CallKind, offered bool) {
	for _, kind := range r.Kinds {
		if kind.Key == r.OfferedKind {
			return kind, true
		}
	}
	return CallKind{}, false
}

// ForSession says what "For this session" would cover. It is empty unless someone could choose it now.
func (r *Request) ForSession(dir *Directory) string {
	kind, offered := r.SessionOffer()
	if !offered || !slices.ContainsFunc(dir.People, r.MayGrant) {
		return ""
	}
	return kind.Words
}

// LostItsToken reports whether a session grant is of no more use, as after the chat turn that it was given in.
func (g Grant) LostItsToken(dir *Directory, now time.Time) bool {
	token, known := dir.Token(g.TokenID)
	return g.TokenID != "" && (!known || !token.Valid(now))
}
