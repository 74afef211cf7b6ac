package gate

import (
	"context"
	"errors"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/secret"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/toolcall"
)

// listedCommand is how much of a command a list of grants shows. Its request has the rest.
const listedCommand = 200

// grant stores the standing approval that a person gave on r, and settles what else it covers.
func (g *Gate) grant(tx *store.Tx, r *approval.Request, by approval.Actor) error {
	grant := approval.Grant{
		ID: secret.NewID(), Person: by.Person, Agent: r.Agent, Project: r.Project, Tool: r.Tool, Scope: r.Scope,
		Initiator: r.Initiator, Rules: r.Rules(), RequestID: r.ID,
		CreatedAt: tx.Now, ExpiresAt: tx.Now.Add(g.config.GrantLife),
	}
	if r.Scope.Kind != approval.ScopeTool {
		grant.Cwd = r.Cwd
		grant.Command = approval.Shorten(toolcall.Read(r.Args).Command, listedCommand)
	}
	if err := tx.AddGrant(grant); err != nil {
		return err
	}
	entry := r.Entry(approval.EventGrantCreated, by, tx.Now)
	entry.Detail = "grant " + grant.ID + ": always " + r.Scope.Label()
	if err := tx.AuditRequest(r, entry); err != nil {
		return err
	}
	return g.settleWaiting(tx, grant)
}

func (g *Gate) settleWaiting(tx *store.Tx, grant approval.Grant) error {
	ids, err := tx.PendingLike(grant)
	if err != nil {
		return err
	}
	for _, id := range ids {
		r, err := g.current(tx, id)
		if err != nil {
			return err
		}
		if r.Pending() && grant.Covers(r, tx.Directory(), tx.Now) {
			r.SettleByGrant(grant, tx.Now)
			if err := tx.SaveRequest(r, r.StateEntry(r.DecidedBy, tx.Now)); err != nil {
				return err
			}
		}
	}
	return nil
}

// settleByGrant approves a new request if a grant covers it.
func settleByGrant(tx *store.Tx, r *approval.Request) (bool, error) {
	ids, err := tx.GrantsLike(r)
	if err != nil {
		return false, err
	}
	for _, id := range ids {
		grant, err := tx.Grant(id)
		if err != nil {
			return false, err
		}
		if grant.Covers(r, tx.Directory(), tx.Now) {
			r.SettleByGrant(grant, tx.Now)
			return true, nil
		}
	}
	return false, nil
}

// RevokeGrant ends a grant. Any person may, since that only takes permission away.
func (g *Gate) RevokeGrant(ctx context.Context, who Who, id string) (approval.Grant, error) {
	var grant approval.Grant
	err := g.store.Write(ctx, func(tx *store.Tx) error {
		_, actor, err := who.identify(tx)
		if err != nil {
			return err
		}
		if grant, err = tx.Grant(id); errors.Is(err, store.ErrNotFound) {
			return approval.Refuse(api.CodeNotFound, "there is no grant with that id; list them with `assent grants list`")
		} else if err != nil {
			return err
		}
		return tx.RevokeGrant(grant, actor)
	})
	return grant, err
}
