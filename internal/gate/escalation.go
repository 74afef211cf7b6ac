package gate

import (
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// escalate stores the escalations of a request whose time has come, and asks the people that they add.
func (g *Gate) escalate(tx *store.Tx, r *approval.Request) error {
	dir := tx.Directory()
	entries, changed := r.Escalate(tx.Now, dir)
	if !changed {
		return nil
	}
	r.Seen = r.Seen || g.watched(r, dir)
	if err := tx.SaveRequest(r, entries...); err != nil {
		return err
	}
	return g.sendOwedCards(tx, r)
}

// isBehind reports whether current would change a request. It leaves the request as it is.
func (g *Gate) isBehind(r *approval.Request, dir *approval.Directory) bool {
	trial, now := r.Clone(), g.clock.Now()
	if awaitsChore(r, dir) || trial.Lapse(now, g.callerGone(r, dir), dir) {
		return true
	}
	_, escalates := trial.Escalate(now, dir)
	return escalates
}

// escalationWillReach reports whether a request that nobody can be shown now is worth keeping: an
// escalation is to come, and adds someone who is watching, or a chat that has had no card.
func (g *Gate) escalationWillReach(r *approval.Request, cards []approval.Card, dir *approval.Directory) bool {
	if !r.WillEscalate() {
		return false
	}
	later := r.OnceEscalated()
	return g.watched(later, dir) || len(later.RoutesOwed(later.Routes(dir, g.config.Chats), cards, dir)) > 0
}

// owedRoutes lists the chats that lack a card for someone who may decide a request now.
func (g *Gate) owedRoutes(r *approval.Request, cards []approval.Card, dir *approval.Directory) []approval.Route {
	if !r.Pending() || r.HeldBy != "" {
		return nil
	}
	return r.RoutesOwed(r.Routes(dir, g.config.Chats), cards, dir)
}

// sendOwedCards gives a card to everyone who may decide a request, and has had none. A repeat, on any node, sends nothing.
func (g *Gate) sendOwedCards(tx *store.Tx, r *approval.Request) error {
	cards, err := tx.CardsOf(r.ID)
	if err != nil {
		return err
	}
	routes := g.owedRoutes(r, cards, tx.Directory())
	if len(routes) == 0 {
		return nil
	}
	r.Routed = true
	if err := tx.SaveRequest(r); err != nil {
		return err
	}
	backlog := 0
	if len(cards) > 0 { // so that one agent's burst does not go before the others' cards the second time
		backlog = int(cards[0].Backlog)
	}
	return addCards(tx, r, routes, backlog)
}
