package gate

import (
	"context"
	"sync/atomic"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// claimant is a claim that waits on this node. The transaction that approves its request makes the
// claim too, which saves the caller a synced commit. That is the same claim, with the same checks,
// as the caller would make a moment later; if any check is in doubt, it is left to do so.
type claimant struct {
	ctx   context.Context
	token approval.Token
	claim claim
	state atomic.Int32
}

const (
	claimantWaits int32 = iota
	claimantServed
	claimantLeft
)

// leave reports whether a transaction took up the claim, which may not have committed yet.
func (c *claimant) leave() (served bool) { return !c.state.CompareAndSwap(claimantWaits, claimantLeft) }

func (g *Gate) claimForWaiter(tx *store.Tx, r *approval.Request) error {
	waiting, ok := g.claimants.Load(r.ID)
	if !ok || !r.Claimable() || !g.judgedByCurrentRules(r.ID) {
		return nil
	}
	c := waiting.(*claimant)
	_, invalid := stillValid(tx, c.token.ID)
	if invalid != nil || !c.token.Sees(r) || c.claim.fingerprint != r.Fingerprint || c.ctx.Err() != nil ||
		!c.state.CompareAndSwap(claimantWaits, claimantServed) {
		return nil
	}
	if err := c.claim.take(tx, r); approval.CodeOf(err) == "" {
		return err
	}
	return nil // the refusal is the claimant's, who meets it again by itself
}
