package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// Lead runs work whenever this node is the one that talks to the chat services, until ctx ends.
// Work's context ends when the lead is lost, and the store refuses writes under its guard from then on.
func (n *Node) Lead(ctx context.Context, work func(ctx context.Context, lead store.Guard)) {
	clock := n.store.Clock()
	for ctx.Err() == nil {
		renewed := n.renewed.Next()
		id := n.ID()
		leads, err := n.takeLead(ctx, id)
		if leads {
			n.leadAs(ctx, id, work)
			continue
		}
		var retry <-chan time.Time
		if err != nil {
			retry = clock.At(clock.Now().Add(RenewInterval))
		}
		select {
		case <-renewed:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// takeLead reports whether the node of this id leads now.
func (n *Node) takeLead(ctx context.Context, id string) (bool, error) {
	otherLeads := func(dir *approval.Directory) bool { return dir.Leader != "" && dir.Leader != id }
	if otherLeads(n.store.LastDirectory()) {
		return false, nil
	}
	leads := false
	err := n.store.Write(ctx, func(tx *store.Tx) error {
		leads = tx.Directory().HasNode(id) && !otherLeads(tx.Directory())
		if !leads {
			return nil
		}
		return tx.SetLeader(id)
	})
	return leads && err == nil, err
}

// leadAs runs work until ctx ends, or the node no longer has this id.
func (n *Node) leadAs(ctx context.Context, id string, work func(ctx context.Context, lead store.Guard)) {
	if n.store.Shared() {
		n.log.InfoContext(ctx, "this node now talks to the chat service")
	}
	leading, stop := context.WithCancel(ctx)
	var working sync.WaitGroup
	working.Go(func() { work(leading, store.Guard{Leader: id}) })
	defer working.Wait()
	defer stop()
	for {
		renewed := n.renewed.Next()
		if n.ID() != id {
			return
		}
		select {
		case <-renewed:
		case <-ctx.Done():
			return
		}
	}
}
