package directory

import (
	"cmp"
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

// Administration is the keeper for a surface: it takes changes as an admin wrote them, checks each
// account and place, and says what came of them. Each change checks the caller in its own transaction.
type Administration struct {
	keeper  *Keeper
	caller  Caller
	namings approval.Namings
}

// Administer returns the administration of one caller, who must be an admin or the operator.
func (k *Keeper) Administer(caller Caller, namings approval.Namings) Administration {
	return Administration{keeper: k, caller: caller, namings: namings}
}

// SetPerson enrols someone, or changes them if they are enrolled already.
func (a Administration) SetPerson(ctx context.Context, name string, written api.PersonChange) (update api.PersonUpdate, err error) {
	change, err := parsePersonChange(a.namings, written)
	if err != nil {
		return update, err
	}
	err = a.keeper.asAdmin(ctx, a.caller, func(tx *store.Tx, by approval.Actor) (err error) {
		update, err = setPerson(tx, a.caller, by, name, change)
		return err
	})
	return update, err
}

// RemovePerson ends an enrolment.
func (a Administration) RemovePerson(ctx context.Context, name string) (update api.PersonUpdate, err error) {
	err = a.keeper.asAdmin(ctx, a.caller, func(tx *store.Tx, by approval.Actor) (err error) {
		update, err = removePerson(tx, a.caller, by, name)
		return err
	})
	return update, err
}

// StartPairing makes a pairing code, in place of any earlier one for the name. Its terms are applied
// in the same transaction, so that the code never stands for more than they allow. The surface adds
// the Invitations.
func (a Administration) StartPairing(ctx context.Context, name string, terms api.PairingTerms) (api.Pairing, error) {
	if err := cmp.Or(checkPersonName(name), checkLimit(terms.Projects)); err != nil {
		return api.Pairing{}, err
	}
	pairing := api.Pairing{Code: newPairingCode()}
	err := a.keeper.asAdmin(ctx, a.caller, func(tx *store.Tx, by approval.Actor) error {
		if terms.Role != "" || len(terms.Projects) > 0 {
			update, err := setPerson(tx, a.caller, by, name, PersonChange{Role: terms.Role, Projects: terms.Projects})
			if err != nil {
				return err
			}
			pairing.Update = &update
		}
		person, known := tx.Directory().Person(name)
		pairing.Person, pairing.Enrolled, pairing.ExpiresAt = cmp.Or(person.Name, name), known, tx.Now.Add(PairingLife)
		return startPairing(tx, by, pairing.Person, pairing.Code)
	})
	if err != nil {
		return api.Pairing{}, err
	}
	return pairing, nil
}

// StartLogin makes a sign-in link, in place of any earlier one of that person's. It has a Link only
// if the gate's address is given.
func (a Administration) StartLogin(ctx context.Context, name, gateURL string) (api.Login, error) {
	code, err := a.keeper.StartLogin(ctx, a.caller, name)
	if err != nil {
		return api.Login{}, err
	}
	person, _ := a.keeper.store.LastDirectory().Person(name)
	login := api.Login{Person: cmp.Or(person.Name, name), Path: LoginPath(code), ExpiresAt: a.keeper.store.Clock().Now().Add(LoginLife)}
	if gateURL != "" {
		login.Link = gateURL + login.Path
	}
	return login, nil
}

// AddChat binds a chat or topic with exactly these limits.
func (a Administration) AddChat(ctx context.Context, written api.ChatBinding) (bound api.BoundChat, err error) {
	chat, err := parseBinding(a.namings, written)
	if err != nil {
		return bound, err
	}
	err = a.keeper.asAdmin(ctx, a.caller, func(tx *store.Tx, by approval.Actor) error {
		stored, err := addChat(tx, by, chat)
		if err != nil {
			return err
		}
		bound.Chat = tx.Directory().WireChat(stored)
		bound.Warnings, err = doubtsAbout(tx, stored.Projects)
		return err
	})
	return bound, err
}

// RemoveChat unbinds a chat or topic, and returns the bindings that ended: a group's topics end with it.
func (a Administration) RemoveChat(ctx context.Context, place string) (ended []api.Chat, err error) {
	ref, err := a.namings.ParsePlace(place)
	if err != nil {
		return nil, err
	}
	err = a.keeper.asAdmin(ctx, a.caller, func(tx *store.Tx, by approval.Actor) error {
		ended = nil
		for _, chat := range boundWithin(ref, tx.Directory()) {
			ended = append(ended, tx.Directory().WireChat(chat))
		}
		return unbind(tx, by, ref)
	})
	return ended, err
}

// CreateToken makes a token, and returns its secret this once.
func (a Administration) CreateToken(ctx context.Context, written api.TokenSpec) (api.NewToken, error) {
	if err := checkLimit(written.Projects); err != nil {
		return api.NewToken{}, err
	}
	spec := approval.Token{
		Agent: written.Agent, Person: written.Person, Owner: written.Owner, Host: written.Host, Guests: written.Guests, Projects: written.Projects,
	}
	made := api.NewToken{Secret: secret.NewToken()}
	err := a.keeper.asAdmin(ctx, a.caller, func(tx *store.Tx, by approval.Actor) error {
		stored, err := createToken(tx, by, spec, made.Secret)
		if err != nil {
			return err
		}
		made.Token = tx.Directory().WireToken(stored)
		made.Warnings, err = doubtsAbout(tx, stored.Projects)
		return err
	})
	if err != nil {
		return api.NewToken{}, err
	}
	return made, nil
}

// RevokeToken ends a token or a browser's sign-in, and returns it.
func (a Administration) RevokeToken(ctx context.Context, id string) (revoked api.Token, err error) {
	err = a.keeper.asAdmin(ctx, a.caller, func(tx *store.Tx, by approval.Actor) error {
		stored, err := storedToken(tx.Directory(), id)
		if err != nil {
			return err
		}
		revoked = tx.Directory().WireToken(stored)
		return revokeToken(tx, by, stored)
	})
	return revoked, err
}
