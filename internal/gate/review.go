package gate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// review looks at the open requests that may have been touched since the last review: at all of them
// when the gate has just started. It takes the writers' turn only for those that need something.
func (g *Gate) review(ctx context.Context, now swept) error {
	g.sweeper.reviewing.Lock()
	defer g.sweeper.reviewing.Unlock()
	last := g.sweeper.reviewed
	if last.directory != nil && (now.directory.Version < last.directory.Version || now.gracesOver < last.gracesOver) {
		return nil // a later sweep has been reviewed already
	}
	ids, err := touchedBetween(g.store.Read(ctx), last, now)
	if err != nil {
		return fmt.Errorf("list the requests to review: %w", err)
	}
	var behind []string
	err = g.store.Read(ctx).EachOutline(ids, func(r *approval.Request, cards []approval.Card) error {
		if g.isBehind(r, now.directory) || abandoned(r, now.directory) {
			behind = append(behind, r.ID)
		}
		return g.reviewCards(ctx, r, cards, last.directory, now.directory)
	})
	if err != nil {
		return err
	}
	if err := g.lapse(ctx, behind); err != nil {
		return err
	}
	g.sweeper.reviewed = now
	return nil
}

// touchedBetween lists the open requests on which the changes between two sweeps may bear. Most
// changes bear on none: an inbox opens, a node joins, a token is made, the gate is paused.
func touchedBetween(read store.Reader, last, now swept) ([]string, error) {
	before, dir := last.directory, now.directory
	if before == nil || !sameEnrolment(before, dir) {
		return read.OpenIDs()
	}
	var ids []string
	var failure error
	add := func(more []string, err error) {
		ids = append(ids, more...)
		failure = cmp.Or(failure, err)
	}
	nodeGone := slices.ContainsFunc(before.Nodes, func(n approval.Node) bool { return !dir.HasNode(n.ID) })
	if nodeGone || now.gracesOver != last.gracesOver {
		add(read.OpenOnNodes())
	}
	if before.Version == dir.Version {
		return ids, failure
	}
	for _, token := range endedTokens(before, dir) {
		if token.IsTurn() {
			add(read.OpenOfTurn(token.ID, math.MaxInt32))
		} else if token.Agent != "" {
			add(read.OpenOfToken(token.ID))
		}
	}
	// A token or a person may have come and gone between the two. Only newer requests can be theirs.
	add(read.OpenAfter(last.lastEntry))
	return withoutRepeats(ids), failure
}

func withoutRepeats(ids []string) []string {
	listed := map[string]bool{}
	return slices.DeleteFunc(ids, func(id string) bool {
		repeat := listed[id]
		listed[id] = true
		return repeat
	})
}

// sameEnrolment reports whether the same people may decide, and are asked in the same chats.
func sameEnrolment(before, after *approval.Directory) bool {
	samePerson := func(a, b approval.Person) bool {
		a.Here, a.Away = b.Here, b.Away
		return reflect.DeepEqual(a, b)
	}
	sameChat := func(a, b approval.Chat) bool {
		a.Title, a.Problem = b.Title, b.Problem
		return reflect.DeepEqual(a, b)
	}
	return before == after || slices.EqualFunc(before.People, after.People, samePerson) && slices.EqualFunc(before.Chats, after.Chats, sameChat)
}

// endedTokens lists the tokens that have been revoked, or made to run out.
func endedTokens(before, after *approval.Directory) []approval.Token {
	expiries := map[string]time.Time{}
	for _, token := range after.Tokens {
		expiries[token.ID] = token.ExpiresAt
	}
	return slices.DeleteFunc(slices.Clone(before.Tokens), func(token approval.Token) bool {
		expiry, stored := expiries[token.ID]
		return stored && expiry.Equal(token.ExpiresAt)
	})
}

// reviewCards redraws the cards of a pending request that the directory has outdated, and sends one
// to each person who has newly come to decide it. Before is nil when the gate has just started.
func (g *Gate) reviewCards(ctx context.Context, r *approval.Request, cards []approval.Card, before, dir *approval.Directory) error {
	if !r.Pending() || len(g.config.Chats) == 0 && !r.Routed {
		return nil
	}
	outdated := r.Routed && before != nil && shownOf(r, cards, before) != shownOf(r, cards, dir)
	if !outdated && len(g.owedRoutes(r, cards, dir)) == 0 {
		return nil
	}
	_, err := g.update(ctx, r.ID, func(tx *store.Tx, current *approval.Request) error {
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
