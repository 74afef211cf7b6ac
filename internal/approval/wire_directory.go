package approval

import (
	"cmp"
	"time"

	"github.com/assent/assent/api"
)

// Wire is the person as an admin sees them.
func (p Person) Wire() api.Person {
	accounts := []string{}
	for _, account := range p.Accounts {
		accounts = append(accounts, account.String())
	}
	return api.Person{
		Name: p.Name, Accounts: accounts, Groups: append([]string{}, p.Groups...),
		Role: p.Role, Projects: append([]string{}, p.Projects...), CreatedAt: p.CreatedAt,
	}
}

// WirePeople lists everyone who is enrolled.
func (d *Directory) WirePeople() []api.Person {
	people := []api.Person{}
	for _, person := range d.People {
		people = append(people, person.Wire())
	}
	return people
}

// WireChat is a stored binding as an admin sees it, with the projects that it covers in effect.
func (d *Directory) WireChat(chat Chat) api.Chat {
	owner, _ := d.PersonByAccount(chat.Owner())
	projects, none := shownLimit(chat.Projects, Shared(chat.Projects, owner.Projects))
	return api.Chat{
		Place: chat.String(), Title: cmp.Or(chat.Title, owner.Name), Projects: append([]string{}, projects...), NoProjects: none,
		Brief: chat.Brief, Private: chat.Private, BoundBy: chat.BoundBy, Problem: chat.Problem,
	}
}

// WireChats lists the bound chats and topics.
func (d *Directory) WireChats() []api.Chat {
	chats := []api.Chat{}
	for _, chat := range d.Chats {
		if chat.Bound {
			chats = append(chats, d.WireChat(chat))
		}
	}
	return chats
}

// WireToken is a stored token as an admin sees it, with the projects that it covers in effect.
func (d *Directory) WireToken(stored Token) api.Token {
	token := api.Token{
		ID: stored.ID, Identity: d.withHolder(stored).Identity(),
		CreatedAt: stored.CreatedAt, CreatedBy: stored.CreatedBy, ExpiresAt: stored.ExpiresAt, Inbox: stored.IsBrowser(),
	}
	token.Projects, token.NoProjects = shownLimit(stored.Projects, token.Projects)
	return token
}

// WireTokens lists the tokens that have not run out. One that covers nothing is among them, since it
// works again when its owner gets one of its projects back.
func (d *Directory) WireTokens(now time.Time) []api.Token {
	tokens := []api.Token{}
	for _, stored := range d.Tokens {
		if stored.Valid(now) {
			tokens = append(tokens, d.WireToken(stored))
		}
	}
	return tokens
}

// shownLimit returns the limit in effect, or the stored one if nothing is covered.
func shownLimit(stored, inEffect []string) (projects []string, coversNothing bool) {
	if CoversNothing(inEffect) {
		return stored, true
	}
	return inEffect, false
}
