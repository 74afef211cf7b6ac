package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// Submit stores a parked request, and returns it whatever its status. A repeat with the same
// idempotency key returns the first request as it stands now.
func (g *Gate) Submit(ctx context.Context, token approval.Token, in api.Submission, key string) (*approval.Request, error) {
	draft, err := g.draft(token, in, key)
	if err != nil {
		return nil, err
	}
	life := g.config.Expires
	if in.ExpiresIn > 0 {
		life = min(life, time.Duration(in.ExpiresIn))
	}
	defer g.callers.enter(draft.ID)()

	var r *approval.Request
	err = g.store.Write(ctx, func(tx *store.Tx) (err error) {
		if _, err := stillValid(tx, token.ID); err != nil {
			return err
		}
		if r, err = g.replay(tx, token, draft); r != nil || err != nil {
			return err
		}
		r = draft.Clone()
		r.CreatedAt, r.ExpiresAt = tx.Now, tx.Now.Add(life).Truncate(time.Microsecond)
		if err := nameInitiator(r, in.Initiator, tx.Directory()); err != nil {
			return err
		}
		return g.admit(tx, r)
	})
	if err != nil {
		return nil, err
	}
	if r.ID != draft.ID && r.NeedsCaller() {
		g.callers.enter(r.ID)()
	}
	return r, nil
}

// replay returns the request that the draft's idempotency key already made, if any.
func (g *Gate) replay(tx *store.Tx, token approval.Token, draft *approval.Request) (*approval.Request, error) {
	if draft.IdempotencyKey == "" {
		return nil, nil
	}
	first, err := tx.RequestByKey(draft.Agent, draft.IdempotencyKey)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	case first.BodyFingerprint != draft.BodyFingerprint || !token.Sees(first):
		return nil, errKeyReused()
	}
	return g.current(tx, first.ID)
}

func errKeyReused() *approval.Refusal {
	return approval.Refuse(api.CodeKeyReused, "this Idempotency-Key was used with another body; use a new key for a new call")
}

// nameInitiator gives an enrolled initiator their enrolled name. A host with an owner may name
// nobody else.
func nameInitiator(r *approval.Request, named string, dir *approval.Directory) error {
	if person, enrolled := dir.PersonByRef(r.Initiator); enrolled {
		r.Initiator = person.Name
	}
	if person, enrolled := dir.PersonByRef(named); enrolled {
		named = person.Name
	}
	if named != "" && !strings.EqualFold(named, r.Initiator) {
		return approval.Refuse(api.CodeForbidden,
			"every request of this token is %s's; leave initiator out, or use a host token without an owner", r.Initiator)
	}
	return nil
}

// admit gives a new request its first status, and stores it with its cards.
func (g *Gate) admit(tx *store.Tx, r *approval.Request) error {
	routes, err := g.triage(tx, r)
	if err != nil {
		return err
	}
	if r.Pending() {
		pending, err := tx.CountPending(r.Agent)
		if err != nil {
			return err
		}
		if pending >= g.config.PendingPerAgent {
			return approval.Refuse(api.CodeTooMany, "agent %s already has %d pending requests; wait for them or cancel some, "+
				"or raise limits.pending_per_agent", r.Agent, pending)
		}
	}
	requested := r.Entry(approval.EventRequested, approval.Actor{}, tx.Now)
	requested.Chat = r.Chat.String()
	if err := tx.AddRequest(r, requested); err != nil {
		return err
	}
	if !r.Pending() {
		return tx.AuditRequest(r, r.StateEntry(r.DecidedBy, tx.Now))
	}
	for _, route := range routes {
		if _, err := tx.AddCard(approval.Card{RequestID: r.ID, Route: route}); err != nil {
			return err
		}
	}
	return nil
}

// triage ends a request that nobody need or can be asked about. Otherwise it returns its routes.
func (g *Gate) triage(tx *store.Tx, r *approval.Request) ([]approval.Route, error) {
	dir := tx.Directory()
	if dir.Pause.On() {
		r.End(api.StatusDenied, api.ReasonPaused, pausedDetail(dir.Pause), tx.Now)
		return nil, nil
	}
	if reason, detail := r.Obstacle(dir); reason != "" {
		r.End(api.StatusUndeliverable, reason, detail, tx.Now)
		return nil, nil
	}
	if named := dir.Current(r.Chat); named.ID != 0 && !dir.Binding(named).Covers(r.Project) {
		r.End(api.StatusUndeliverable, api.ReasonChatNotAllowed, chatDetail(named, dir), tx.Now)
		return nil, nil
	}
	if covered, err := settleByGrant(tx, r); covered || err != nil {
		return nil, err
	}
	var routes []approval.Route
	if g.config.Chats {
		routes = r.Routes(dir)
	}
	r.Routed, r.Seen = len(routes) > 0, g.watched(r, dir)
	if !r.Routed && !r.Seen {
		r.End(api.StatusUndeliverable, api.ReasonNoSurface, g.surfaceDetail(r, dir), tx.Now)
	}
	return routes, nil
}

func chatDetail(ref approval.ChatRef, dir *approval.Directory) string {
	command := fmt.Sprintf("assent chats add --id=%d", ref.ID)
	if ref.Topic != 0 {
		command += fmt.Sprintf(" --topic %d", ref.Topic)
	}
	if dir.Binding(ref).Bound {
		return fmt.Sprintf("Chat %s is limited to other projects. Change that with `%s --project NAME`.", ref, command)
	}
	return fmt.Sprintf("Chat %s is not bound. Send /bind in it, or run `%s`.", ref, command)
}

func (g *Gate) surfaceDetail(r *approval.Request, dir *approval.Directory) string {
	name := r.DeciderNames(dir)[0]
	if !g.config.Chats {
		return fmt.Sprintf("Nobody who may decide is watching, and Telegram is not set up. Run `assent watch --as %s`, "+
			"or give the gate a bot token in ASSENT_TELEGRAM_TOKEN.", name)
	}
	return fmt.Sprintf("Nobody who may decide is watching, and no bound chat covers it. Run `assent pair %s` or `assent watch --as %[1]s`.", name)
}
