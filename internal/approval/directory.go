package approval

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assent/assent/api"
)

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
	Version       int64
	People        []Person
	Chats         []Chat
	Tokens        []Token
	Pause         Pause // of the whole gate
	ProjectPauses []Pause
	Nodes         []Node
	Leader        string // the node that talks to the chat services
	Stops         []api.StoppedSession
	Chores        []Chore    // those that are unfinished, oldest first
	Receivers     []Receiver // of callbacks; a name is there once for each node that has it
}

// Attended reports whether someone is at the keyboard of an agent that works in a project: its owner,
// or for an agent with none, anyone who works there. A chat turn has no keyboard.
func (d *Directory) Attended(t Token, project string) bool {
	return !t.IsTurn() && slices.ContainsFunc(d.People, func(p Person) bool {
		return p.Here && p.WorksIn(project) && (t.Owner == "" || t.Owner == p.Name)
	})
}

// OwnerFor finds who is told about an agent's work in a project: its initiator, or with none, the
// only person who works there. Nobody is told about a project that is not theirs.
func (d *Directory) OwnerFor(initiator, project string) (Person, bool) {
	candidates := slices.DeleteFunc(slices.Clone(d.People), func(p Person) bool {
		if initiator == "" {
			return !p.WorksIn(project)
		}
		return !strings.EqualFold(p.Name, initiator) || !p.Covers(project)
	})
	if len(candidates) != 1 {
		return Person{}, false
	}
	return candidates[0], true
}

// Admins lists the people who administer the gate.
func (d *Directory) Admins() []Person {
	return slices.DeleteFunc(slices.Clone(d.People), func(p Person) bool { return !p.IsAdmin() })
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

// Chat finds the stored binding of exactly this chat and topic.
func (d *Directory) Chat(ref Place) (Chat, bool) {
	return find(d.Chats, func(c *Chat) bool { return c.Place == ref })
}

// BoundOn lists the bound chats and topics of a service.
func (d *Directory) BoundOn(service string) []Chat {
	return slices.DeleteFunc(slices.Clone(d.Chats), func(c Chat) bool { return !c.Bound || c.Service != service })
}

// Binding returns what governs a chat or topic: its own binding, or else its group's. The result
// is unbound if there is neither. A private chat covers no more than its owner does.
func (d *Directory) Binding(ref Place) Chat {
	owner, _ := d.PersonByAccount(ref.Owner())
	chat := d.StoredBinding(ref)
	chat.Projects = Shared(chat.Projects, owner.Projects)
	return chat
}

// BindingFor is Binding for the answer to a person's command, which must suit both them and the chat.
func (d *Directory) BindingFor(ref Place, person Person) Chat {
	chat := d.Binding(ref)
	chat.Projects = Shared(chat.Projects, person.Projects)
	return chat
}

// StoredBinding is Binding without a private chat's owner's limit. It is for changing a binding.
func (d *Directory) StoredBinding(ref Place) Chat {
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
	chat := d.StoredBinding(ref)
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
