package gate

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

const (
	// LeaseLife is how long a silent node keeps its lease. With RenewInterval it bounds a takeover.
	LeaseLife = 8 * time.Second
	// RenewInterval is how often a node renews its lease, and looks for lapsed ones.
	RenewInterval = 2 * time.Second
	leaveTimeout  = 3 * time.Second
)

// node is this gate's place among those on its database. A node that loses its lease goes on
// under a new id, so that nothing done under the old one can count again.
type node struct {
	current atomic.Pointer[string]
	renewed signal
}

// id is empty for a gate that has not joined.
func (n *node) id() string {
	if id := n.current.Load(); id != nil {
		return *id
	}
	return ""
}

// Join takes a lease. Call it before serving. On a database that is not shared, the caller
// guarantees that no other gate runs, and every other lease is over.
func (g *Gate) Join(ctx context.Context) error { return g.Renew(ctx) }

// Renew keeps the lease, or takes a new one, and ends those that have lapsed. Run calls it.
func (g *Gate) Renew(ctx context.Context) error {
	var id string
	err := g.store.Write(ctx, func(tx *store.Tx) error {
		id = g.node.id()
		lapsed, err := g.lapsedNodes(tx)
		if err != nil {
			return err
		}
		for _, other := range lapsed {
			if err := tx.DeleteNode(other); err != nil {
				return err
			}
		}
		if !tx.Directory().HasNode(id) {
			id = secret.NewID()
			return tx.AddNode(id, g.config.Place, LeaseLife)
		}
		if err := g.shareWatchers(tx); err != nil {
			return err
		}
		return tx.RenewNode(id, LeaseLife)
	})
	if err != nil {
		return err
	}
	if before := g.node.id(); before != "" && before != id {
		g.log.WarnContext(ctx, "this node lost its lease, and has taken a new one")
	}
	g.node.current.Store(&id)
	g.node.renewed.fire()
	return nil
}

// lapsedNodes never lists this node: a lease that nobody has ended is still good.
func (g *Gate) lapsedNodes(tx *store.Tx) (ids []string, err error) {
	if g.store.Shared() {
		ids, err = tx.LapsedNodes()
	}
	for _, n := range tx.Directory().Nodes {
		predecessor := g.node.id() == "" && n.Place != "" && n.Place == g.config.Place
		if !g.store.Shared() || predecessor {
			ids = append(ids, n.ID)
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == g.node.id() }), err
}

// Leave gives up the lease once all work under it has stopped, so that other nodes need not wait
// for it to lapse. It works after ctx has ended.
func (g *Gate) Leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	if id := g.node.id(); id != "" {
		_ = g.store.Write(ctx, func(tx *store.Tx) error { return tx.DeleteNode(id) }) // or else it lapses
	}
}

// shareWatchers lets other nodes count this node's open terminals and inboxes as surfaces.
func (g *Gate) shareWatchers(tx *store.Tx) error {
	id, watching := g.node.id(), g.watchers.list()
	differs := func(n approval.Node) bool { return n.ID == id && !slices.Equal(n.Watching, watching) }
	if !g.store.Shared() || !slices.ContainsFunc(tx.Directory().Nodes, differs) {
		return nil
	}
	return tx.SetWatching(id, watching)
}

// ownNodes is the CallerNodes of a request that this node has just been given.
func (g *Gate) ownNodes(r *approval.Request) []string {
	if id := g.node.id(); id != "" && r.NeedsCaller() && g.store.Shared() {
		return []string{id}
	}
	return nil
}

// vouch tells other nodes that the request's caller is in contact with this one, which from then
// on answers for its grace. That is one write for a caller, however long it waits.
func (g *Gate) vouch(ctx context.Context, r *approval.Request) error {
	own := g.ownNodes(r)
	if len(own) == 0 || slices.Contains(r.CallerNodes, own[0]) {
		return nil
	}
	_, err := g.update(ctx, r.ID, func(tx *store.Tx, r *approval.Request) error {
		r.CallerNodes = append(g.otherVouchers(r, tx.Directory()), own...)
		return tx.SaveRequest(r)
	})
	return err
}

func (g *Gate) otherVouchers(r *approval.Request, dir *approval.Directory) []string {
	return slices.DeleteFunc(slices.Clone(r.CallerNodes), func(id string) bool { return id == g.node.id() || !dir.HasNode(id) })
}

// callerGone reports whether the caller's grace has lapsed on every node.
func (g *Gate) callerGone(r *approval.Request, dir *approval.Directory) bool {
	return r.NeedsCaller() && g.callers.gone(r.ID, dir) && len(g.otherVouchers(r, dir)) == 0
}

// callerHeard reports whether some running node has heard from the caller. A gate that has
// not joined ends no leases, so it takes no node's word.
func (g *Gate) callerHeard(r *approval.Request, dir *approval.Directory) bool {
	return g.callers.heardFrom(r.ID) || (g.node.id() != "" && len(g.otherVouchers(r, dir)) > 0)
}
