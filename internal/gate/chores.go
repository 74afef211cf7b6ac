package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
)

// beginChore does as much of a chore as one writer's turn may, and leaves the rest to finishChores.
func (g *Gate) beginChore(tx *store.Tx, c approval.Chore) error {
	return tx.BeginChore(c, func(c approval.Chore, id string) error { return g.doChore(tx, c, id) })
}

// doChore does a chore to one request. A repeat does no harm.
func (g *Gate) doChore(tx *store.Tx, c approval.Chore, id string) error {
	r, err := g.current(tx, id)
	if approval.CodeOf(err) == api.CodeNotFound { // it has ended, and been pruned
		return nil
	}
	if err != nil {
		return err
	}
	switch c.Kind {
	case approval.ChoreStopSession, approval.ChoreWithdrawOffers, approval.ChoreEndLeftovers:
		return enforceChore(tx, c, r)
	case approval.ChoreApplyGrant, approval.ChoreApplySessionGrant:
		return applyGrantsToWaiting(tx, r)
	case approval.ChoreFreeKeyboard:
		return directory.EndReplyWait(tx, c, id)
	case approval.ChoreEndUnseen:
		return g.endIfUnseen(tx, r)
	case approval.ChoreAskToTapAgain:
		return askToTapAgainOn(tx, r, c.Service)
	case approval.ChoreMoveCards:
		return moveCards(tx, r, c.Chat)
	case approval.ChoreRedrawCards:
		return tx.RefreshCardsIn(c.Chat, id)
	}
	return fmt.Errorf("the chore %q is unknown to this version", c.Kind)
}

// enforceChore does a chore that takes something away from a request, and ignores any other. Every use
// of a request passes here first, so nothing depends on how far such a chore has got.
func enforceChore(tx *store.Tx, c approval.Chore, r *approval.Request) error {
	switch {
	case c.Stops(r):
		return endStopped(tx, r, c.By)
	case c.WithdrawsOfferOf(r):
		r.WithdrawSessionOffer()
		return saveAndRedraw(tx, r)
	case c.EndsLeftover(r, tx.Directory()):
		return directory.EndLeftover(tx, r)
	}
	return nil
}

// awaitsChore reports whether enforceChore would change a request.
func awaitsChore(r *approval.Request, dir *approval.Directory) bool {
	return slices.ContainsFunc(dir.Chores, func(c approval.Chore) bool {
		return c.Stops(r) || c.WithdrawsOfferOf(r) || c.EndsLeftover(r, dir)
	})
}

// finishChores goes through the stored chores, oldest first. They are for the first of the nodes, so
// when that one dies, the next starts them again.
func (g *Gate) finishChores(ctx context.Context, s swept) error {
	if len(s.directory.Chores) == 0 {
		return nil
	}
	g.sweeper.doingChores.Lock()
	defer g.sweeper.doingChores.Unlock()
	dir, err := g.store.Directory(ctx) // the last call may have finished those that the sweep saw
	if err != nil {
		return err
	}
	if dir.HasNode(g.node.ID()) && dir.Nodes[0].ID != g.node.ID() {
		return nil
	}
	for _, c := range dir.Chores {
		if c.HeldByPause(dir) {
			continue
		}
		err := g.finishChore(ctx, c)
		if err != nil && !errors.Is(err, errChoreHeld) {
			return fmt.Errorf("finish the chore %s: %w", c.Kind, err)
		}
	}
	return nil
}

// errChoreHeld says that a pause came in the middle of a chore, which starts again after the resume.
var errChoreHeld = errors.New("a pause holds the chore")

func (g *Gate) finishChore(ctx context.Context, c approval.Chore) error {
	ids, err := g.store.Read(ctx).RequestsOfChore(c)
	if err != nil {
		return err
	}
	for step := range slices.Chunk(ids, store.Stride) {
		err := g.store.Write(ctx, func(tx *store.Tx) error {
			if c.HeldByPause(tx.Directory()) {
				return errChoreHeld
			}
			for _, id := range step {
				if err := g.doChore(tx, c, id); err != nil {
					return err
				}
			}
			return nil
		}, g.aheadOfChanges(step)...)
		if err != nil {
			return err
		}
	}
	return g.store.Write(ctx, func(tx *store.Tx) error { return tx.EndChore(c) })
}
