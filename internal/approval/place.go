package approval

import (
	"strings"

	"github.com/assent/assent/api"
)

// Account is one user of a chat service, by the id that the service gives them. The zero value is none.
type Account struct{ Service, ID string }

// Place is a chat of a service, or one topic or thread of it. The zero value is none.
type Place struct{ Service, ID, Topic string }

// MessageID names a message within its chat. The zero value is none.
type MessageID string

// IsZero reports whether this is no account.
func (a Account) IsZero() bool { return a == Account{} }

// Place is the account's private chat with the bot, which goes by its owner's id.
func (a Account) Place() Place { return Place{Service: a.Service, ID: a.ID} }

// String is SERVICE:ID, or empty for no account.
func (a Account) String() string { return a.Place().String() }

// MarshalText gives String.
func (a Account) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads what String wrote, and checks nothing.
func (a *Account) UnmarshalText(text []byte) error {
	*a = splitPlace(string(text)).Owner()
	return nil
}

// IsZero reports whether this is no place.
func (p Place) IsZero() bool { return p == Place{} }

// Whole is the chat that a topic is part of.
func (p Place) Whole() Place { return Place{Service: p.Service, ID: p.ID} }

// Owner is the account whose chat this is, if it is a private one. Otherwise it is nobody's.
func (p Place) Owner() Account { return Account{Service: p.Service, ID: p.ID} }

// String is SERVICE:ID or SERVICE:ID:TOPIC, or empty for no place. The audit and fingerprints hold it.
func (p Place) String() string {
	switch {
	case p.IsZero():
		return ""
	case p.Topic == "":
		return p.Service + ":" + p.ID
	}
	return p.Service + ":" + p.ID + ":" + p.Topic
}

// MarshalText gives String.
func (p Place) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads what String wrote, and checks nothing.
func (p *Place) UnmarshalText(text []byte) error {
	*p = splitPlace(string(text))
	return nil
}

func splitPlace(text string) Place {
	service, rest, _ := strings.Cut(text, ":")
	id, topic, _ := strings.Cut(rest, ":")
	return Place{Service: service, ID: id, Topic: topic}
}

// Naming is how one chat service writes its ids.
type Naming struct {
	// Service is its name in ids, settings and the audit, and Title is its name in a sentence.
	Service, Title string
	// PlaceForm and AccountForm show a person how to write each, with the service's name.
	PlaceForm, AccountForm string
	// Place returns the one spelling of a place, and reports whether it is well formed.
	Place func(id, topic string) (Place, bool)
	// IsPrivate reports whether a well-formed id is an account's, and so its private chat's.
	IsPrivate func(id string) bool
	// IsShared, if set, reports whether the service shows an account's id for many people.
	IsShared func(id string) bool
}

// IsOnePerson reports whether an id can be the account of exactly one person.
func (n Naming) IsOnePerson(id string) bool {
	place, wellFormed := n.Place(id, "")
	return wellFormed && place.ID == id && n.IsPrivate(id) && (n.IsShared == nil || !n.IsShared(id))
}

// Namings are those of all chat services.
type Namings []Naming

// Of finds the naming of a service.
func (all Namings) Of(service string) (Naming, bool) {
	return find(all, func(n *Naming) bool { return n.Service == service })
}

// ParsePlace reads a place as a person or a host wrote it.
func (all Namings) ParsePlace(text string) (Place, error) {
	written := splitPlace(text)
	if naming, known := all.Of(written.Service); known && written.String() == text {
		if place, wellFormed := naming.Place(written.ID, written.Topic); wellFormed {
			return place, nil
		}
	}
	return Place{}, Refuse(api.CodeInvalid, "chat must be %s", all.forms(written.Service, func(n Naming) string { return n.PlaceForm }))
}

// ParseAccount reads an account as an admin wrote it, and refuses one that cannot be exactly one person's.
func (all Namings) ParseAccount(text string) (Account, error) {
	place, err := all.ParsePlace(text)
	wellFormed := err == nil && place.Topic == ""
	if !wellFormed {
		return Account{}, Refuse(api.CodeInvalid, "an account must be %s; a @username can change hands",
			all.forms(splitPlace(text).Service, func(n Naming) string { return n.AccountForm }))
	}
	naming, _ := all.Of(place.Service)
	if !naming.IsOnePerson(place.ID) {
		return Account{}, Refuse(api.CodeInvalid, "%s is not one %s user's own id, but a group's, or one shared by all who post as a group; "+
			"bind a group with `assent chats add`, and enrol a person with `assent pair NAME`", place.ID, naming.Title)
	}
	return place.Owner(), nil
}

// ParseInitiator reads a person's name, or an account. The account is zero for a name.
func (all Namings) ParseInitiator(text string) (Account, error) {
	if CheckName("initiator", text) == nil {
		return Account{}, nil
	}
	place, err := all.ParsePlace(text)
	naming, _ := all.Of(place.Service)
	if err == nil && place.Owner().String() == text && naming.IsPrivate(place.ID) {
		return place.Owner(), nil
	}
	return Account{}, Refuse(api.CodeInvalid, "initiator must be an enrolled name or %s; a @username can change hands",
		all.forms(splitPlace(text).Service, func(n Naming) string { return n.AccountForm }))
}

// forms gives the form of one service, or of all if it is unknown.
func (all Namings) forms(service string, form func(Naming) string) string {
	var forms []string
	for _, naming := range all {
		if naming.Service == service {
			return form(naming)
		}
		forms = append(forms, form(naming))
	}
	return strings.Join(forms, ", or ")
}
