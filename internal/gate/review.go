package gate

import (
	"context"
	"fmt"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// review looks at every open request, after a change that can touch any of them. It takes the
// writers' turn only for those that need something. Before is nil when the gate has just started.
func (g *Gate) review(ctx context.Context, before, dir *approval.Directory) error {
	ids, err := g.store.Read(ctx).OpenIDs()
	if err != nil {
		return err
	}
	var behind []string
	for _, id := range ids {
		r, err := g.store.Read(ctx).Request(id)
		if err != nil {
			return err
		}
		if g.isBehind(r, dir) || abandoned(r, dir) {
			behind = append(behind, id)
		}
		if err := g.reviewCards(ctx, r, before, dir); err != nil {
			return err
		}
	}
	return g.lapse(ctx, behind)
}

// reviewCards redraws the cards of a pending request that the directory has outdated, and sends one
// to each person who has newly come to decide it.
func (g *Gate) reviewCards(ctx context.Context, r *approval.Request, before, dir *approval.Directory) error {
	if !r.Pending() || len(g.config.Chats) == 0 && !r.Routed {
		return nil
	}
	cards, err := g.store.Read(ctx).CardsOf(r.ID)
	if err != nil {
		return err
	}
	outdated := r.Routed && before != nil && shownOf(r, cards, before) != shownOf(r, cards, dir)
	if !outdated && len(g.owedRoutes(r, cards, dir)) == 0 {
		return nil
	}
	_, err = g.update(ctx, r.ID, func(tx *store.Tx, current *approval.Request) error {
		if outdated && current.Pending() {
			if err := tx.RefreshCards(current.ID); err != nil {
				return err
			}
		}
		return g.sendOwedCards(tx, current)
	})
	return err
}

// shownOf sums up what a pending request's cards say that depends on the directory.
func shownOf(r *approval.Request, cards []approval.Card, dir *approval.Directory) string {
	var tallies []int
	for _, q := range r.Requirements {
		tallies = append(tallies, r.Tally(q, dir))
	}
	var coverage []bool
	for _, card := range cards {
		binding := r.Binding(dir.Current(card.Chat), dir)
		coverage = append(coverage, binding.Covers(r.Project), binding.ShowsWhole(r.Project))
	}
	return fmt.Sprint(r.DeciderNames(dir), r.OffersAlways(dir), tallies, coverage, r.WireEscalations(dir))
}
