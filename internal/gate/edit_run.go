package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
)

// argsToRun lays a request's edit, if it has one, over its real arguments. They may have it already.
func argsToRun(r *approval.Request, args []byte) ([]byte, error) {
	if !r.Edited() {
		return args, nil
	}
	edited, err := api.ApplyEdit(args, []byte(r.Edit.Fields))
	if err != nil {
		return nil, fmt.Errorf("lay an edit over a claim: %w", err)
	}
	return canonicalArgs(edited)
}

// startEdited stores an edited request that has just been claimed with the agent's own arguments.
// From now on the later stages of a call find it by the edited ones, so that the original call
// cannot use its approval.
func (g *Gate) startEdited(tx *store.Tx, r *approval.Request, claimed []byte) error {
	args, err := argsToRun(r, claimed)
	if err != nil {
		return err
	}
	identity, essence, err := g.identityWith(tx, r, args)
	if err != nil {
		return err
	}
	r.Edit.Fingerprint, r.Identity = g.fingerprint(args), identity
	if r.Hook.Args != "" {
		r.Hook.Args = essence
	}
	return tx.ReviseRequest(r, r.StateEntry(approval.Actor{}, tx.Now))
}

// identityWith returns the identity that a request would have with other canonical arguments, and
// the fingerprint of their essence.
func (g *Gate) identityWith(tx *store.Tx, r *approval.Request, args []byte) (identity, essence string, err error) {
	bare, err := identifyingArgs(r.Tool, args)
	if err != nil {
		return "", "", err
	}
	asker, _ := tx.Directory().Token(r.TokenID)
	essence = g.fingerprint(bare)
	return g.identityOf(r, essence, asker), essence, nil
}

// hookEdited judges a claimed, edited call with what its hook has now found at its paths, which
// nobody had looked at when it was approved. The request that it returns is running only if the
// call may run.
func (g *Gate) hookEdited(ctx context.Context, token approval.Token, d *draft, event api.HookEvent) (*approval.Request, error) {
	return g.updateOwn(ctx, token, event.RequestID, func(tx *store.Tx, r *approval.Request) error {
		switch {
		case r.Outcome != api.OutcomeRunning:
			return nil
		case !r.Edited() || r.Tool != d.request.Tool || r.Edit.Fingerprint != d.request.Fingerprint:
			return refusal(r, api.CodeArgsMismatch, "This is not the edited call that was approved.")
		}
		seen := r.Clone()
		seen.Hook.Disk, seen.Hook.Protected = event.Disk, event.Protected
		reason, err := g.checkStart(tx, seen, d.args)
		if err != nil {
			return err
		}
		if reason == api.ReasonRulesChanged || reason == "" && g.meetsUnshownRule(seen, d.args) {
			reason = api.ReasonEditNeedsMore
		}
		if reason == "" {
			return nil
		}
		return endUnstarted(tx, r, reason)
	})
}

// meetsUnshownRule reports whether a call asks under a rule that its card did not name. Its
// approver might satisfy that rule, but was not told of what it found.
func (g *Gate) meetsUnshownRule(r *approval.Request, args []byte) bool {
	verdict := g.judgeEdited(r, args, nil)
	return verdict.Effect != policy.Ask || slices.ContainsFunc(verdict.Requirements, func(q approval.Requirement) bool {
		return q.Rule != "" && !slices.Contains(r.Rules(), q.Rule)
	})
}
