package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// AddPerson enrols someone. If they are enrolled already, it sets the Telegram account and the
// groups that are given, and keeps the rest. A Telegram account also binds its private chat.
func (a *Admin) AddPerson(ctx context.Context, name string, telegramID int64, groups []string) (approval.Person, error) {
	var person approval.Person
	if err := checkPersonName(name); err != nil {
		return person, err
	}
	for _, group := range groups {
		if err := approval.CheckName("group", group); err != nil {
			return person, err
		}
	}
	err := a.store.Write(ctx, func(tx *store.Tx) (err error) {
		if person, err = enrol(tx, administrator(), name, telegramID, groups); err != nil || telegramID == 0 {
			return err
		}
		_, err = rebind(tx, administrator(), approval.ChatRef{ID: telegramID}, "")
		return err
	})
	return person, err
}

func checkPersonName(name string) error {
	if strings.EqualFold(name, approval.Anyone) || strings.EqualFold(name, approval.Initiator) {
		return approval.Refuse(api.CodeInvalid, "%q has a meaning of its own among a rule's approvers; choose another name", name)
	}
	return approval.CheckName("the name", name)
}

// checkAccount refuses an id that is not one person's own.
func checkAccount(dir *approval.Directory, name string, id int64) error {
	if id != 0 && !approval.OwnAccount(id) {
		return approval.Refuse(api.CodeInvalid, "%d is not one Telegram user's own id, but a group's, or one shared by all who post "+
			"as a group; bind a group with `assent chats add`, and enrol a person with `assent pair NAME`", id)
	}
	if holder, taken := dir.PersonByTelegram(id); taken && !strings.EqualFold(holder.Name, name) {
		return approval.Refuse(api.CodeInvalid, "that Telegram account is enrolled as %s, and one account is one person; "+
			"first run `assent people remove %[1]s`", holder.Name)
	}
	return nil
}

func enrol(tx *store.Tx, by approval.Actor, name string, telegramID int64, groups []string) (approval.Person, error) {
	person, known := tx.Directory().Person(name)
	if err := checkAccount(tx.Directory(), name, telegramID); err != nil {
		return person, err
	}
	event := approval.EventPersonChanged
	if !known {
		person, event = approval.Person{Name: name, CreatedAt: tx.Now}, approval.EventPersonAdded
	}
	if telegramID != 0 && telegramID != person.TelegramID {
		if err := unbindPrivate(tx, by, person); err != nil {
			return person, err
		}
		person.TelegramID = telegramID
	}
	if len(groups) > 0 {
		person.Groups = slices.Compact(slices.Sorted(slices.Values(groups)))
	}
	if err := tx.PutPerson(person); err != nil {
		return person, err
	}
	return person, audit(tx, by, event, describePerson(person))
}

func describePerson(p approval.Person) string {
	text := p.Name
	if p.TelegramID != 0 {
		text += fmt.Sprintf(", telegram:%d", p.TelegramID)
	}
	if len(p.Groups) > 0 {
		text += ", in " + strings.Join(p.Groups, " ")
	}
	return text
}

// RemovePerson ends an enrolment, and with it the person's tokens, grants, pairing codes and
// private chat, so that nothing passes to whoever is given the name next.
func (a *Admin) RemovePerson(ctx context.Context, name string) error {
	return a.store.Write(ctx, func(tx *store.Tx) error {
		person, err := enrolled(tx.Directory(), name)
		if err != nil {
			return err
		}
		if err := revokeAllOf(tx, person); err != nil {
			return err
		}
		if err := unbindPrivate(tx, administrator(), person); err != nil {
			return err
		}
		if err := tx.DeletePerson(person.Name); err != nil {
			return err
		}
		if err := endOutdatedTurns(tx); err != nil {
			return err
		}
		return audit(tx, administrator(), approval.EventPersonRemoved, person.Name)
	})
}

func revokeAllOf(tx *store.Tx, person approval.Person) error {
	for _, token := range tx.Directory().Tokens {
		if token.Person == person.Name {
			if err := revokeToken(tx, token); err != nil {
				return err
			}
		}
	}
	grants, err := tx.Grants(tx.Now)
	if err != nil {
		return err
	}
	for _, grant := range grants {
		if grant.Person == person.Name {
			if err := tx.RevokeGrant(grant, administrator()); err != nil {
				return err
			}
		}
	}
	if err := tx.DeleteTickets(ticketLogin, person.Name); err != nil {
		return err
	}
	return tx.DeleteTickets(store.TicketPairing, person.Name)
}

func unbindPrivate(tx *store.Tx, by approval.Actor, person approval.Person) error {
	if chat, _ := tx.Directory().Chat(approval.ChatRef{ID: person.TelegramID}); chat.Bound {
		return unbind(tx, by, chat.ChatRef)
	}
	return nil
}
