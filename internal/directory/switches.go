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

// SetHere says whether a person is at the keyboard, where their agents' own prompts then stay.
func (k *Keeper) SetHere(ctx context.Context, caller Caller, here bool) error {
	return k.asPerson(ctx, caller, func(tx *store.Tx, by approval.Actor) error {
		person, _ := tx.Directory().Person(by.Person)
		if person.Here == here {
			return nil
		}
		person.Here = here
		if err := tx.PutPerson(person); err != nil {
			return err
		}
		if here {
			return audit(tx, by, approval.EventHere, "")
		}
		return audit(tx, by, approval.EventAway, "")
	})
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
