package gate

import (
	"context"
	"sync/atomic"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// claimant is a claim that waits on this node. The transaction that approves its request makes the
// claim too, which saves the caller a synced commit. That is the same claim, with the same checks,
// as the caller would make a moment later.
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

// claimForWaiter makes the claim that waits for a just-approved request, if there is one.
func (g *Gate) claimForWaiter(tx *store.Tx, r *approval.Request) error {
	waiting, found := g.claimants.Load(r.ID)
	if !found || !r.Claimable() {
		return nil
	}
	c := waiting.(*claimant)
	invalid := tx.Directory().CheckToken(c.token.ID, tx.Now)
	entitled := invalid == nil && c.token.ActsOn(r, tx.Directory()) && c.claim.fingerprint == r.Fingerprint
	if !entitled || c.ctx.Err() != nil {
		return nil
	}
	served := c.state.CompareAndSwap(claimantWaits, claimantServed)
	if !served {
		return nil
	}
	err := g.take(tx, r, c.claim)
	if approval.CodeOf(err) != "" {
		return nil // the refusal is the claimant's, who meets it again by itself
	}
	return err
}
