package directory

import (
	"context"
	"fmt"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// EndLeftovers ends the tokens, grants and unstarted requests of people who are no longer enrolled,
// even if someone else has their name by now. A removal does this by itself, but a database that
// an older version wrote may still hold some, so a gate calls it before it serves.
func (k *Keeper) EndLeftovers(ctx context.Context) error {
	err := k.asOperator(ctx, Operator(), func(tx *store.Tx, by approval.Actor) error { return endLeftovers(tx, by, "") })
	if err != nil {
		return fmt.Errorf("end what removed people left behind: %w", err)
	}
	return nil
}

// endLeftovers takes the name, if any, that has just been given up or is about to be given out.
func endLeftovers(tx *store.Tx, by approval.Actor, name string) error {
	if err := endOutdatedTurns(tx); err != nil {
		return err
	}
	if err := revokeLeftoverTokens(tx, by); err != nil {
		return err
	}
	if err := revokeLeftoverGrants(tx, by); err != nil {
		return err
	}
	return endLeftoverRequests(tx, name)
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
func endLeftoverRequests(tx *store.Tx, name string) error {
	return tx.BeginChore(approval.Chore{Kind: approval.ChoreEndLeftovers, Person: name}, func(c approval.Chore, id string) error {
		r, err := tx.Request(id)
		if err != nil {
			return err
		}
		if !c.EndsLeftover(r, tx.Directory()) {
			return nil
		}
		return EndLeftover(tx, r)
	})
}

// EndLeftover ends an unstarted request whose initiator has been removed.
func EndLeftover(tx *store.Tx, r *approval.Request) error {
	if err := tx.RecallSeen(r); err != nil {
		return err
	}
	r.EndAsLeftover(tx.Now, tx.Directory())
	return tx.SaveTransition(r)
}
