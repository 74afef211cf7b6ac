package directory

import (
	"context"
	"errors"
	"fmt"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// SetPaused works the stop switch, and returns its state. Setting it as it is changes nothing.
func (k *Keeper) SetPaused(ctx context.Context, caller Caller, paused bool) (approval.Pause, error) {
	var state approval.Pause
	err := k.asPerson(ctx, caller, func(tx *store.Tx, by approval.Actor) error {
		state = tx.Directory().Pause
		if state.On() == paused {
			return nil
		}
		state = approval.Pause{}
		event := approval.EventResumed
		if paused {
			state = approval.Pause{By: by.Person, Since: tx.Now}
			event = approval.EventPaused
		}
		if err := tx.SetPause(state); err != nil {
			return err
		}
		return audit(tx, by, event, "")
	})
	return state, err
}

// SetHere says that a person is at the keyboard, where their agents' own prompts then stay, or else
// that they are away, so that their finished agents wait for a reply.
func (k *Keeper) SetHere(ctx context.Context, caller Caller, here bool) error {
	return k.asPerson(ctx, caller, func(tx *store.Tx, by approval.Actor) error {
		person, _ := tx.Directory().Person(by.Person)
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
	ids, err := tx.PendingQuestions()
	if err != nil {
		return fmt.Errorf("list the pending questions: %w", err)
	}
	for _, id := range ids {
		r, err := tx.Request(id)
		if err != nil {
			return fmt.Errorf("read a pending question: %w", err)
		}
		if !r.Question.TurnEnded || !r.MayDecide(person) {
			continue
		}
		r.Withdraw(api.StatusCancelled, api.ReasonOwnerHere, tx.Now)
		if err := tx.SaveTransition(r); err != nil {
			return err
		}
	}
	return nil
}

// RevokeGrant ends a grant. Any person may, since that only takes permission away.
func (k *Keeper) RevokeGrant(ctx context.Context, caller Caller, id string) (approval.Grant, error) {
	var grant approval.Grant
	err := k.asPerson(ctx, caller, func(tx *store.Tx, by approval.Actor) (err error) {
		grant, err = tx.Grant(id)
		if errors.Is(err, store.ErrNotFound) {
			return approval.Refuse(api.CodeNotFound, "there is no grant with that id; list them with `assent grants list`")
		}
		if err != nil {
			return fmt.Errorf("read the grant: %w", err)
		}
		return tx.RevokeGrant(grant, by)
	})
	return grant, err
}
