package directory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// PersonChange says what to set on a person. Whatever it leaves at zero stays as it is.
type PersonChange struct {
	TelegramID int64    // their account, in place of any other
	Groups     []string // their groups, in place of any others
	NoTelegram bool     // leaves them with no account
	NoGroups   bool     // leaves them in no group
}

func (c PersonChange) applyTo(person approval.Person) approval.Person {
	if c.TelegramID != 0 || c.NoTelegram {
		person.TelegramID = c.TelegramID
	}
	if len(c.Groups) > 0 || c.NoGroups {
		person.Groups = slices.Compact(slices.Sorted(slices.Values(c.Groups)))
	}
	return person
}

// SetPerson enrols someone, or changes them if they are enrolled already. A Telegram account also
// binds its private chat. It returns the person as they were, which is zero if they are new, and as they are.
func (k *Keeper) SetPerson(ctx context.Context, caller Caller, name string, change PersonChange) (before, after approval.Person, err error) {
	if err := checkPersonName(name); err != nil {
		return before, after, err
	}
	for _, group := range change.Groups {
		if err := approval.CheckName("group", group); err != nil {
			return before, after, err
		}
	}
	err = k.asOperator(ctx, caller, func(tx *store.Tx, by approval.Actor) (err error) {
		before, _ = tx.Directory().Person(name)
		if change.NoTelegram || change.NoGroups {
			// A mistyped name must not enrol someone, when the aim was to take something away.
			if _, err := enrolled(tx.Directory(), name); err != nil {
				return err
			}
		}
		after, err = enrol(tx, by, name, change)
		if err != nil {
			return err
		}
		if change.TelegramID == 0 {
			return nil
		}
		_, err = rebind(tx, by, approval.ChatRef{ID: change.TelegramID}, "")
		return err
	})
	return before, after, err
}

func checkPersonName(name string) error {
	if strings.EqualFold(name, approval.Anyone) || strings.EqualFold(name, approval.Initiator) {
		return approval.Refuse(api.CodeInvalid, "%q has a meaning of its own among a rule's approvers; choose another name", name)
	}
	return approval.CheckName("the name", name)
}

func enrol(tx *store.Tx, by approval.Actor, name string, change PersonChange) (approval.Person, error) {
	before, known := tx.Directory().Person(name)
	if err := checkAccount(tx.Directory(), name, change.TelegramID); err != nil {
		return before, err
	}
	event := approval.EventPersonChanged
	if !known {
		if err := endLeftovers(tx); err != nil {
			return before, err
		}
		before = approval.Person{Name: name, CreatedAt: tx.Now}
		event = approval.EventPersonAdded
	}
	after := change.applyTo(before)
	if after.TelegramID != before.TelegramID {
		if err := releaseAccount(tx, by, before); err != nil {
			return before, err
		}
		if err := adoptAccount(tx, after); err != nil {
			return before, err
		}
	}
	if err := tx.PutPerson(after); err != nil {
		return before, err
	}
	return after, audit(tx, by, event, describePerson(after))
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

// RemovePerson ends an enrolment, and with it all that is stored under the name, so that nothing
// passes to whoever is given the name next.
func (k *Keeper) RemovePerson(ctx context.Context, caller Caller, name string) error {
	return k.asOperator(ctx, caller, func(tx *store.Tx, by approval.Actor) error {
		person, err := enrolled(tx.Directory(), name)
		if err != nil {
			return err
		}
		if err := releaseAccount(tx, by, person); err != nil {
			return err
		}
		if err := tx.SetNote(limitsNote(person), ""); err != nil {
			return err
		}
		if err := tx.DeleteTickets(ticketLogin, person.Name); err != nil {
			return err
		}
		if err := tx.DeletePairingCodes(person.Name); err != nil {
			return err
		}
		if err := tx.DeletePerson(person.Name); err != nil {
			return err
		}
		if err := endLeftovers(tx); err != nil {
			return err
		}
		return audit(tx, by, approval.EventPersonRemoved, person.Name)
	})
}
