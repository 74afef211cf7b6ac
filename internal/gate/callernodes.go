package gate

import (
	"context"
	"slices"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// ownNodes is the CallerNodes of a request that this node has just been given.
func (g *Gate) ownNodes(r *approval.Request) []string {
	if id := g.node.ID(); id != "" && r.NeedsCaller() && g.store.Shared() {
		return []string{id}
	}
	return nil
}

// recordCallerNode tells other nodes that the request's caller is in contact with this one, which from then
// on answers for its grace. That is one write for a caller, however long it waits.
func (g *Gate) recordCallerNode(ctx context.Context, r *approval.Request) error {
	own := g.ownNodes(r)
	if len(own) == 0 || slices.Contains(r.CallerNodes, own[0]) {
		return nil
	}
	_, err := g.update(ctx, r.ID, func(tx *store.Tx, r *approval.Request) error {
		r.CallerNodes = append(g.otherCallerNodes(r, tx.Directory()), own...)
		return tx.SaveRequest(r)
	})
	return err
}

func (g *Gate) otherCallerNodes(r *approval.Request, dir *approval.Directory) []string {
	return slices.DeleteFunc(slices.Clone(r.CallerNodes), func(id string) bool { return id == g.node.ID() || !dir.HasNode(id) })
}

// callerGone reports whether the caller's grace has lapsed on every node.
func (g *Gate) callerGone(r *approval.Request, dir *approval.Directory) bool {
	return r.NeedsCaller() && g.callers.gone(r.ID, dir) && len(g.otherCallerNodes(r, dir)) == 0
}

// callerHeard reports whether some running node has heard from the caller. A gate that has
// not joined ends no leases, so it takes no node's word.
func (g *Gate) callerHeard(r *approval.Request, dir *approval.Directory) bool {
	return g.callers.heardFrom(r.ID) || (g.node.ID() != "" && len(g.otherCallerNodes(r, dir)) > 0)
}
