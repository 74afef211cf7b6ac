package gate

import (
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
)

// Report records how a claimed request ended. It can correct an unknown outcome, and a repeat of
// the same outcome changes nothing.
func (g *Gate) Report(ctx context.Context, token approval.Token, id string, report api.Report) (*approval.Request, error) {
	finish, err := outcomeRecorder(report)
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

// outcomeRecorder checks a report, and returns the change that records it.
func outcomeRecorder(report api.Report) (func(*store.Tx, *approval.Request) error, error) {
	if o := report.Outcome; o != api.OutcomeSucceeded && o != api.OutcomeFailed && o != api.OutcomeUnknown {
		return nil, approval.Refuse(api.CodeInvalid, `outcome must be "succeeded", "failed" or "unknown"`)
	}
	// Masked before it is cut, since half a secret would no longer be recognised.
	result, _ := redact.Text(report.Result)
	return func(tx *store.Tx, r *approval.Request) error {
		switch {
		case r.Outcome == report.Outcome:
			return nil
		case !r.Reportable():
			return refusal(r, api.CodeNotRunning, "There is no run to report on. "+r.Message(tx.Directory()))
		}
		r.Finish(report.Outcome, storedResult(r, result))
		return tx.SaveTransition(r)
	}, nil
}

// Cancel withdraws a request that has not been claimed. A repeat changes nothing.
func (g *Gate) Cancel(ctx context.Context, token approval.Token, id string) (*approval.Request, error) {
	return g.updateOwn(ctx, token, id, func(tx *store.Tx, r *approval.Request) error {
		switch {
		case r.Reason == api.ReasonCallerCancelled:
			return nil
		case r.Outcome == api.OutcomeNotRun && r.Reason == api.ReasonPaused:
			return nil
		case !r.Cancellable():
			return refusal(r, api.CodeEnded, "It is too late to cancel. "+r.Message(tx.Directory()))
		}
		reason := api.ReasonCallerCancelled
		if r.Claimable() && r.NeedsCaller() && tx.Directory().PauseOf(r.Project).On() { // the pause has left the caller nothing else to do
			reason = api.ReasonPaused
		}
		r.Withdraw(api.StatusCancelled, reason, tx.Now)
		return tx.SaveTransition(r)
	})
}

// updateOwn is update for the request's own agent.
func (g *Gate) updateOwn(
	ctx context.Context, token approval.Token, id string, change func(*store.Tx, *approval.Request) error,
) (*approval.Request, error) {
	if err := token.RequireAgent(); err != nil {
		return nil, err
	}
	return g.update(ctx, id, func(tx *store.Tx, r *approval.Request) error {
		if err := tx.Directory().CheckToken(token.ID, tx.Now); err != nil {
			return err
		}
		if !token.ActsOn(r, tx.Directory()) {
			return approval.ErrNoRequest()
		}
		if err := makeRoomFor(ctx, r); err != nil {
			return err
		}
		return change(tx, r)
	})
}
