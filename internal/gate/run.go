package gate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/secret"
	"github.com/assent/assent/internal/store"
)

// Claim waits for an answer and takes the approval, which only one claim can. It returns the
// request as running, or as pending if the wait ended first. Everything else is a refusal.
//
// A repeat with the same key gets the same success while the request is still running.
func (g *Gate) Claim(
	ctx context.Context, token approval.Token, id string, args []byte, key string, wait time.Duration,
) (*approval.Request, error) {
	if err := cmp.Or(requireAgent(token), approval.CheckLabel("Idempotency-Key", key, approval.MaxLabel)); err != nil {
		return nil, err
	}
	canonical, err := canonicalArgs(args)
	if err != nil {
		return nil, err
	}
	attempt := claim{fingerprint: g.fingerprint(canonical)}
	if key != "" {
		attempt.key = secret.Hash(key)
	}
	answerable := func(r *approval.Request) bool {
		return !r.Pending() || r.Staged() || r.Fingerprint != attempt.fingerprint
	}
	waiting := &claimant{ctx: ctx, token: token, claim: attempt}
	if key != "" && wait > 0 { // the key is how a claimant knows that a claim is its own
		g.claimants.Store(id, waiting)
		defer g.claimants.CompareAndDelete(id, waiting)
	}
	r, err := g.await(ctx, token, id, wait, answerable)
	served := waiting.leave()
	switch {
	case err != nil:
		return nil, err
	case served && r.ClaimKey == attempt.key && r.Outcome == api.OutcomeRunning:
		return r, nil
	case !served && !answerable(r):
		_, err := g.reauthenticate(ctx, token)
		return r, err
	}
	attempt.denied = r.Claimable() && r.Fingerprint == attempt.fingerprint && g.deniedNow(r, canonical)
	return g.updateOwn(ctx, token, id, attempt.take)
}

type claim struct {
	fingerprint, key string
	denied           bool // by the rules as they are now
}

func (c claim) take(tx *store.Tx, r *approval.Request) error {
	repeated := c.key != "" && c.key == r.ClaimKey
	sameArgs := c.fingerprint == r.Fingerprint
	switch dir := tx.Directory(); {
	case r.Staged():
		return refusal(r, api.CodeNotApproved, "This is a proposal: the gate runs it, and there is nothing to claim.")
	case repeated && !sameArgs:
		return errKeyReused()
	case repeated && r.Outcome == api.OutcomeRunning:
		return nil
	case !r.ClaimedAt.IsZero():
		return refuseClaim(tx, refusal(r, api.CodeClaimed, "This approval has been used. Ask again to run it again."))
	case !r.NeedsCaller():
		return refusal(r, api.CodeNotApproved, r.Message(dir))
	case !sameArgs:
		return refuseClaim(tx, refusal(r, api.CodeArgsMismatch,
			"These are not the arguments that were asked about. Claim with those, or ask again with these."))
	case !r.Claimable():
		return refusal(r, api.CodeNotApproved, r.Message(dir))
	case dir.Pause.On():
		return refuseClaim(tx, errPaused(r, dir.Pause))
	}
	if c.denied {
		return voidApproval(tx, r, api.ReasonRule)
	}
	if holds, err := grantHolds(tx, r); err != nil {
		return err
	} else if !holds {
		return voidApproval(tx, r, api.ReasonGrantRevoked)
	}
	r.Outcome, r.ClaimKey, r.ClaimedAt = api.OutcomeRunning, c.key, tx.Now
	return tx.SaveRequest(r, r.StateEntry(approval.Actor{}, tx.Now))
}

// voidApproval ends an approval that no longer holds, and refuses its claim.
func voidApproval(tx *store.Tx, r *approval.Request, reason api.Reason) error {
	r.Withdraw(api.StatusCancelled, reason, tx.Now)
	if err := tx.SaveRequest(r, r.StateEntry(approval.Actor{}, tx.Now)); err != nil {
		return err
	}
	return refusal(r, api.CodeNotApproved, r.Message(tx.Directory()))
}

// grantHolds is true too for a request that a person approved themselves.
func grantHolds(tx *store.Tx, r *approval.Request) (bool, error) {
	if r.GrantID == "" {
		return true, nil
	}
	grant, err := tx.Grant(r.GrantID)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil && grant.Covers(r, tx.Directory(), tx.Now), err
}

func refuseClaim(tx *store.Tx, no *approval.Refusal) error {
	entry := no.Request.Entry(approval.EventClaimRefused, approval.Actor{}, tx.Now)
	entry.Reason = string(no.Code)
	if err := tx.AuditRequest(no.Request, entry); err != nil {
		return err
	}
	return no
}

// Report records how a claimed request ended. It can correct an unknown outcome, and a repeat of
// the same outcome changes nothing.
func (g *Gate) Report(ctx context.Context, token approval.Token, id string, report api.Report) (*approval.Request, error) {
	finish, err := finisher(report)
	if err != nil {
		return nil, err
	}
	return g.updateOwn(ctx, token, id, func(tx *store.Tx, r *approval.Request) error {
		if r.Staged() {
			return refusal(r, api.CodeNotRunning, "This is a proposal: the gate runs it, and records how it ends.")
		}
		return finish(tx, r)
	})
}

// finisher checks a report, and returns the change that records it.
func finisher(report api.Report) (func(*store.Tx, *approval.Request) error, error) {
	if o := report.Outcome; o != api.OutcomeSucceeded && o != api.OutcomeFailed && o != api.OutcomeUnknown {
		return nil, approval.Refuse(api.CodeInvalid, `outcome must be "succeeded", "failed" or "unknown"`)
	}
	// Masked before it is cut, since half a secret would no longer be recognised.
	result, _ := redact.Text(report.Result)
	result = approval.Shorten(result, approval.MaxResult)
	return func(tx *store.Tx, r *approval.Request) error {
		switch {
		case r.Outcome == report.Outcome:
			return nil
		case r.Outcome != api.OutcomeRunning && r.Outcome != api.OutcomeUnknown:
			return refusal(r, api.CodeNotRunning, "There is no run to report on. "+r.Message(tx.Directory()))
		}
		r.Finish(report.Outcome, result)
		return tx.SaveRequest(r, r.StateEntry(approval.Actor{}, tx.Now))
	}, nil
}

// Cancel withdraws a request that has not been claimed. A repeat changes nothing.
func (g *Gate) Cancel(ctx context.Context, token approval.Token, id string) (*approval.Request, error) {
	return g.updateOwn(ctx, token, id, func(tx *store.Tx, r *approval.Request) error {
		switch {
		case r.Reason == api.ReasonCallerCancelled:
			return nil
		case !r.Pending() && !r.NeedsCaller():
			return refusal(r, api.CodeEnded, "It is too late to cancel. "+r.Message(tx.Directory()))
		}
		r.Withdraw(api.StatusCancelled, api.ReasonCallerCancelled, tx.Now)
		return tx.SaveRequest(r, r.StateEntry(approval.Actor{}, tx.Now))
	})
}

// updateOwn is update for the request's own agent.
func (g *Gate) updateOwn(
	ctx context.Context, token approval.Token, id string, change func(*store.Tx, *approval.Request) error,
) (*approval.Request, error) {
	if err := requireAgent(token); err != nil {
		return nil, err
	}
	return g.update(ctx, id, func(tx *store.Tx, r *approval.Request) error {
		if _, err := stillValid(tx, token.ID); err != nil {
			return err
		}
		if !token.Sees(r) {
			return errNoRequest()
		}
		return change(tx, r)
	})
}
