// Package cluster is one gate's place among those on a database: its lease, its lead and its health.
package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/secret"
	"github.com/assent/assent/internal/util/wake"
)

const (
	// LeaseLife is how long a silent node keeps its lease. With RenewInterval it bounds a takeover.
	LeaseLife = 8 * time.Second
	// RenewInterval is how often a node renews its lease, and looks for lapsed ones.
	RenewInterval = 2 * time.Second

	leaveTimeout = 3 * time.Second
)

// Node is safe for concurrent use. One that loses its lease goes on under a new id, so that
// nothing done under the old one can count again.
type Node struct {
	// Address names the machine and the port that this gate has bound. A lease from the same address
	// is a dead predecessor's, and ends at once.
	Address string

	store   *store.Store
	log     *slog.Logger
	id      atomic.Pointer[string]
	renewed wake.Signal
}

// NewNode returns a node that has no lease until Renew.
func NewNode(s *store.Store, address string, log *slog.Logger) *Node {
	node := &Node{Address: address, store: s, log: log}
	node.id.Store(new(""))
	return node
}

// ID names the lease that the node holds now. It is empty before the first Renew.
func (n *Node) ID() string { return *n.id.Load() }

// Renew keeps the lease, or takes a new one, and ends those that have lapsed. On a database that is
// not shared, the caller guarantees that no other gate runs, so every other lease is over.
func (n *Node) Renew(ctx context.Context) error {
	var id string
	err := n.store.Write(ctx, func(tx *store.Tx) error {
		if err := n.endLapsedLeases(tx); err != nil {
			return err
		}
		id = n.ID()
		if tx.Directory().HasNode(id) {
			return tx.RenewNode(id, LeaseLife)
		}
		id = secret.NewID()
		return tx.AddNode(id, n.Address, LeaseLife)
	})
	if err != nil {
		return fmt.Errorf("renew the lease: %w", err)
	}
	before := *n.id.Swap(&id)
	if before != "" && before != id {
		n.log.WarnContext(ctx, "this node lost its lease, and has taken a new one")
	}
	n.renewed.Fire()
	return nil
}

// endLapsedLeases never ends this node's: a lease that nobody else has ended is still good.
func (n *Node) endLapsedLeases(tx *store.Tx) error {
	lapsed, err := tx.LapsedNodes()
	if err != nil {
		return err
	}
	for _, other := range tx.Directory().Nodes {
		predecessor := n.ID() == "" && other.Address != "" && other.Address == n.Address
		over := !n.store.Shared() || predecessor || slices.Contains(lapsed, other.ID)
		if !over || other.ID == n.ID() {
			continue
		}
		if err := tx.DeleteNode(other.ID); err != nil {
			return err
		}
	}
	return nil
}

// KeepLease renews the lease until ctx ends. On a database that is not shared, that needs nothing.
func (n *Node) KeepLease(ctx context.Context) {
	if n.store.Shared() {
		clock.Repeat(ctx, n.store.Clock(), RenewInterval, n.log, "cannot renew this node's lease", n.Renew)
	}
}

// Leave gives up the lease, so that other nodes need not wait for it to lapse. Call it once all work
// under the lease has stopped. It works after ctx has ended.
func (n *Node) Leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	if id := n.ID(); id != "" {
		_ = n.store.Write(ctx, func(tx *store.Tx) error { return tx.DeleteNode(id) }) // or else it lapses
	}
}
