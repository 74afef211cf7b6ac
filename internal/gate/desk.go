package gate

import (
	"context"
	"slices"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// NodeID names the lease that this gate holds now. A gate that restarts has another.
func (g *Gate) NodeID() string { return g.node.id() }

// EachPending shows a person the pending requests, oldest first. It holds one in memory at a time,
// and no connection while visit runs.
func (g *Gate) EachPending(ctx context.Context, token approval.Token, visit func(*approval.Request) error) error {
	if err := requirePerson(token); err != nil {
		return err
	}
	return eachPending(g.store.Read(ctx), func(r *approval.Request) error {
		if !r.Pending() {
			return nil
		}
		return visit(r)
	})
}

// EachRecentDecision is EachPending for up to limit requests that people decided, the latest
// decision first. It looks among the newest store.MaxPageSize such requests.
func (g *Gate) EachRecentDecision(ctx context.Context, token approval.Token, limit int, visit func(*approval.Request) error) error {
	if err := requirePerson(token); err != nil {
		return err
	}
	read := g.store.Read(ctx)
	decided, _, err := read.Digests(store.RequestFilter{Answered: true, Page: store.Page{Limit: store.MaxPageSize}})
	if err != nil {
		return err
	}
	slices.SortStableFunc(decided, func(a, b store.Digest) int { return b.DecidedAt.Compare(a.DecidedAt) })
	for _, d := range decided[:min(limit, len(decided))] {
		r, err := read.RequestAt(d.Seq)
		if err == nil {
			err = visit(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
