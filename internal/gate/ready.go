package gate

import (
	"context"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

const readyTimeout = 2 * time.Second

// Ready is nil when the database answers and this node holds a lease. Its refusal names the
// cause, in words that anyone may read.
func (g *Gate) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	id := g.node.id()
	switch dir, err := g.store.Directory(ctx); {
	case err != nil:
		return approval.Refuse(api.CodeUnavailable, "the database does not answer; the gate's log says why")
	case !dir.HasNode(id):
		return approval.Refuse(api.CodeUnavailable, "this node holds no lease; it takes one as soon as it can write to the database")
	}
	return nil
}
