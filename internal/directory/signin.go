package directory

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

const (
	// LoginLife is how long a sign-in link works.
	LoginLife = 10 * time.Minute
	// SessionLife is how long a browser stays signed in.
	SessionLife = 14 * 24 * time.Hour

	ticketLogin store.TicketKind = "login" // a code's hash → the person whom it signs in
)

// SessionSecrets are the two halves of a browser's credential. Neither is of use alone.
type SessionSecrets struct{ Cookie, Key string }

func (s SessionSecrets) hash() string {
	return approval.BrowserMark + secret.Hash(secret.Hash(s.Cookie)+s.Key)
}

func inBrowser(person string) approval.Actor {
	return approval.Actor{Person: person, Label: person, Surface: approval.SurfaceDesktop}
}

// StartLogin returns a single-use code that signs a browser in as an enrolled person. It replaces
// any earlier code of theirs.
func (k *Keeper) StartLogin(ctx context.Context, caller Caller, name string) (code string, err error) {
	code = rand.Text()
	return code, k.asAdmin(ctx, caller, func(tx *store.Tx, by approval.Actor) error {
		person, err := enrolled(tx.Directory(), name)
		if err != nil {
			return err
		}
		if err := endLoginCodes(tx, person.Name); err != nil {
			return err
		}
		if err := tx.PutTicket(ticketLogin, secret.Hash(code), person.Name, LoginLife); err != nil {
			return err
		}
		if err := noteMaker(tx, by, secret.Hash(code), LoginLife); err != nil {
			return err
		}
		return audit(tx, by, approval.EventLoginStarted, person.Name)
	})
}

// LoginPath is the page of the web inbox that offers to spend a code, below the gate's address.
func LoginPath(code string) string { return "/inbox/#/login/" + code }

// LoginName returns the person whom a code would sign in, and does not spend it.
func (k *Keeper) LoginName(ctx context.Context, code string) (string, error) {
	var found login
	err := k.store.Write(ctx, func(tx *store.Tx) error {
		var err error
		found, err = findLogin(tx, code)
		return err
	})
	return found.person, err
}

// login is what a code stands for.
type login struct {
	person string
	chat   approval.Place // the private chat that the code was sent to, if the person asked there
}

func findLogin(tx *store.Tx, code string) (login, error) {
	name, err := tx.Ticket(ticketLogin, secret.Hash(code))
	if !errors.Is(err, store.ErrNotFound) {
		return login{person: name}, err
	}
	found, err := findChatLogin(tx, code)
	if errors.Is(err, store.ErrNotFound) {
		return login{}, approval.Refuse(api.CodeForbidden, "This link has been used, has expired or was replaced by a newer one.")
	}
	return found, err
}

// endLoginCodes ends every code that would sign a person in.
func endLoginCodes(tx *store.Tx, name string) error {
	person, _ := tx.Directory().Person(name)
	for _, account := range person.Accounts {
		if err := tx.DeleteTickets(ticketChatLogin, account.String()); err != nil {
			return err
		}
	}
	return tx.DeleteTickets(ticketLogin, name)
}

// SignIn spends a code on a session, which is a token of that person's with an expiry.
func (k *Keeper) SignIn(ctx context.Context, code string) (SessionSecrets, error) {
	secrets := SessionSecrets{Cookie: rand.Text(), Key: rand.Text()}
	return secrets, k.store.Write(ctx, func(tx *store.Tx) error {
		found, err := findLogin(tx, code)
		if err != nil {
			return err
		}
		if err := endLoginCodes(tx, found.person); err != nil {
			return err
		}
		token := approval.Token{
			ID: secret.NewID(), Hash: secrets.hash(), Person: found.person, Chat: found.chat, CreatedAt: tx.Now, ExpiresAt: tx.Now.Add(SessionLife),
		}
		token.CreatedBy, err = makerOf(tx, secret.Hash(code))
		if err != nil {
			return err
		}
		if err := tx.AddToken(token); err != nil {
			return err
		}
		return audit(tx, inBrowser(found.person), approval.EventSignedIn, describeToken(token))
	})
}

// Session finds the valid session that has both secrets.
func (k *Keeper) Session(ctx context.Context, secrets SessionSecrets) (token approval.Token, found bool, err error) {
	dir, err := k.store.Directory(ctx)
	if err != nil {
		return token, false, err
	}
	token, found = dir.TokenByHash(secrets.hash())
	return token, found && token.Valid(k.store.Clock().Now()), nil
}

// SignOut ends a session.
func (k *Keeper) SignOut(ctx context.Context, session approval.Token) error {
	return k.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.DeleteToken(session.ID); err != nil {
			return err
		}
		return audit(tx, inBrowser(session.Person), approval.EventSignedOut, describeToken(session))
	})
}

// PairOwn is StartPairing for the person of a session, who can pair nobody else.
func (k *Keeper) PairOwn(ctx context.Context, session approval.Token) (code string, err error) {
	code = newPairingCode()
	return code, k.store.Write(ctx, func(tx *store.Tx) error {
		// A code enrols its name, so one made after a removal would undo it.
		if _, live := tx.Directory().Token(session.ID); !live {
			return approval.Refuse(api.CodeUnauthorized, "This session has ended.")
		}
		return startPairing(tx, inBrowser(session.Person), session.Person, code)
	})
}
