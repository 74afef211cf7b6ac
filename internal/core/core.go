// Package core connects the parts of one gate that every surface uses.
package core

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/cluster"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/query"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

// Core is all that a surface gets. It keeps the store to itself, so a surface reads through Views,
// and changes things through calls that check their caller.
type Core struct {
	Gate   *gate.Gate
	Keeper *directory.Keeper
	Views  *query.Views
	Board  *board.Board
	Node   *cluster.Node
	Clock  clock.Clock

	store *store.Store
}

// New makes the one core of a store. Address is the node's; see cluster.Node. A core that serves
// agents must take a lease with Node.Renew, and then Run.
func New(ctx context.Context, s *store.Store, address string, config gate.Config, log *slog.Logger) (*Core, error) {
	node := cluster.NewNode(s, address, log)
	g, err := gate.New(ctx, s, node, config, log)
	if err != nil {
		return nil, fmt.Errorf("start the gate: %w", err)
	}
	return &Core{Gate: g, Keeper: directory.New(s), Views: query.New(s, g), Board: board.New(s), Node: node, Clock: s.Clock(), store: s}, nil
}

// Run does the gate's own work and keeps its lease, until ctx ends.
func (c *Core) Run(ctx context.Context) {
	// The lease outlasts ctx, so that the actions that are finishing are not taken for cut off.
	leased, endLease := context.WithCancel(context.WithoutCancel(ctx))
	var lease sync.WaitGroup
	lease.Go(func() { c.Node.KeepLease(leased) })
	c.Gate.Run(ctx)
	endLease()
	lease.Wait()
}

// Wire is a request as the API shows it.
func (c *Core) Wire(r *approval.Request) api.Request { return r.Wire(c.store.LastDirectory()) }
