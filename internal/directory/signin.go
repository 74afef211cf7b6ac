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
func (a *Admin) StartLogin(ctx context.Context, name string) (code string, err error) {
	code = rand.Text()
	return code, a.store.Write(ctx, func(tx *store.Tx) error {
		person, err := enrolled(tx.Directory(), name)
		if err != nil {
			return err
		}
		if err := tx.DeleteTickets(ticketLogin, person.Name); err != nil {
			return err
		}
		if err := tx.PutTicket(ticketLogin, secret.Hash(code), person.Name, LoginLife); err != nil {
			return err
		}
		return audit(tx, administrator(), approval.EventLoginStarted, person.Name)
	})
}

// LoginName returns the person whom a code would sign in, and does not spend it.
func (a *Admin) LoginName(ctx context.Context, code string) (string, error) {
	var name string
	err := a.store.Write(ctx, func(tx *store.Tx) error {
		var err error
		name, err = loginName(tx, code)
		return err
	})
	return name, err
}

func loginName(tx *store.Tx, code string) (string, error) {
	name, err := tx.Ticket(ticketLogin, secret.Hash(code))
	if errors.Is(err, store.ErrNotFound) {
		return "", approval.Refuse(api.CodeForbidden, "This link has been used, has expired or was replaced by a newer one.")
	}
	return name, err
}

// SignIn spends a code on a session, which is a token of that person's with an expiry.
func (a *Admin) SignIn(ctx context.Context, code string) (SessionSecrets, error) {
	secrets := SessionSecrets{Cookie: rand.Text(), Key: rand.Text()}
	return secrets, a.store.Write(ctx, func(tx *store.Tx) error {
		name, err := loginName(tx, code)
		if err != nil {
			return err
		}
		if err := tx.DeleteTickets(ticketLogin, name); err != nil {
			return err
		}
		token := approval.Token{ID: secret.NewID(), Hash: secrets.hash(), Person: name, CreatedAt: tx.Now, ExpiresAt: tx.Now.Add(SessionLife)}
		if err := tx.AddToken(token); err != nil {
			return err
		}
		return audit(tx, inBrowser(name), approval.EventSignedIn, describeToken(token))
	})
}

// Session finds the valid session that has both secrets.
func (a *Admin) Session(ctx context.Context, secrets SessionSecrets) (token approval.Token, found bool, err error) {
	dir, err := a.store.Directory(ctx)
	if err != nil {
		return token, false, err
	}
	token, found = dir.TokenByHash(secrets.hash())
	return token, found && token.Valid(a.store.Clock().Now()), nil
}

// SignOut ends a session.
func (a *Admin) SignOut(ctx context.Context, session approval.Token) error {
	return a.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.DeleteToken(session.ID); err != nil {
			return err
		}
		return audit(tx, inBrowser(session.Person), approval.EventSignedOut, describeToken(session))
	})
}

// PairOwn is StartPairing for the person of a session, who can pair nobody else.
func (a *Admin) PairOwn(ctx context.Context, session approval.Token) (code string, err error) {
	code = newPairingCode()
	return code, a.store.Write(ctx, func(tx *store.Tx) error {
		// A code enrols its name, so one made after a removal would undo it.
		if _, live := tx.Directory().Token(session.ID); !live {
			return approval.Refuse(api.CodeUnauthorized, "This session has ended.")
		}
		return startPairing(tx, inBrowser(session.Person), session.Person, code)
	})
}
