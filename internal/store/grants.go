package store

import (
	"time"

	"github.com/assent/assent/api"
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
	text("program", func(g *grant) *string { return &g.Program }),
	text("scope_name", func(g *grant) *string { return &g.Name }),
	text("session", func(g *grant) *string { return &g.Session }),
	text("token_id", func(g *grant) *string { return &g.TokenID }),
	flag("leaves_sandbox", func(g *grant) *bool { return &g.LeavesSandbox }),
	flag("unbound", func(g *grant) *bool { return &g.Unbound }),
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

// GrantsLike lists the grants that might cover a request: those with its agent, tool and scope, and
// those of its session.
func (r Reader) GrantsLike(call *approval.Request) ([]approval.Grant, error) {
	var found []approval.Grant
	for _, l := range grantsLike(call) {
		some, err := grants.allOf(r, l)
		if err != nil {
			return nil, err
		}
		found = append(found, some...)
	}
	return found, nil
}

func grantsLike(call *approval.Request) []lookup {
	always := lookup{
		about: subject{ofOthers, call.Scope.Key}, args: []any{call.Agent, call.Tool, call.Scope.Key, call.UnboundKey},
		query: grants.selectFrom + `WHERE agent = ? AND tool = ? AND scope_key IN (?, ?)`,
	}
	if len(call.Kinds) == 0 {
		return []lookup{always}
	}
	return []lookup{always, sessionGrants(call.Agent, call.Session)}
}

// SessionGrants lists the grants that end with an agent's session, newest first.
func (r Reader) SessionGrants(agent, session string) ([]approval.Grant, error) {
	return grants.allOf(r, sessionGrants(agent, session))
}

func sessionGrants(agent, session string) lookup {
	return lookup{
		about: subject{ofOthers, session}, args: []any{agent, session},
		query: grants.selectFrom + `WHERE agent = ? AND session = ? AND scope_kind = 'session' ORDER BY created_at DESC, id`,
	}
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
	return tx.RevokeGrantFor(g, by, "")
}

// RevokeGrantFor is RevokeGrant for a grant that ends because something else did.
func (tx *Tx) RevokeGrantFor(g approval.Grant, by approval.Actor, reason api.Reason) error {
	if err := tx.exec(`DELETE FROM grants WHERE id = ?`, g.ID); err != nil {
		return err
	}
	e := by.Entry(approval.EventGrantRevoked, tx.Now)
	e.Agent, e.Tool, e.Project = g.Agent, g.Tool, g.Project
	e.Detail = "grant " + g.ID + " from " + g.Person
	e.Reason = string(reason)
	return tx.Audit(e)
}
