package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// When a node stops or dies, its open terminals and inboxes reconnect, and an agent may get there
// before them. So each node keeps its watchers in a roster that outlasts it. Another node, or the
// next start, takes them over and expects them for a while. Meanwhile their requests wait.

// WatcherGrace is how long a terminal or an inbox has to reconnect, once its node is known to be gone.
const WatcherGrace = 30 * time.Second

const rosterNote = "watchers"

// roster maps a node to the tokens of the watchers that it has, or expects.
type roster map[string][]string

func (w *watchers) expect(tokenIDs []string, until time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.expected == nil {
		w.expected = map[string]time.Time{}
	}
	for _, id := range tokenIDs {
		w.expected[id] = until
	}
}

// openOrExpected returns the tokens that belong in this node's part of the roster, sorted.
func (w *watchers) openOrExpected(now time.Time) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	tokenIDs := slices.Clone(w.tokenIDs)
	for id, until := range w.expected {
		if now.Before(until) {
			tokenIDs = append(tokenIDs, id)
		}
	}
	slices.Sort(tokenIDs)
	return slices.Compact(tokenIDs)
}

func (w *watchers) anyOverdue(now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, until := range w.expected {
		if !now.Before(until) {
			return true
		}
	}
	return false
}

func (w *watchers) forgetOverdue(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.expected, func(_ string, until time.Time) bool { return !now.Before(until) })
}

// storeWatchers brings this node's part of the roster up to date, and takes over the parts of
// nodes that have gone. A gate that holds no lease leaves the roster alone.
func (g *Gate) storeWatchers(tx *store.Tx) error {
	self := g.node.ID()
	if !tx.Directory().HasNode(self) {
		return nil
	}
	if err := g.shareWatchers(tx); err != nil {
		return err
	}
	var before roster
	if err := tx.ReadJSONNote(rosterNote, &before); err != nil {
		return err
	}
	after := roster{}
	for node, tokenIDs := range before {
		if !tx.Directory().HasNode(node) {
			g.watchers.expect(tokenIDs, g.clock.Now().Add(WatcherGrace))
		} else if node != self {
			after[node] = tokenIDs
		}
	}
	own := g.watchers.openOrExpected(g.clock.Now())
	if len(own) > 0 {
		after[self] = own
	}
	if maps.EqualFunc(before, after, slices.Equal) {
		return nil
	}
	return tx.SetJSONNote(rosterNote, after)
}

// endIfNoSurface makes a request undeliverable if it has no chat and no watcher, and none who may
// decide it is expected, now or after an escalation. The caller saves it.
func (g *Gate) endIfNoSurface(tx *store.Tx, r *approval.Request) error {
	if r.Routed || r.Seen || g.escalationWillReach(r, nil, tx.Directory()) {
		return nil
	}
	var stored roster
	if err := tx.ReadJSONNote(rosterNote, &stored); err != nil {
		return err
	}
	dir := tx.Directory()
	for _, tokenIDs := range stored {
		if g.anyMayDecide(tokenIDs, r.OnceEscalated(), dir) {
			return nil
		}
	}
	r.End(api.StatusUndeliverable, api.ReasonNoSurface, g.surfaceDetail(r, dir), tx.Now)
	return nil
}

// sweepWatchers starts the grace of watchers whose node has gone, and ends the requests that
// waited for one in vain. It makes no query unless the nodes have changed or a grace is over.
func (g *Gate) sweepWatchers(ctx context.Context, dir *approval.Directory) error {
	if !dir.HasNode(g.node.ID()) {
		return nil
	}
	var nodes []string
	for _, n := range dir.Nodes {
		nodes = append(nodes, n.ID)
	}
	now := g.clock.Now()
	overdue := g.watchers.anyOverdue(now)
	if !overdue && slices.Equal(nodes, g.watchers.sweptNodes) {
		return nil
	}
	err := g.store.Write(ctx, func(tx *store.Tx) error {
		if err := g.storeWatchers(tx); err != nil {
			return err
		}
		if !overdue {
			return nil
		}
		return g.beginChore(tx, approval.Chore{Kind: approval.ChoreEndUnseen})
	})
	if err != nil {
		return fmt.Errorf("update the roster of watchers: %w", err)
	}
	g.watchers.forgetOverdue(now)
	g.watchers.sweptNodes = nodes
	return nil
}

// endIfUnseen ends a request that has waited in vain for a watcher.
func (g *Gate) endIfUnseen(tx *store.Tx, r *approval.Request) error {
	if !r.Pending() {
		return nil
	}
	if err := tx.RecallSeen(r); err != nil {
		return err
	}
	if err := g.endIfNoSurface(tx, r); err != nil {
		return err
	}
	if r.Pending() {
		return tx.SaveRequest(r)
	}
	return tx.SaveTransition(r)
}

// shareWatchers lets other nodes count this node's open terminals and inboxes as surfaces.
func (g *Gate) shareWatchers(tx *store.Tx) error {
	id, watching := g.node.ID(), g.watchers.list()
	differs := func(n approval.Node) bool { return n.ID == id && !slices.Equal(n.Watching, watching) }
	if !g.store.Shared() || !slices.ContainsFunc(tx.Directory().Nodes, differs) {
		return nil
	}
	return tx.SetWatching(id, watching)
}
