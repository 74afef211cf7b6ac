package cluster

import (
	"context"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/util/health"
)

const readyTimeout = 2 * time.Second

var noLease = health.Problem{
	Cause: health.NoLease, Message: "this node holds no lease; it takes one as soon as it can write to the database",
}

// Health checks the database and the lease, within 2 seconds, and returns the node's whole account.
func (n *Node) Health(ctx context.Context) health.Report {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	account := n.store.Health()
	before := account.State(health.Database)
	id := n.ID()
	if err := n.store.Check(ctx); err != nil {
		after := account.State(health.Database)
		if after.Cause != before.Cause {
			n.log.ErrorContext(ctx, "the database failed its check", "cause", after.Cause, "error", err)
		}
		return account.Report()
	}
	if n.store.LastDirectory().HasNode(id) {
		account.Worked(health.Lease)
	} else {
		account.Failed(health.Lease, noLease)
	}
	return account.Report()
}

// Ready is nil when the database can be read and written, and this node holds a lease. Its refusal
// names the cause, in words that anyone may read.
func (n *Node) Ready(ctx context.Context) error {
	if obstacle := n.Health(ctx).Obstacle(); obstacle.Failing() {
		return approval.Refuse(api.CodeUnavailable, "%s", obstacle.Message)
	}
	return ctx.Err() // a check that was called off shows nothing
}

// CountPending counts the pending requests on all nodes.
func (n *Node) CountPending(ctx context.Context) (int, error) {
	return n.store.Read(ctx).CountAllPending()
}
