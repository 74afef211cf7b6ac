package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

// listedCommand is how much of a command a list of grants shows. Its request has the rest.
const listedCommand = 200

// newGrant is what every grant that a person gives on r has.
func newGrant(r *approval.Request, by approval.Actor, now time.Time) approval.Grant {
	return approval.Grant{
		ID: secret.NewID(), Person: by.Person, Agent: r.Agent, Program: r.Origin.Program, Project: r.Project, Tool: r.Tool,
		Initiator: r.Initiator, LeavesSandbox: r.LeavesSandbox, RequestID: r.ID, CreatedAt: now,
	}
}

// grantAlways follows a press of "Always" on r.
func (g *Gate) grantAlways(tx *store.Tx, r *approval.Request, by approval.Actor) error {
	grant := newGrant(r, by, tx.Now)
	grant.Scope, grant.Name, grant.Rules = r.Scope, r.ScopeName, r.Rules()
	grant.ExpiresAt = tx.Now.Add(g.config.GrantLife)
	if slices.Contains([]approval.ScopeKind{approval.ScopeCommand, approval.ScopeCall, approval.ScopeFiles}, r.Scope.Kind) {
		grant.Cwd = r.Cwd
		grant.Command = approval.Shorten(toolcall.Read(r.Args).Command, listedCommand)
	}
	words := "always " + r.Scope.Label()
	if grant.Name != "" {
		words += ": " + grant.Name
	}
	return g.addGrant(tx, r, grant, by, words)
}

// grantSession follows a press of "For this session" on r, which must offer it.
func (g *Gate) grantSession(tx *store.Tx, r *approval.Request, by approval.Actor) error {
	kind, _ := r.SessionOffer()
	grant := newGrant(r, by, tx.Now)
	grant.Scope = approval.Scope{Kind: approval.ScopeSession, Key: kind.Key}
	grant.Name, grant.Rules = kind.Words, kind.Rules
	grant.Session, grant.TokenID = r.Session, r.TokenID
	grant.ExpiresAt = tx.Now.Add(approval.SessionGrantLife)
	return g.addGrant(tx, r, grant, by, "for this session: "+kind.Words)
}

// addGrant stores a grant that was given on r, and applies it to the requests that wait.
func (g *Gate) addGrant(tx *store.Tx, r *approval.Request, grant approval.Grant, by approval.Actor, words string) error {
	if err := tx.AddGrant(grant); err != nil {
		return fmt.Errorf("store a grant: %w", err)
	}
	entry := r.Entry(approval.EventGrantCreated, by, tx.Now)
	entry.Detail = "grant " + grant.ID + ": " + words
	if err := tx.AuditRequest(r, entry); err != nil {
		return err
	}
	if grant.Scope.Kind == approval.ScopeSession {
		return g.beginChore(tx, approval.Chore{Kind: approval.ChoreApplySessionGrant, Agent: grant.Agent, Project: grant.Project, Session: grant.Session})
	}
	return g.beginChore(tx, approval.Chore{
		Kind: approval.ChoreApplyGrant, Agent: grant.Agent, Project: grant.Project, Tool: grant.Tool, ScopeKey: grant.Scope.Key,
	})
}

func applyGrantsToWaiting(tx *store.Tx, r *approval.Request) error {
	if !r.Pending() {
		return nil
	}
	offered := r.OfferedKind
	if err := applyGrants(tx, r); err != nil {
		return err
	}
	if !r.Pending() {
		return tx.SaveRequest(r, r.StateEntry(r.DecidedBy, tx.Now))
	}
	if r.OfferedKind == offered {
		return nil
	}
	kind, _ := r.SessionOffer()
	entry := r.Entry(approval.EventGrantOffered, approval.Actor{}, tx.Now) // which tells every surface of the new button
	entry.Detail = "for this session: " + kind.Words
	return tx.SaveRequest(r, entry)
}

// applyGrants approves a pending request if grants cover it. Otherwise it offers "For this session",
// if one more would. It does not store the request.
func applyGrants(tx *store.Tx, r *approval.Request) error {
	grants, err := tx.GrantsLike(r)
	if err != nil {
		return fmt.Errorf("look for grants that cover a request: %w", err)
	}
	covering := r.CoveringGrants(grants, tx.Directory(), tx.Now)
	if len(covering) > 0 {
		r.ApproveByGrants(covering, tx.Now)
		return nil
	}
	r.OfferSession(grants, tx.Directory(), tx.Now)
	return nil
}
