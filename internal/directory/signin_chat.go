package directory

import (
	"context"
	"crypto/rand"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

// A chat service can read a link that is sent through it, and the inbox shows all that a person may
// see. So only a private chat that may itself be shown all of that is sent one. The link, and the
// session that it starts, end when that stops being so, or the account stops being the person's.

const ticketChatLogin store.TicketKind = "chat_login" // a code's hash → the account that asked for it

// StartOwnLogin is StartLogin for a person of any role who asks in their own private chat. It replaces
// only a code that the same account asked for, so a delayed command cannot end a newer one from elsewhere.
func (k *Keeper) StartOwnLogin(ctx context.Context, caller Caller) (string, error) {
	code, account := rand.Text(), caller.Account.String()
	err := k.asPerson(ctx, caller, func(tx *store.Tx, person approval.Person, by approval.Actor) error {
		if caller.Chat.IsZero() || caller.Chat.Owner() != caller.Account {
			return approval.Refuse(approval.CodeWrongChat, "Others could read a link here, so I made none. Send /login in your own chat with me.")
		}
		if !mayCarryLogin(caller.Chat, person, tx.Directory()) {
			return approval.Refuse(approval.CodeWrongChat, "This chat is brief, or has a limit of its own, and a link would open more than it "+
				"may be shown. So I made none. Ask an admin for one, from `assent login %s`.", person.Name)
		}
		if err := tx.DeleteTickets(ticketChatLogin, account); err != nil {
			return err
		}
		if err := tx.PutTicket(ticketChatLogin, secret.Hash(code), account, LoginLife); err != nil {
			return err
		}
		entry := by.Entry(approval.EventLoginStarted, tx.Now)
		entry.Chat, entry.Detail = caller.Chat.String(), person.Name
		return tx.Audit(entry)
	})
	if err != nil {
		return "", err
	}
	return code, nil
}

// mayCarryLogin reports whether a person's private chat has no limits but the person's own.
func mayCarryLogin(private approval.Place, person approval.Person, dir *approval.Directory) bool {
	limits := dir.Rebound(private) // which an unbound chat has too
	return !limits.Brief && approval.CoversAll(limits.Projects, person.Projects)
}

// findChatLogin returns store.ErrNotFound unless a code was sent to a chat that could still be sent one.
func findChatLogin(tx *store.Tx, code string) (login, error) {
	asker, err := tx.Ticket(ticketChatLogin, secret.Hash(code))
	if err != nil {
		return login{}, err
	}
	dir := tx.Directory()
	for _, person := range dir.People {
		for _, account := range person.Accounts {
			if account.String() == asker && mayCarryLogin(account.Place(), person, dir) {
				return login{person: person.Name, chat: account.Place()}, nil
			}
		}
	}
	return login{}, store.ErrNotFound
}

// endSignInsFrom ends the link and the sessions that an account asked for, when its person loses it.
func endSignInsFrom(tx *store.Tx, by approval.Actor, account approval.Account) error {
	if err := tx.DeleteTickets(ticketChatLogin, account.String()); err != nil {
		return err
	}
	return endChatSignIns(tx, by, func(session approval.Token) bool { return session.Chat == account.Place() })
}

// endOutdatedSignIns ends the sessions that came from chats which could no longer be sent a link.
func endOutdatedSignIns(tx *store.Tx, by approval.Actor) error {
	dir := tx.Directory()
	return endChatSignIns(tx, by, func(session approval.Token) bool {
		person, _ := dir.Person(session.Person)
		return !mayCarryLogin(session.Chat, person, dir)
	})
}

func endChatSignIns(tx *store.Tx, by approval.Actor, ends func(session approval.Token) bool) error {
	for _, token := range tx.Directory().Tokens {
		isFromChat := token.Person != "" && !token.Chat.IsZero()
		if !isFromChat || !ends(token) {
			continue
		}
		if err := revokeToken(tx, by, token); err != nil {
			return err
		}
	}
	return nil
}
