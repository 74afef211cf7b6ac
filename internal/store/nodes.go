package store

import (
	"context"
	"errors"
	"time"

	"github.com/assent/assent/internal/approval"
)

type node = approval.Node

var nodes = newTable("nodes",
	text("id", func(n *node) *string { return &n.ID }),
	text("place", func(n *node) *string { return &n.Address }),
	list("watching", func(n *node) *[]string { return &n.Watching }),
)

// AddNode gives a node a lease.
func (tx *Tx) AddNode(id, place string, life time.Duration) error {
	return tx.changeDirectory(`INSERT INTO nodes (id, place, watching, expires_at) VALUES (?, ?, '[]', ?)`, id, place, micros(tx.Now.Add(life)))
}

// RenewNode extends a node's lease.
func (tx *Tx) RenewNode(id string, life time.Duration) error {
	tx.quiet++
	return tx.exec(`UPDATE nodes SET expires_at = ? WHERE id = ?`, micros(tx.Now.Add(life)), id)
}

// LapsedNodes lists the nodes whose leases have run out.
func (tx *Tx) LapsedNodes() ([]string, error) {
	return column[string](tx.Reader, `SELECT id FROM nodes WHERE expires_at <= ?`, micros(tx.Now))
}

// DeleteNode ends a node's lease, and with it its lead and the tokens of its chat turns.
func (tx *Tx) DeleteNode(id string) error {
	if err := tx.exec(`DELETE FROM tokens WHERE node = ?`, id); err != nil {
		return err
	}
	if err := tx.exec(`UPDATE gate SET leader = '' WHERE leader = ?`, id); err != nil {
		return err
	}
	return tx.changeDirectory(`DELETE FROM nodes WHERE id = ?`, id)
}

// SetWatching stores the tokens of a node's open terminals and inboxes.
func (tx *Tx) SetWatching(id string, tokenIDs []string) error {
	return tx.changeDirectory(`UPDATE nodes SET watching = ? WHERE id = ?`, storedList[string](tokenIDs), id)
}

// SetLeader names the node that talks to the chat service.
func (tx *Tx) SetLeader(id string) error { return tx.changeDirectory(`UPDATE gate SET leader = ?`, id) }

// ErrNotLeader is the result of a write under a lead that has been lost.
var ErrNotLeader = errors.New("this node no longer holds the lease to talk to the chat service")

type leaderKey struct{}

// AsLeader makes every Write that is given the returned context fail unless the node still leads.
// The check is in the write's own transaction, so it holds for a process that was frozen meanwhile.
func AsLeader(ctx context.Context, nodeID string) context.Context {
	return context.WithValue(ctx, leaderKey{}, nodeID)
}

// CheckLead returns ErrNotLeader if ctx comes from AsLeader, and the directory has another leader.
func CheckLead(ctx context.Context, dir *approval.Directory) error {
	if leader, ok := ctx.Value(leaderKey{}).(string); ok && dir.Leader != leader {
		return ErrNotLeader
	}
	return nil
}

func fenced(ctx context.Context, change func(*Tx) error) func(*Tx) error {
	return func(tx *Tx) error {
		if err := CheckLead(ctx, tx.directory); err != nil {
			return err
		}
		return change(tx)
	}
}
