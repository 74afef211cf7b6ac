package directory

import (
	"context"
	"errors"
	"fmt"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// SetHere says that a person is at the keyboard, where their agents' own prompts then stay, or else
// that they are away, so that their finished agents wait for a reply.
func (k *Keeper) SetHere(ctx context.Context, caller Caller, here bool) error {
	return k.asApprover(ctx, caller, func(tx *store.Tx, person approval.Person, by approval.Actor) error {
		away := !here
		if person.Here == here && person.Away == away {
			return nil
		}
		person.Here, person.Away = here, away
		if err := tx.PutPerson(person); err != nil {
			return err
		}
		if away {
			return audit(tx, by, approval.EventAway, "")
		}
		if err := audit(tx, by, approval.EventHere, ""); err != nil {
			return err
		}
		return freeKeyboard(tx, person)
	})
}

// freeKeyboard lets go of the finished agents that wait for a person's reply.
func freeKeyboard(tx *store.Tx, person approval.Person) error {
	return tx.BeginChore(approval.Chore{Kind: approval.ChoreFreeKeyboard, Person: person.Name}, func(c approval.Chore, id string) error {
		return EndReplyWait(tx, c, id)
	})
}

// EndReplyWait does an approval.ChoreFreeKeyboard to one request.
func EndReplyWait(tx *store.Tx, c approval.Chore, id string) error {
	r, err := tx.Request(id)
	if err != nil {
		return fmt.Errorf("read a pending question: %w", err)
	}
	person, _ := tx.Directory().Person(c.Person)
	if !r.Pending() || !r.Question.TurnEnded || !r.MayDecide(person) {
		return nil
	}
	r.Withdraw(api.StatusCancelled, api.ReasonOwnerHere, tx.Now)
	return tx.SaveTransition(r)
}

// RevokeGrant ends a grant. Any approver in its project may, since that only takes permission away.
func (k *Keeper) RevokeGrant(ctx context.Context, caller Caller, id string) (approval.Grant, error) {
	var grant approval.Grant
	err := k.asApprover(ctx, caller, func(tx *store.Tx, person approval.Person, by approval.Actor) (err error) {
		grant, err = tx.Grant(id)
		hidden := err == nil && !person.Covers(grant.Project)
		if hidden || errors.Is(err, store.ErrNotFound) {
			grant = approval.Grant{}
			return approval.Refuse(api.CodeNotFound, "there is no grant with that id; list them with `assent grants list`")
		}
		if err != nil {
			return fmt.Errorf("read the grant: %w", err)
		}
		return tx.RevokeGrant(grant, by)
	})
	return grant, err
}
