package approval

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
)

// Person is someone enrolled to decide.
type Person struct {
	Name      string
	Accounts  []Account // at most one on each chat service
	Groups    []string
	Guest     bool // not enrolled, and a person only for their own request
	Here      bool // at the keyboard, so their agents' own prompts stay there
	Away      bool // said so, and their finished agents wait for a reply; nobody starts as here or away
	CreatedAt time.Time
}

// AccountOn returns the person's account on a service, or the zero Account.
func (p Person) AccountOn(service string) Account {
	account, _ := find(p.Accounts, func(a *Account) bool { return a.Service == service })
	return account
}

// TurnAgent is the agent of every chat turn's token, and of no other.
const TurnAgent = "chat"

// Token is a credential. Exactly one of Agent and Person is set.
type Token struct {
	ID       string
	Hash     string
	Agent    string
	Person   string
	Owner    string   // the initiator of all of this agent's requests
	Host     bool     // may name an initiator and a chat
	Guests   bool     // a host that may name initiators who are not enrolled
	Projects []string // empty means every project
	// Chat, Session and Node are set on the token of a chat turn, which dies with its node.
	Chat      Place
	Session   string
	Node      string
	CreatedAt time.Time
	ExpiresAt time.Time // zero for a token that lasts until it is revoked

	// ownerSince is when Owner, or Person, was enrolled: earlier requests under that name were someone else's.
	// The directory sets it on a token that it looks up by its secret.
	ownerSince time.Time
}

// IsTurn reports whether the token is a chat turn's.
func (t Token) IsTurn() bool { return t.Node != "" }

// Valid reports whether the token has not run out.
func (t Token) Valid(now time.Time) bool { return t.ExpiresAt.IsZero() || now.Before(t.ExpiresAt) }

// Sees reports whether the token may read the request. An agent's token sees that agent's
// requests within its own limits, so that two tokens with one name cannot widen each other.
// A private one is left to the token that made it, and to its owner's.
func (t Token) Sees(r *Request) bool {
	if t.Person != "" {
		return r.ReadableBy(Person{Name: t.Person, CreatedAt: t.ownerSince})
	}
	return t.Agent == r.Agent &&
		(r.PrivateTo == "" || r.PrivateTo == t.Owner || r.TokenID == t.ID) &&
		t.covers(r.Project) &&
		!r.CreatedAt.Before(t.ownerSince) &&
		(!t.IsTurn() || t.Chat == r.Chat) &&
		t.speaksFor(r.Initiator)
}

// seesStop reports whether the token may know of a stopped session.
func (t Token) seesStop(stop api.StoppedSession) bool {
	switch {
	case t.Person != "":
		return true
	case t.IsTurn():
		return t.Agent == stop.Agent && t.Session == stop.Session
	}
	return t.Agent == stop.Agent && t.covers(stop.Project)
}

func (t Token) covers(project string) bool {
	return len(t.Projects) == 0 || slices.Contains(t.Projects, project)
}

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

// Pause is the stop switch. The zero value is not paused.
type Pause struct {
	By    string
	Since time.Time
}

// On reports whether the gate is paused.
func (p Pause) On() bool { return p.By != "" }

// Node is a running gate that holds a lease.
type Node struct {
	ID       string
	Address  string   // its machine and port
	Watching []string // the tokens of its open terminals and inboxes
}

// HasNode reports whether a node still holds its lease.
func (d *Directory) HasNode(id string) bool {
	return slices.ContainsFunc(d.Nodes, func(n Node) bool { return n.ID == id })
}

// Directory is everything that authority depends on, as of one moment. It is never modified.
type Directory struct {
	Version int64
	People  []Person
	Chats   []Chat
	Tokens  []Token
	Pause   Pause
	Nodes   []Node
	Leader  string // the node that talks to the chat services
	Stops   []api.StoppedSession
}

// Stop finds the order that stopped an agent's session.
func (d *Directory) Stop(agent, session string) (api.StoppedSession, bool) {
	return find(d.Stops, func(s *api.StoppedSession) bool { return s.Agent == agent && s.Session == session })
}

