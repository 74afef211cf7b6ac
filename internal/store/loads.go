package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Load is what an agent has open. It is counted as requests change, so reading it costs the same
// however many there are.
type Load struct {
	Pending      int
	PendingBytes int // of their arguments
	Unclaimed    int // detached requests whose approvals wait for the agent
}

func (l Load) plus(other Load, times int) Load {
	return Load{
		Pending:      l.Pending + times*other.Pending,
		PendingBytes: l.PendingBytes + times*other.PendingBytes,
		Unclaimed:    l.Unclaimed + times*other.Unclaimed,
	}
}

// shareOfLoad is what one request adds. Nil stands for one that is not stored yet.
func shareOfLoad(r *request) Load {
	switch {
	case r == nil:
		return Load{}
	case r.Pending():
		return Load{Pending: 1, PendingBytes: len(r.Args)}
	case r.Detached && r.Claimable():
		return Load{Unclaimed: 1}
	}
	return Load{}
}

func loadOf(agent string) lookup {
	return lookup{
		about: subject{ofOthers, agent}, args: []any{agent},
		query: `SELECT pending, pending_bytes, unclaimed FROM agent_loads WHERE agent = ?`,
	}
}

// Load is an agent's load, as this transaction has left it so far.
func (tx *Tx) Load(agent string) (Load, error) {
	stored, known := tx.storedLoads[agent]
	if !known {
		err := tx.lookUp(loadOf(agent), &stored.Pending, &stored.PendingBytes, &stored.Unclaimed)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return Load{}, fmt.Errorf("read what agent %s has open: %w", agent, err)
		}
		tx.storedLoads[agent] = stored
	}
	return stored.plus(tx.addedLoads[agent], 1), nil
}

// countChange notes what a write of a request does to its agent's load.
func (tx *Tx) countChange(before, after *request) {
	added := tx.addedLoads[after.Agent]
	tx.addedLoads[after.Agent] = added.plus(shareOfLoad(after), 1).plus(shareOfLoad(before), -1)
}

// saveLoads is one statement for each agent whose load the transaction has changed.
func (tx *Tx) saveLoads() error {
	for _, agent := range slices.Sorted(maps.Keys(tx.addedLoads)) {
		added := tx.addedLoads[agent]
		if added == (Load{}) {
			continue
		}
		err := tx.execute(`INSERT INTO agent_loads (agent, pending, pending_bytes, unclaimed) VALUES (?, ?, ?, ?)
			ON CONFLICT (agent) DO UPDATE SET pending = agent_loads.pending + excluded.pending,
			pending_bytes = agent_loads.pending_bytes + excluded.pending_bytes, unclaimed = agent_loads.unclaimed + excluded.unclaimed`,
			agent, added.Pending, added.PendingBytes, added.Unclaimed)
		if err != nil {
			return fmt.Errorf("store what agent %s has open: %w", agent, err)
		}
	}
	return nil
}

// CountAllPending counts the pending requests of all agents.
func (r Reader) CountAllPending() (count int, err error) {
	err = r.row(`SELECT coalesce(sum(pending), 0) FROM agent_loads`, nil, &count)
	return count, err
}
