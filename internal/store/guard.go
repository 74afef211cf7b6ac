package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// handledLife is twice the day for which a chat service can deliver an event again.
const handledLife = 48 * time.Hour

// ErrNotLeader is the result of a write under a lead that has been lost.
var ErrNotLeader = errors.New("this node no longer holds the lease to talk to the chat service")

// Guard holds the conditions of a write. They are checked in its own transaction, so they hold for
// a process that was frozen meanwhile. The zero value has none.
type Guard struct {
	// Leader is a node that must still lead, or the write fails with ErrNotLeader.
	Leader string
	// Once names a write that happens at most once, across restarts. A repeat is refused with
	// approval.CodeRepeated.
	Once string
	// Order has the write refused in the same way if a later order has come first.
	Order *Order
	// Expect, if set, refuses the write when the directory is no longer as its writer saw it.
	Expect func(*approval.Directory) error
}

// CheckLead returns ErrNotLeader if the guard names a leader, and the directory has another.
func (g Guard) CheckLead(dir *approval.Directory) error {
	if g.Leader != "" && g.Leader != dir.Leader {
		return ErrNotLeader
	}
	return nil
}

// WriteUnder is Write, if the guard's conditions hold.
func (s *Store) WriteUnder(ctx context.Context, guard Guard, change func(*Tx) error, ahead ...Ahead) error {
	if guard.Once != "" && s.Shared() {
		ahead = append(ahead, Ahead{ticketNamed(ticketHandled, guard.Once)})
	}
	return s.Write(ctx, func(tx *Tx) error {
		if err := guard.CheckLead(tx.directory); err != nil {
			return err
		}
		if guard.Expect != nil {
			if err := guard.Expect(tx.directory); err != nil {
				return err
			}
		}
		if err := guard.Order.check(tx); err != nil {
			return err
		}
		if err := tx.markHandled(guard.Once); err != nil {
			return err
		}
		result := change(tx)
		// An order that found nothing to undo still counts: what it undoes may be on its way.
		if result == nil || approval.CodeOf(result) == api.CodeNotFound {
			return cmp.Or(guard.Order.record(tx), result)
		}
		return result
	}, ahead...)
}

// markHandled refuses a name that it has been given before. An empty name always passes.
func (tx *Tx) markHandled(name string) error {
	if name == "" {
		return nil
	}
	_, err := tx.Ticket(ticketHandled, name)
	if err == nil {
		return approval.Refuse(approval.CodeRepeated, "this was handled before")
	}
	if !errors.Is(err, ErrNotFound) {
		return fmt.Errorf("look for an earlier handling: %w", err)
	}
	return tx.PutTicket(ticketHandled, name, "", handledLife)
}
