package gate

import (
	"context"
	"encoding/json"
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
		last, err := lastRecordedRules(tx)
		if err != nil {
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

// lastRecordedRules is no rules and the default effects, for a database that has recorded none.
func lastRecordedRules(tx *store.Tx) (policy.Outline, error) {
	last := policy.Outline{Effect: policy.Ask, HookEffect: policy.Ask}
	note, err := tx.Note(rulesNote)
	if err != nil {
		return last, err
	}
	if note == "" {
		return last, nil
	}
	err = json.Unmarshal([]byte(note), &last)
	return last, err
}

func (g *Gate) recordRules(tx *store.Tx, occasion string, outline, earlier policy.Outline) error {
	note, err := json.Marshal(outline)
	if err != nil {
		return err
	}
	if err := tx.SetNote(rulesNote, string(note)); err != nil {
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
		entry.Detail += "; on " + g.config.Place
	}
	return tx.Audit(entry)
}
