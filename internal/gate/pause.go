package gate

import (
	"context"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// SetPaused works the stop switch, and returns its state. Setting it as it is changes nothing.
func (g *Gate) SetPaused(ctx context.Context, who Who, paused bool) (approval.Pause, error) {
	var state approval.Pause
	err := g.store.Write(ctx, func(tx *store.Tx) error {
		_, actor, err := who.identify(tx)
		if state = tx.Directory().Pause; err != nil || state.On() == paused {
			return err
		}
		event := approval.EventResumed
		if state = (approval.Pause{}); paused {
			state, event = approval.Pause{By: actor.Person, Since: tx.Now}, approval.EventPaused
		}
		if err := tx.SetPause(state); err != nil {
			return err
		}
		return tx.Audit(actor.Entry(event, tx.Now))
	})
	return state, err
}

// SetHere says whether a person is at the keyboard, where their agents' own prompts then stay.
func (g *Gate) SetHere(ctx context.Context, who Who, here bool) error {
	return g.store.Write(ctx, func(tx *store.Tx) error {
		person, actor, err := who.identify(tx)
		if err != nil || person.Here == here {
			return err
		}
		event := approval.EventAway
		if person.Here = here; here {
			event = approval.EventHere
		}
		if err := tx.PutPerson(person); err != nil {
			return err
		}
		return tx.Audit(actor.Entry(event, tx.Now))
	})
}
