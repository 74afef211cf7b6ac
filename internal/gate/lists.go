package gate

import (
	"context"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// Requests returns a page of the requests that the token may see, newest first, and the Before
// of the next page, or 0.
func (g *Gate) Requests(ctx context.Context, token approval.Token, filter store.RequestFilter) ([]*approval.Request, int64, error) {
	if token.Person == "" {
		filter.Agent, filter.Projects, filter.Initiator = token.Agent, token.Projects, token.Owner
		filter.Chat = token.Chat
	}
	page, next, err := g.store.Read(ctx).Requests(filter)
	// The filter only narrows the search. What the token sees is decided in one place.
	return slices.DeleteFunc(page, func(r *approval.Request) bool { return !token.Sees(r) }), next, err
}

// CountPending counts the pending requests of all agents.
func (g *Gate) CountPending(ctx context.Context) (int, error) {
	return g.store.Read(ctx).CountAllPending()
}

// Audit returns a page of the audit to a person, newest first, and the Before of the next page, or 0.
func (g *Gate) Audit(ctx context.Context, token approval.Token, filter store.AuditFilter) ([]api.AuditEntry, int64, error) {
	if err := requirePerson(token); err != nil {
		return nil, 0, err
	}
	return g.store.Read(ctx).Entries(filter)
}

// LastEventID is the id after which Follow gives only what has yet to happen.
func (g *Gate) LastEventID(ctx context.Context) (int64, error) {
	return g.store.Read(ctx).LastEntryID()
}

// Follow passes on, in order, each event after an id that the token may see. It returns when ctx
// ends, emit fails, or the token stops being valid.
func (g *Gate) Follow(ctx context.Context, token approval.Token, after int64, emit func(api.Event) error) error {
	for {
		more := g.hub.entries.next()
		dir, err := g.reauthenticate(ctx, token)
		if err != nil {
			return err
		}
		entries, err := g.store.Read(ctx).EntriesAfter(after)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := g.emitVisible(ctx, token, entry, dir, emit); err != nil {
				return err
			}
			after = entry.ID
		}
		if len(entries) == store.MaxPageSize {
			continue
		}
		select {
		case <-more:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// emitVisible tells an agent only how its own requests move, and not who else tried to decide them.
func (g *Gate) emitVisible(
	ctx context.Context, token approval.Token, entry api.AuditEntry, dir *approval.Directory, emit func(api.Event) error,
) error {
	if token.Person == "" {
		if entry.RequestID == "" || entry.Agent != token.Agent || !approval.ChangesState(entry.Event) {
			return nil
		}
		entry.Chat = ""
	}
	event := api.Event{AuditEntry: entry}
	if entry.RequestID != "" {
		r, err := g.store.Read(ctx).Request(entry.RequestID)
		if err != nil || !token.Sees(r) {
			return err
		}
		event.Request = new(r.Wire(dir))
	}
	return emit(event)
}
