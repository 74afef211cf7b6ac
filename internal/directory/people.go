package directory

import (
	"context"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// PersonChange says what to set on a person. Whatever it leaves at zero stays as it is.
type PersonChange struct {
	// Accounts each replace any other on their service. The caller checks that each is one person's.
	Accounts []approval.Account
	Unpair   []string // the services on which they are left with no account
	Groups   []string // their groups, in place of any others
	NoGroups bool     // leaves them in no group
}

func (c PersonChange) applyTo(person approval.Person) approval.Person {
	given := approval.Person{Accounts: c.Accounts}
	kept := slices.DeleteFunc(slices.Clone(person.Accounts), func(old approval.Account) bool {
		return slices.Contains(c.Unpair, old.Service) || !given.AccountOn(old.Service).IsZero()
	})
	person.Accounts = slices.Concat(kept, c.Accounts)
	if len(c.Groups) > 0 || c.NoGroups {
		person.Groups = slices.Compact(slices.Sorted(slices.Values(c.Groups)))
	}
	return person
}

// SetPerson enrols someone, or changes them if they are enrolled already. An account also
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
		if len(change.Unpair) > 0 || change.NoGroups {
			// A mistyped name must not enrol someone, when the aim was to take something away.
			if _, err := enrolled(tx.Directory(), name); err != nil {
				return err
			}
		}
		after, err = enrol(tx, by, name, change)
		if err != nil {
			return err
		}
		for _, account := range change.Accounts {
			if _, err := rebind(tx, by, account.Place(), ""); err != nil {
				return err
			}
		}
		return nil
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
	for _, account := range change.Accounts {
		if err := checkAccountIsFree(tx.Directory(), name, account); err != nil {
			return before, err
		}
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
	if err := replaceAccounts(tx, by, before, after.Accounts); err != nil {
		return before, err
	}
	if err := tx.PutPerson(after); err != nil {
		return before, err
	}
	return after, audit(tx, by, event, describePerson(after))
}

func describePerson(p approval.Person) string {
	text := p.Name
	for _, account := range p.Accounts {
		text += ", " + account.String()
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
		if err := replaceAccounts(tx, by, person, nil); err != nil {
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
		if err := tx.DeleteNoticesOf(person.Name); err != nil {
			return err
		}
		if err := tx.DeleteAgentSessionsOf(person.Name); err != nil {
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
