package gate

import (
	"context"
	"errors"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
)

// Submit stores a parked request, and returns it whatever its status. A repeat with the same
// idempotency key returns the first request as it stands now.
func (g *Gate) Submit(ctx context.Context, token approval.Token, in api.Submission, key string) (*approval.Request, error) {
	d, err := g.draft(ctx, token, in, key)
	if err != nil {
		return nil, err
	}
	g.judge(d, policy.Call{})
	return g.submit(ctx, token, d, nil)
}

// submitAndClaim stores a judged draft, and claims it in the same transaction if it is approved.
func (g *Gate) submitAndClaim(ctx context.Context, token approval.Token, d *draft) (*approval.Request, error) {
	own := claim{args: d.args, fingerprint: d.request.Fingerprint, key: d.request.IdempotencyKey}
	return g.submit(ctx, token, d, func(tx *store.Tx, r *approval.Request) error {
		if r.Status != api.StatusApproved {
			return nil
		}
		return g.take(tx, r, own)
	})
}

// submit stores a judged draft. If then is set, it runs on the request in the same transaction.
func (g *Gate) submit(
	ctx context.Context, token approval.Token, d *draft, then func(*store.Tx, *approval.Request) error,
) (*approval.Request, error) {
	if err := g.setScopes(d.request, d.args, d.verdict); err != nil {
		return nil, err
	}
	d.dropSecrets()
	var err error
	d.short, err = g.shortFormOf(d.request)
	if err != nil {
		return nil, err
	}
	defer g.callers.enter(d.request.ID, token.ID)()
	g.callers.setRules(d.request.ID, d.rules)
	g.fresh.expect(d.request.ID)
	var r *approval.Request
	err = g.store.Write(ctx, func(tx *store.Tx) (err error) {
		if err := checkMayAsk(tx, token.ID, d.request.Project); err != nil {
			return err
		}
		r, err = g.replay(tx, token, d.request)
		if err != nil {
			return err
		}
		if r == nil {
			r = d.request.Clone()
			r.CallerNodes = g.ownNodes(r)
			r.CreatedAt, r.ExpiresAt = tx.Now, tx.Now.Add(d.life).Truncate(time.Microsecond)
			r.PlanEscalations(tx.Now)
			if err := g.admit(tx, r, d); err != nil {
				return err
			}
		}
		if then == nil {
			return nil
		}
		return then(tx, r)
	}, g.aheadOfAdmission(d)...)
	if err != nil {
		g.fresh.drop(d.request.ID)
		return nil, err
	}
	if r.ID == d.request.ID && r.NeedsCaller() {
		return r, nil
	}
	// No commit clears these for a draft that was not stored: a repeat, or a denial that was only counted.
	g.fresh.drop(d.request.ID)
	g.callers.forget(d.request.ID)
	if !r.NeedsCaller() {
		return r, nil
	}
	defer g.callers.enter(r.ID, token.ID)()
	return r, g.recordCallerNode(ctx, r)
}

// aheadOfAdmission is what the storing of a draft will read.
func (g *Gate) aheadOfAdmission(d *draft) []store.Ahead {
	r := d.request
	ahead := []store.Ahead{g.store.AheadOfAdding(r)}
	if d.effect == policy.Ask {
		ahead = append(ahead, g.store.AheadOfAsking(r, r.Identity+r.Origin.Program, r.Identity))
	}
	return ahead
}

// checkMayAsk refuses a token that has ended, or has lost the project, since it was looked up.
func checkMayAsk(tx *store.Tx, tokenID, project string) error {
	if err := tx.Directory().CheckToken(tokenID, tx.Now); err != nil {
		return err
	}
	token, _ := tx.Directory().Token(tokenID)
	if !token.Covers(project) {
		return approval.Refuse(api.CodeForbidden, "this token's owner has just been limited to other projects; ask again, for one of theirs")
	}
	return nil
}

