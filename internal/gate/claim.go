package gate

import (
	"cmp"
	"context"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/admission"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

// claim is a caller's attempt to use an approval.
type claim struct {
	args        []byte // the real ones, canonical
	fingerprint string // of args
	key         string // hashed; empty if the caller sent none
}

// Claim waits for an answer and takes the approval, which only one claim can. It returns the
// request as running, or as pending if the wait ended first. Everything else is a refusal.
// Args are the ones that were asked about, even if a person has edited the call.
//
// A repeat with the same key succeeds again while the request is running, and may still start.
func (g *Gate) Claim(
	ctx context.Context, token approval.Token, id string, args []byte, key string, wait time.Duration,
) (*approval.Request, error) {
	if err := cmp.Or(token.RequireAgent(), approval.CheckLabel("Idempotency-Key", key, approval.MaxLabel)); err != nil {
		return nil, err
	}
	canonical, err := canonicalArgs(args)
	if err != nil {
		return nil, err
	}
	attempt := claim{args: canonical, fingerprint: g.fingerprint(canonical)}
	if key != "" {
		attempt.key = secret.Hash(key)
	}
	answerable := func(r *approval.Request) bool {
		return !r.Pending() || r.Kind != api.KindParked || r.Fingerprint != attempt.fingerprint
	}
	waiting := &claimant{ctx: ctx, token: token, claim: attempt}
	defer g.claimants.CompareAndDelete(id, waiting)
	r, err := g.await(ctx, token, id, wait, answerable, func() {
		if key != "" { // the key is how a claimant knows that a claim is its own
			g.claimants.Store(id, waiting)
		}
	})
	served := waiting.leave()
	switch {
	case err != nil:
		return nil, err
	case served && r.ClaimKey == attempt.key && r.Outcome == api.OutcomeRunning:
		return r, nil
	case !served && !answerable(r):
		dir, err := g.store.Directory(ctx)
		if err != nil {
			return nil, err
		}
		return r, dir.CheckToken(token.ID, g.clock.Now())
	}
	defer g.CallerQueues(token, id)()
	if err := admission.Of(ctx).ResumeWork(ctx); err != nil {
		return nil, err
	}
	return g.updateOwn(ctx, token, id, func(tx *store.Tx, r *approval.Request) error {
		if r.Confined() { // its hook got it already claimed
			return refuseClaim(tx, refusal(r, api.CodeClaimed, "This was allowed only inside the sandbox, where its hook runs it. Ask again to run it outside."))
		}
		return g.take(tx, r, attempt)
	})
}

// take makes a request the claim's own and running, or refuses. It leaves a pending request as it is.
func (g *Gate) take(tx *store.Tx, r *approval.Request, c claim) error {
	repeated := c.key != "" && c.key == r.ClaimKey
	sameArgs := c.fingerprint == r.Fingerprint
	if err := checkKindIsClaimed(r); err != nil {
		return err
	}
	switch {
	case r.Detached && c.key != "" && c.key == r.IdempotencyKey: // or a replayed resume would pass for a lost reply
		return refusal(r, api.CodeKeyReused, "This key created the request, so it cannot claim it. Send a new random Idempotency-Key with each attempt to run.")
	case repeated && !sameArgs:
		return errKeyReused()
	case repeated && r.Outcome == api.OutcomeRunning:
		return g.takeAgain(tx, r, c)
	case r.Outcome == api.OutcomeNotRun:
		return errNotApproved(tx, r)
	case !r.ClaimedAt.IsZero():
		return refuseClaim(tx, refusal(r, api.CodeClaimed, "This approval has been used. Ask again to run it again."))
	case !r.Unstarted():
		return errNotApproved(tx, r)
	case !sameArgs:
		return refuseClaim(tx, refusal(r, api.CodeArgsMismatch,
			"These are not the arguments that were asked about. Claim with those, or ask again with these."))
	case r.Pending(): // a decision woke the claim, and then failed to commit
		return nil
	}
	reason, err := g.checkStart(tx, r, c.args)
	switch {
	case err != nil:
		return err
	case reason == api.ReasonPaused:
		return refuseClaim(tx, errPaused(r, tx.Directory()))
	case reason != "":
		return voidApproval(tx, r, reason)
	}
	r.Outcome, r.ClaimKey, r.ClaimedAt = api.OutcomeRunning, c.key, tx.Now
	if r.Edited() {
		return g.startEdited(tx, r, c.args)
	}
	return tx.SaveTransition(r)
}

// checkKindIsClaimed refuses a claim on a request that its caller does not run.
func checkKindIsClaimed(r *approval.Request) error {
	why := "This kind of request cannot be claimed."
	switch r.Kind {
	case api.KindParked:
		return nil
	case api.KindStaged:
		why = "This is a proposal: the gate runs it, and there is nothing to claim."
	case api.KindQuestion:
		why = "This is a question: its answer approves nothing, so there is nothing to claim."
	}
	return refusal(r, api.CodeNotApproved, why)
}

// takeAgain answers a claim whose first reply was lost. Its caller has not started, so the
// approval must still hold. A running request cannot go back to wait, so a pause ends it too.
func (g *Gate) takeAgain(tx *store.Tx, r *approval.Request, c claim) error {
	reason, err := g.checkStart(tx, r, c.args)
	if err != nil {
		return err
	}
	if reason != "" {
		return voidApproval(tx, r, reason)
	}
	return nil
}

// voidApproval ends an approval that no longer holds, and refuses its claim.
func voidApproval(tx *store.Tx, r *approval.Request, reason api.Reason) error {
	if err := endUnstarted(tx, r, reason); err != nil {
		return err
	}
	return errNotApproved(tx, r)
}

func errNotApproved(tx *store.Tx, r *approval.Request) error {
	return refusal(r, api.CodeNotApproved, r.Message(tx.Directory()))
}

func refuseClaim(tx *store.Tx, no *approval.Refusal) error {
	toStore, err := countRefusal(tx, refusedClaims, no.Request.Agent, no.Request.Project, 0)
	if err != nil {
		return err
	}
	if !toStore {
		return no
	}
	entry := no.Request.Entry(approval.EventClaimRefused, approval.Actor{}, tx.Now)
	entry.Reason = string(no.Code)
	if err := tx.AuditRequest(no.Request, entry); err != nil {
		return err
	}
	return no
}