// Attended reports whether someone is at the keyboard of an agent: its owner, or for an agent
// with none, anyone. A chat turn has no keyboard.
func (d *Directory) Attended(t Token) bool {
	return !t.IsTurn() && slices.ContainsFunc(d.People, func(p Person) bool { return p.Here && (t.Owner == "" || t.Owner == p.Name) })
}

// OwnerFor finds who is told about an agent's work: its initiator, or with none, the only person enrolled.
func (d *Directory) OwnerFor(initiator string) (Person, bool) {
	if initiator == "" && len(d.People) == 1 {
		return d.People[0], true
	}
	return d.Person(initiator)
}

func find[T any](items []T, match func(*T) bool) (found T, ok bool) {
	for i := range items {
		if match(&items[i]) {
			return items[i], true
		}
	}
	return found, false
}

// Person finds someone by name, in any letter case.
func (d *Directory) Person(name string) (Person, bool) {
	return find(d.People, func(p *Person) bool { return strings.EqualFold(p.Name, name) })
}

// PersonByAccount finds the owner of an account.
func (d *Directory) PersonByAccount(account Account) (Person, bool) {
	return find(d.People, func(p *Person) bool { return slices.Contains(p.Accounts, account) })
}

// Token finds a token by its id.
func (d *Directory) Token(id string) (Token, bool) {
	return find(d.Tokens, func(t *Token) bool { return t.ID == id })
}

// TokenByHash finds a token by the hash of its secret.
func (d *Directory) TokenByHash(hash string) (Token, bool) {
	token, known := find(d.Tokens, func(t *Token) bool { return t.Hash == hash })
	if name := cmp.Or(token.Owner, token.Person); name != "" {
		owner, _ := d.Person(name)
		token.ownerSince = owner.CreatedAt
	}
	return token, known
}

// Chat finds the stored binding of exactly this chat and topic.
func (d *Directory) Chat(ref Place) (Chat, bool) {
	return find(d.Chats, func(c *Chat) bool { return c.Place == ref })
}

// BoundOn lists the bound chats and topics of a service.
func (d *Directory) BoundOn(service string) []Chat {
	return slices.DeleteFunc(slices.Clone(d.Chats), func(c Chat) bool { return !c.Bound || c.Service != service })
}

// Binding returns what governs a chat or topic: its own binding, or else its group's. The result
// is unbound if there is neither.
func (d *Directory) Binding(ref Place) Chat {
	if chat, ok := d.Chat(ref); ok {
		return chat
	}
	chat, _ := d.Chat(ref.Whole())
	return chat
}

// Current follows a chat that has been given another id.
func (d *Directory) Current(ref Place) Place {
	old, _ := d.Chat(ref.Whole())
	ref.ID = cmp.Or(old.MovedTo.ID, ref.ID)
	return ref
}

// Rebound returns the binding that a person's /bind makes. The same people read every topic of a
// group, so a new binding takes the limits already stored for that group, and never widens them.
func (d *Directory) Rebound(ref Place) Chat {
	chat := d.Binding(ref)
	if chat.IsZero() {
		chat = d.unionOfTopics(ref.Whole())
	}
	inherits := ref.Topic != "" && (chat.Inherits || chat.Place != ref)
	return Chat{Place: ref, Private: chat.Private, Bound: true, Inherits: inherits, Brief: chat.Brief, Projects: chat.Projects}
}

func (d *Directory) unionOfTopics(whole Place) Chat {
	var union Chat
	unlimited := false
	for _, topic := range d.Chats {
		if topic.Whole() == whole {
			union.Brief = union.Brief || topic.Brief
			union.Projects = append(union.Projects, topic.Projects...)
			unlimited = unlimited || len(topic.Projects) == 0
		}
	}
	if unlimited {
		union.Projects = nil
	}
	slices.Sort(union.Projects)
	union.Projects = slices.Compact(union.Projects)
	return union
}
