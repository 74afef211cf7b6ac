package directory

import (
	"errors"
	"slices"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// An admin sees each credential that they make for another person, and may have kept it, or used
// it. So these handouts end when they stop being an admin: tokens, sign-in links, the sessions that
// those links began, and pairing codes. Agents' tokens stay, since they cannot act as a person.

const ticketMaker store.TicketKind = "maker" // a code's hash → the person who asked for it

// noteMaker records who asked for a code. The operator is nobody, and never steps down.
func noteMaker(tx *store.Tx, by approval.Actor, hash string, life time.Duration) error {
	if by.Person == "" {
		return nil
	}
	return tx.PutTicket(ticketMaker, hash, by.Person, life)
}

// makerOf returns who asked for a code, which is empty for the operator.
func makerOf(tx *store.Tx, hash string) (string, error) {
	maker, err := tx.Ticket(ticketMaker, hash)
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	}
	return maker, err
}

func isHandout(token approval.Token, admin approval.Person) bool {
	return token.CreatedBy == admin.Name && token.Person != "" && token.Person != admin.Name
}

// checkNoLockout refuses to let an admin go unless another has a way in that is not one of their handouts.
func checkNoLockout(tx *store.Tx, leaving approval.Person) error {
	dir := tx.Directory()
	var heir, lockedOut string
	for _, admin := range dir.Admins() {
		if admin.Name == leaving.Name {
			continue
		}
		heir = admin.Name
		canAskForLogin := func(account approval.Account) bool { return mayCarryLogin(account.Place(), admin, dir) }
		if slices.ContainsFunc(admin.Accounts, canAskForLogin) {
			return nil
		}
		for _, token := range dir.Tokens {
			if token.Person != admin.Name || !token.Valid(tx.Now) {
				continue
			}
			if !isHandout(token, leaving) {
				return nil
			}
			lockedOut = admin.Name
		}
	}
	if lockedOut == "" {
		return approval.Refuse(api.CodeForbidden, "that would leave no admin a way in, since %s has no token, no sign-in and no chat "+
			"in which to send /login; first pair their chat account, or give them a token with which to make one of their own", heir)
	}
	return approval.Refuse(api.CodeForbidden, "that would leave no admin a way in, since the tokens and sign-ins that %s made for %s would end too; "+
		"%[2]s must first make a token of their own, with `assent tokens create --person %[2]s`", leaving.Name, lockedOut)
}

// endHandouts ends what a former admin made for other people, and returns the codes among it.
func endHandouts(tx *store.Tx, by approval.Actor, admin approval.Person) ([]api.RevokedCode, error) {
	for _, token := range tx.Directory().Tokens {
		if !isHandout(token, admin) || !token.Valid(tx.Now) {
			continue
		}
		if err := revokeToken(tx, by, token); err != nil {
			return nil, err
		}
	}
	hashes, err := tx.TicketNames(ticketMaker, admin.Name)
	if err != nil {
		return nil, err
	}
	pairings, err := endCodes(tx, by, admin, hashes, store.TicketPairing, "pairing code")
	if err != nil {
		return nil, err
	}
	logins, err := endCodes(tx, by, admin, hashes, ticketLogin, "sign-in link")
	if err != nil {
		return nil, err
	}
	return slices.Concat(pairings, logins), tx.DeleteTickets(ticketMaker, admin.Name)
}

// endCodes ends those of the hashes that are unused codes of one kind, for anyone but the admin.
func endCodes(
	tx *store.Tx, by approval.Actor, admin approval.Person, hashes []string, kind store.TicketKind, title string,
) ([]api.RevokedCode, error) {
	var ended []api.RevokedCode
	for _, hash := range hashes {
		name, err := tx.Ticket(kind, hash)
		if errors.Is(err, store.ErrNotFound) || name == admin.Name {
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := tx.DeleteTickets(kind, name); err != nil {
			return nil, err
		}
		if err := audit(tx, by, approval.EventCodeRevoked, title+" for "+name+", made by "+admin.Name); err != nil {
			return nil, err
		}
		ended = append(ended, api.RevokedCode{Kind: title, Person: name})
	}
	return ended, nil
}
