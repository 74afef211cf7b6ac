package gate

import (
	"context"
	"fmt"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
)

// rulesNote holds the outline of the rules that the audit last recorded.
const rulesNote = "rules.recorded"

// RecordStartingRules puts the rules with which the gate was made in the audit, and names what has
// changed since the last such entry. Call it before the gate serves.
func (g *Gate) RecordStartingRules(ctx context.Context) error {
	outline := g.config.Policy.Outline()
	err := g.store.Write(ctx, func(tx *store.Tx) error {
		last := policy.Outline{Effect: policy.Ask, HookEffect: policy.Ask} // for a database that has recorded none
		if err := tx.ReadJSONNote(rulesNote, &last); err != nil {
			return err
		}
		return g.recordRules(tx, "start", outline, last)
	})
	if err != nil {
		return fmt.Errorf("record the rules in the audit: %w", err)
	}
	return nil
}

// ReloadRules puts new rules in the audit, and only then applies them. After an error the running
// rules stay, though the entry may have been written: call it again.
func (g *Gate) ReloadRules(ctx context.Context, running, next *policy.Policy) error {
	err := g.store.Write(ctx, func(tx *store.Tx) error {
		return g.recordRules(tx, "reload", next.Outline(), running.Outline())
	})
	if err != nil {
		return fmt.Errorf("record the rules in the audit: %w", err)
	}
	g.SetPolicy(next)
	return nil
}

func (g *Gate) recordRules(tx *store.Tx, occasion string, outline, earlier policy.Outline) error {
	if err := tx.SetJSONNote(rulesNote, outline); err != nil {
		return err
	}
	changes := outline.Changes(earlier)
	if changes == "" {
		changes = "no change"
	}
	entry := approval.Actor{}.Entry(approval.EventRulesLoaded, tx.Now)
	entry.Reason = occasion
	entry.Detail = fmt.Sprintf("digest %s: %s", outline.Digest(), changes)
	if g.store.Shared() { // each node reads its own file
		entry.Detail += "; on " + g.node.Address
	}
	return tx.Audit(entry)
}
