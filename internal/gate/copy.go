package gate

import (
	"context"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// copyBatch is how many requests one transaction ends in a copy, which has no other writer.
const copyBatch = 64

// EndOpenWork ends all that is under way in a copy of a database, and records the event. The original goes
// on, and may run any of it, so a gate that is started from the copy must run none.
//
// It also pauses the copy. What is revoked in the original later on is still valid there, and a
// grant must not approve anything before a person has looked.
func EndOpenWork(ctx context.Context, copied *store.Store, event string) error {
	open, err := copied.Read(ctx).OpenIDs()
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(open, copyBatch) {
		if err := copied.Write(ctx, func(tx *store.Tx) error { return endCopiedRequests(tx, batch) }); err != nil {
			return err
		}
	}
	return copied.Write(ctx, func(tx *store.Tx) error {
		if err := tx.DropWorkUnderWay(); err != nil {
			return err
		}
		if err := pauseCopy(tx); err != nil {
			return err
		}
		return tx.Audit(approval.Actor{Surface: approval.SurfaceCLI}.Entry(event, tx.Now))
	})
}

// pauseCopy leaves a person's pause as it is.
func pauseCopy(tx *store.Tx) error {
	if tx.Directory().Pause.On() {
		return nil
	}
	// No person's name has a space, so this passes for nobody.
	const cause = "a restore"
	if err := tx.SetPause(approval.Pause{By: cause, Since: tx.Now}); err != nil {
		return err
	}
	return tx.Audit(approval.Actor{Label: cause, Surface: approval.SurfaceCLI}.Entry(approval.EventPaused, tx.Now))
}

func endCopiedRequests(tx *store.Tx, ids []string) error {
	for _, id := range ids {
		r, err := tx.Request(id)
		if err != nil {
			return err
		}
		if r.Pending() {
			r.End(api.StatusCancelled, api.ReasonRestored, "", tx.Now)
		} else {
			r.Outcome, r.Reason, r.Payload = api.OutcomeUnknown, api.ReasonRestored, nil
		}
		if err := tx.SaveTransition(r); err != nil {
			return err
		}
	}
	return nil
}
