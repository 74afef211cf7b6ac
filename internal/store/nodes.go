package store

import (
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
	return tx.exec(`UPDATE nodes SET expires_at = ? WHERE id = ?`, micros(tx.Now.Add(life)), id)
}

// LapsedNodes lists the nodes whose leases have run out.
func (tx *Tx) LapsedNodes() ([]string, error) {
	return column[string](tx.Reader, `SELECT id FROM nodes WHERE expires_at <= ?`, micros(tx.Now))
}

// DeleteNode ends a node's lease, and with it its lead, its hold on callbacks and the tokens of its chat turns.
func (tx *Tx) DeleteNode(id string) error {
	if err := tx.exec(`UPDATE callbacks SET sender = '' WHERE sender = ? AND sender <> ''`, id); err != nil {
		return err
	}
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
