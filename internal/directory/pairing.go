package directory

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

const (
	// PairingLife is how long a pairing code works.
	PairingLife = 10 * time.Minute
	// MaxGuesses is how many wrong codes shut one account out. The limit is per account,
	// so that a stranger cannot shut others out; a code's 80 bits are what stop many accounts.
	MaxGuesses = 5
	// GuessMemory is how long after its last wrong code an account is forgiven.
	GuessMemory = 15 * time.Minute
)

// StartPairing returns a single-use code that enrols whoever sends it as name. It replaces any
// earlier code for that name.
func (k *Keeper) StartPairing(ctx context.Context, caller Caller, name string) (code string, err error) {
	if err := checkPersonName(name); err != nil {
		return "", err
	}
	code = newPairingCode()
	return code, k.asAdmin(ctx, caller, func(tx *store.Tx, by approval.Actor) error {
		person, _ := tx.Directory().Person(name)
		return startPairing(tx, by, cmp.Or(person.Name, name), code)
	})
}

func newPairingCode() string { return strings.ToUpper(secret.NewID()) }

func startPairing(tx *store.Tx, by approval.Actor, name, code string) error {
	if err := tx.DeletePairingCodes(name); err != nil {
		return err
	}
	if err := tx.PutTicket(store.TicketPairing, secret.Hash(code), name, PairingLife); err != nil {
		return err
	}
	if err := noteMaker(tx, by, secret.Hash(code), PairingLife); err != nil {
		return err
	}
	return audit(tx, by, approval.EventPairingStarted, name)
}

// Pair spends a code: it enrols the sender, and binds the chat in which they sent it, if they may.
func (k *Keeper) Pair(ctx context.Context, from Caller, code, title string) (approval.Person, error) {
	var person approval.Person
	err := k.store.WriteUnder(ctx, from.Guard, func(tx *store.Tx) error {
		name, err := redeem(tx, from, strings.ToUpper(strings.TrimSpace(code)))
		if err != nil {
			return err
		}
		// Spent even if the enrolment is refused, since others in a group may have read it by now.
		if err := tx.DeletePairingCodes(name); err != nil {
			return err
		}
		person, err = enrol(tx, from.As(name), name, PersonChange{Accounts: []approval.Account{from.Account}})
		if err != nil {
			return err
		}
		if err := audit(tx, from.As(person.Name), approval.EventPaired, describePerson(person)); err != nil {
			return err
		}
		err = rebind(tx, person, from.As(person.Name), from.Chat, title)
		if approval.CodeOf(err) == api.CodeForbidden {
			return nil
		}
		return err
	})
	return person, err
}

// redeem returns the name that a code stands for, and counts a wrong code against its sender.
func redeem(tx *store.Tx, from Caller, code string) (string, error) {
	account := from.Account.String()
	counted, err := tx.Ticket(store.TicketGuesses, account)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	guesses, _ := strconv.Atoi(counted) // none so far, if it is empty
	if guesses >= MaxGuesses {
		return "", approval.Refuse(approval.CodeGuessLimit,
			"Too many wrong codes. Wait %d minutes, then use a new code from `assent pair NAME`.", int(GuessMemory.Minutes()))
	}
	name, err := tx.Ticket(store.TicketPairing, secret.Hash(code))
	if !errors.Is(err, store.ErrNotFound) {
		return name, err
	}
	if err := tx.PutTicket(store.TicketGuesses, account, strconv.Itoa(guesses+1), GuessMemory); err != nil {
		return "", err
	}
	entry := approval.Actor{Label: account, Surface: from.Surface}.Entry(approval.EventPairingRefused, tx.Now)
	entry.Chat, entry.Reason = from.Chat.String(), string(approval.CodeBadPairing)
	if err := tx.Audit(entry); err != nil {
		return "", err
	}
	return "", approval.Refuse(approval.CodeBadPairing,
		"That code is wrong, used or expired. Get a new one with `assent pair NAME` on the gate's machine.")
}
