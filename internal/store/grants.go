package store

import (
	"time"

	"github.com/assent/assent/internal/approval"
)

type grant = approval.Grant

var grants = newTable("grants",
	text("id", func(g *grant) *string { return &g.ID }),
	text("person", func(g *grant) *string { return &g.Person }),
	text("agent", func(g *grant) *string { return &g.Agent }),
	text("project", func(g *grant) *string { return &g.Project }),
	text("tool", func(g *grant) *string { return &g.Tool }),
	text("scope_kind", func(g *grant) *approval.ScopeKind { return &g.Scope.Kind }),
	text("scope_key", func(g *grant) *string { return &g.Scope.Key }),
	text("initiator", func(g *grant) *string { return &g.Initiator }),
	list("rules", func(g *grant) *[]string { return &g.Rules }),
	freeText("command", func(g *grant) *string { return &g.Command }),
	text("cwd", func(g *grant) *string { return &g.Cwd }),
	text("request_id", func(g *grant) *string { return &g.RequestID }),
	moment("created_at", func(g *grant) *time.Time { return &g.CreatedAt }),
	moment("expires_at", func(g *grant) *time.Time { return &g.ExpiresAt }),
)

// Grant finds a grant by its id, even one that has run out.
func (r Reader) Grant(id string) (approval.Grant, error) {
	if !storable(id) {
		return grant{}, ErrNotFound
	}
	return grants.one(r, `WHERE id = ?`, id)
}

// Grants lists the grants that last beyond now, newest first.
func (r Reader) Grants(now time.Time) ([]approval.Grant, error) {
	return grants.all(r, `WHERE expires_at > ? ORDER BY created_at DESC, id`, micros(now))
}

// GrantsLike lists the ids of the grants that have the agent, tool and scope of a request.
func (r Reader) GrantsLike(call *approval.Request) ([]string, error) {
	return column[string](r, `SELECT id FROM grants WHERE agent = ? AND tool = ? AND scope_key = ?`, call.Agent, call.Tool, call.Scope.Key)
}

// AddGrant stores a grant, and drops those that have run out.
func (tx *Tx) AddGrant(g approval.Grant) error {
	if err := tx.exec(`DELETE FROM grants WHERE expires_at <= ?`, micros(tx.Now)); err != nil {
		return err
	}
	return grants.insert(tx, &g)
}

// RevokeGrant ends a grant. Its history stays in the audit.
func (tx *Tx) RevokeGrant(g approval.Grant, by approval.Actor) error {
	if err := tx.exec(`DELETE FROM grants WHERE id = ?`, g.ID); err != nil {
		return err
	}
	e := by.Entry(approval.EventGrantRevoked, tx.Now)
	e.Agent, e.Tool, e.Detail = g.Agent, g.Tool, "grant "+g.ID+" from "+g.Person
	return tx.Audit(e)
}
