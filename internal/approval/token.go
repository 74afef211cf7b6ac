package approval

import (
	"cmp"
	"strings"
	"time"

	"github.com/assent/assent/api"
)

// TurnAgent is the agent of every chat turn's token, and of no other.
const TurnAgent = "chat"

// Token is a credential. Exactly one of Agent and Person is set.
type Token struct {
	ID     string
	Hash   string
	Agent  string
	Person string
	Owner  string // the initiator of all of this agent's requests
	Host   bool   // may name an initiator and a chat
	Guests bool   // a host that may name initiators who are not enrolled
	// Projects is empty for every project. In a token that was looked up, it is narrowed to the
	// projects of its Person or Owner.
	Projects []string
	// Chat, Session and Node are set on the token of a chat turn, which dies with its node. A browser's
	// session has a Chat too, if its link was sent there.
	Chat      Place
	Session   string
	Node      string
	CreatedAt time.Time
	CreatedBy string    // the admin who made it from afar, if one did
	ExpiresAt time.Time // zero for a token that lasts until it is revoked

	// holder is its Owner or Person, in a token that was looked up. Requests from before their
	// enrolment were someone else's under the same name.
	holder Person
}

// Token finds a token by its id.
func (d *Directory) Token(id string) (Token, bool) {
	token, known := find(d.Tokens, func(t *Token) bool { return t.ID == id })
	return d.withHolder(token), known
}

// TokenByHash finds a token by the hash of its secret.
func (d *Directory) TokenByHash(hash string) (Token, bool) {
	token, known := find(d.Tokens, func(t *Token) bool { return t.Hash == hash })
	return d.withHolder(token), known
}

// withHolder keeps a token within its person's projects, or they could read the others through their agent.
func (d *Directory) withHolder(token Token) Token {
	name := cmp.Or(token.Owner, token.Person)
	if name == "" {
		return token
	}
	token.holder, _ = d.Person(name)
	token.Projects = Shared(token.Projects, token.holder.Projects)
	return token
}

// IsTurn reports whether the token is a chat turn's.
func (t Token) IsTurn() bool { return t.Node != "" }

// Valid reports whether the token has not run out, and its owner's limit has left it some project.
func (t Token) Valid(now time.Time) bool {
	return (t.ExpiresAt.IsZero() || now.Before(t.ExpiresAt)) && !CoversNothing(t.Projects)
}

// Sees reports whether the token may read the request. An agent's token sees that agent's
// requests within its own limits, so that two tokens with one name cannot widen each other.
// A private one is left to the token that made it, and to its owner's.
func (t Token) Sees(r *Request) bool {
	if t.Person != "" {
		return r.ReadableBy(Person{Name: t.Person, Projects: t.Projects, CreatedAt: t.holder.CreatedAt})
	}
	return t.Agent == r.Agent &&
		(r.PrivateTo == "" || r.PrivateTo == t.Owner || r.TokenID == t.ID) &&
		t.Covers(r.Project) &&
		!r.CreatedAt.Before(t.holder.CreatedAt) &&
		(!t.IsTurn() || t.Chat == r.Chat) &&
		t.speaksFor(r.Initiator)
}

// seesStop reports whether the token may know of a stopped session.
func (t Token) seesStop(stop api.StoppedSession) bool {
	switch {
	case !t.Covers(stop.Project):
		return false
	case t.Person != "":
		return true
	case t.IsTurn():
		return t.Agent == stop.Agent && t.Session == stop.Session
	}
	return t.Agent == stop.Agent
}

// Covers reports whether the token may know of a project's work.
func (t Token) Covers(project string) bool { return Covers(t.Projects, project) }

// speaksFor reports whether the token could itself make a request with this initiator.
func (t Token) speaksFor(initiator string) bool {
	anyone := t.Host && t.Owner == ""
	return anyone || strings.EqualFold(t.Owner, initiator)
}

// ActsOn reports whether an agent's token may claim, cancel or report on the request. What an
// owner's token asked for is left to that owner's tokens, even by a host of the same name.
func (t Token) ActsOn(r *Request, dir *Directory) bool {
	asker, _ := dir.Token(r.TokenID)
	return t.Sees(r) && (asker.Owner == "" || strings.EqualFold(asker.Owner, t.Owner))
}