// replay returns the request that the draft's idempotency key already made, if any.
func (g *Gate) replay(tx *store.Tx, token approval.Token, draft *approval.Request) (*approval.Request, error) {
	if draft.IdempotencyKey == "" {
		return nil, nil
	}
	first, err := firstWithKey(tx.Reader, token, draft.IdempotencyKey, func(id string) (*approval.Request, error) { return g.current(tx, id) })
	if first == nil {
		return nil, err
	}
	// What was approved for the sandbox is no answer to a caller that would run it outside.
	sameCall := first.BodyFingerprint == draft.BodyFingerprint && (!first.Confined() || draft.Hook.Sandbox == first.Hook.Sandbox)
	// Nor is a call that may have been edited an answer to a caller that would run its own.
	sameCall = sameCall && (!first.Editable || draft.Editable)
	sameCall = sameCall && first.Detached == draft.Detached
	if !sameCall || !token.ActsOn(first, tx.Directory()) {
		return nil, errKeyReused()
	}
	return first, nil
}

// firstWithKey loads the request that a hashed key already made, if any. It refuses a token that may not see it.
func firstWithKey(
	read store.Reader, token approval.Token, hash string, load func(id string) (*approval.Request, error),
) (*approval.Request, error) {
	id, err := read.RequestIDByKey(token.Agent, hash)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	first, err := load(id)
	if err != nil {
		return nil, err
	}
	if !token.Sees(first) {
		return nil, errKeyReused()
	}
	return first, nil
}

func errKeyReused() *approval.Refusal {
	return approval.Refuse(api.CodeKeyReused, "this Idempotency-Key was used with another body; use a new key for a new call")
}

// admit gives a new request its first status, and stores it with its cards.
func (g *Gate) admit(tx *store.Tx, r *approval.Request, d *draft) error {
	routes, err := g.setInitialStatus(tx, r, d.effect)
	if err != nil {
		return err
	}
	d.short.applyIfUnasked(r)
	toStore, err := mayStore(tx, r)
	if !toStore {
		return err
	}
	backlog, err := g.checkRoom(tx, r)
	if err != nil {
		return err
	}
	requested := r.Entry(approval.EventRequested, approval.Actor{}, tx.Now)
	requested.Chat = r.Chat.String()
	if err := tx.AddRequest(r, requested); err != nil {
		return err
	}
	if !r.Pending() {
		return tx.AuditRequest(r, r.StateEntry(r.DecidedBy, tx.Now))
	}
	if r.HeldBy != "" {
		return nil
	}
	return addCards(tx, r, routes, backlog)
}

// smallArgs is the size up to which the limit on the number of pending requests is limit enough.
const smallArgs = 64 << 10

// checkRoom refuses a request that would stay open past its agent's limits, and counts the pending ones before it.
func (g *Gate) checkRoom(tx *store.Tx, r *approval.Request) (backlog int, err error) {
	unclaimed := r.Detached && r.Claimable() // it needs no person, and stays open until it is claimed or expires
	if !r.Pending() && !unclaimed {
		return 0, nil
	}
	load, err := tx.Load(r.Agent)
	if err != nil {
		return 0, err
	}
	switch {
	case unclaimed && load.Unclaimed >= g.config.PendingPerAgent:
		return 0, approval.Refuse(api.CodeTooMany, "agent %s already has %d approvals that it has not claimed; claim or cancel some, "+
			"or raise limits.pending_per_agent", r.Agent, load.Unclaimed)
	case unclaimed:
		return 0, nil
	case load.Pending >= g.config.PendingPerAgent:
		return 0, approval.Refuse(api.CodeTooMany, "agent %s already has %d pending requests; wait for them or cancel some, "+
			"or raise limits.pending_per_agent", r.Agent, load.Pending)
	case len(r.Args) > smallArgs && load.PendingBytes+len(r.Args) > g.config.PendingBytes:
		return 0, approval.Refuse(api.CodeTooMany, "agent %s already has %d MiB of arguments pending; wait for those requests or cancel some",
			r.Agent, load.PendingBytes>>20)
	}
	return load.Pending, nil
}

func addCards(tx *store.Tx, r *approval.Request, routes []approval.Route, backlog int) error {
	for _, route := range routes {
		if _, err := tx.AddCard(approval.Card{RequestID: r.ID, Route: route, Revision: r.Edit.Revision, Backlog: int64(backlog)}); err != nil {
			return err
		}
	}
	return nil
}
