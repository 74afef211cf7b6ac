package query

import (
	"context"
	"fmt"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// Audit returns a page of the audit to a person, newest first, and the Before of the next page, or 0.
func (v View) Audit(ctx context.Context, filter store.AuditFilter) ([]api.AuditEntry, int64, error) {
	who, err := v.personViewer(ctx)
	if err != nil {
		return nil, 0, err
	}
	filter.Projects = who.Projects
	return v.store.Read(ctx).Entries(filter)
}

// LastEventID is the id after which Follow gives only what has yet to happen.
func (v View) LastEventID(ctx context.Context) (int64, error) {
	return v.store.Read(ctx).LastEntryID()
}

// Follow passes on, in order, each event after an id that the viewer may see. It returns when ctx
// ends, emit fails, or the viewer's token stops being valid.
func (v View) Follow(ctx context.Context, after int64, emit func(api.Event) error) error {
	return v.FollowWithDirectory(ctx, after, nil, emit)
}

// FollowWithDirectory is Follow for a person who keeps a picture of the gate, and may read no event
// that says their own limit has changed. Before any event, and whenever the directory has changed,
// it passes what they may know of it to changed, unless that is nil.
func (v View) FollowWithDirectory(ctx context.Context, after int64, changed func(*approval.Directory) error, emit func(api.Event) error) error {
	version := int64(-1)
	for {
		more := v.store.Audited.Next()
		entries, err := v.store.Read(ctx).EntriesAfter(after)
		if err != nil {
			return fmt.Errorf("read new events: %w", err)
		}
		// The viewer is read after the entries, so that none is judged by a limit from before it.
		who, err := v.viewer(ctx)
		if err != nil {
			return err
		}
		if changed != nil && who.Person != "" && who.dir.Version != version {
			version = who.dir.Version
			if err := changed(who.dir.SeenBy(who.person)); err != nil {
				return err
			}
		}
		for _, entry := range entries {
			if err := v.emitIfVisible(ctx, entry, who, emit); err != nil {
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

// emitIfVisible tells an agent only how its own requests move, and not who else tried to decide them.
func (v View) emitIfVisible(ctx context.Context, entry api.AuditEntry, who viewer, emit func(api.Event) error) error {
	if who.Person == "" {
		if entry.RequestID == "" || entry.Agent != who.Agent || !approval.ChangesState(entry.Event) {
			return nil
		}
		entry.Chat = ""
	}
	if who.person.Limited() && approval.IsChangeOf(entry, who.Person) {
		// Their client must list again. The rest of the entry may name projects that they no longer have.
		return emit(api.Event{AuditEntry: api.AuditEntry{ID: entry.ID, At: entry.At, Event: entry.Event, Detail: who.Person}})
	}
	if !approval.EntryReadableBy(entry, who.person) {
		return nil
	}
	if entry.RequestID == "" {
		return emit(api.Event{AuditEntry: entry})
	}
	r, err := v.store.Read(ctx).Request(entry.RequestID)
	if err != nil {
		return fmt.Errorf("read an event's request: %w", err)
	}
	if !who.Sees(r) {
		return nil
	}
	return emit(api.Event{AuditEntry: entry, Request: new(r.Wire(who.dir))})
}
