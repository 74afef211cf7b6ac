package directory

import (
	"context"
	"fmt"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// EndLeftovers ends the tokens, grants and unstarted requests of people who are no longer enrolled,
// even if someone else has their name by now. A removal does this by itself, but a database that
// an older version wrote may still hold some, so a gate calls it before it serves.
func (k *Keeper) EndLeftovers(ctx context.Context) error {
	if err := k.asOperator(ctx, Operator(), endLeftovers); err != nil {
		return fmt.Errorf("end what removed people left behind: %w", err)
	}
	return nil
}

func endLeftovers(tx *store.Tx, by approval.Actor) error {
	if err := endOutdatedTurns(tx); err != nil {
		return err
	}
	if err := revokeLeftoverTokens(tx, by); err != nil {
		return err
	}
	if err := revokeLeftoverGrants(tx, by); err != nil {
		return err
	}
	return endLeftoverRequests(tx)
}

func revokeLeftoverTokens(tx *store.Tx, by approval.Actor) error {
	dir := tx.Directory()
	for _, token := range dir.Tokens {
		holder := token.Person
		if holder == "" {
			holder = token.Owner
		}
		if holder == "" || dir.EnrolledSince(holder, token.CreatedAt) {
			continue
		}
		if err := revokeToken(tx, by, token); err != nil {
			return err
		}
	}
	return nil
}

// revokeLeftoverGrants ends the grants that a removed person gave, and those given for their calls.
func revokeLeftoverGrants(tx *store.Tx, by approval.Actor) error {
	grants, err := tx.Grants(tx.Now)
	if err != nil {
		return err
	}
	dir := tx.Directory()
	for _, grant := range grants {
		giverLeft := !dir.EnrolledSince(grant.Person, grant.CreatedAt)
		initiatorLeft := isPersonName(grant.Initiator) && !dir.EnrolledSince(grant.Initiator, grant.CreatedAt)
		if !giverLeft && !initiatorLeft {
			continue
		}
		if err := tx.RevokeGrant(grant, by); err != nil {
			return err
		}
	}
	return nil
}

// isPersonName is false for no initiator, and for a guest, who goes by their account.
func isPersonName(initiator string) bool { return checkPersonName(initiator) == nil }

// endLeftoverRequests cannot leave this to the gate's sweep: by then the name may be someone else's.
func endLeftoverRequests(tx *store.Tx) error {
	ids, err := tx.OpenWithInitiator()
	if err != nil {
		return err
	}
	dir := tx.Directory()
	for _, id := range ids {
		r, err := tx.Request(id)
		if err != nil {
			return err
		}
		if !r.Unstarted() || dir.EnrolledSince(r.Initiator, r.CreatedAt) {
			continue
		}
		// Lapse knows the more exact reasons, such as a revoked token.
		r.Lapse(tx.Now, false, dir)
		if r.Unstarted() {
			r.Withdraw(api.StatusUndeliverable, api.ReasonUnknownInitiator, tx.Now)
		}
		if err := tx.SaveTransition(r); err != nil {
			return err
		}
	}
	return nil
}
