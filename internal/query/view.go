// Package query is every read that is made for someone. Each goes through a view, which knows its
// viewer and shows only what they may see.
package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
)

// Views makes the views of one gate.
type Views struct {
	store *store.Store
	gate  *gate.Gate
}

// New returns the views of a gate.
func New(s *store.Store, g *gate.Gate) *Views { return &Views{store: s, gate: g} }

// View is what the holder of a token may read. A method that is for people refuses an agent's token.
type View struct {
	*Views
	viewer approval.Token
}

// For returns the view of a token that has been authenticated.
func (q *Views) For(viewer approval.Token) View { return View{Views: q, viewer: viewer} }

// readAsPerson returns a reader of everything, if the viewer is a person.
func (v View) readAsPerson(ctx context.Context) (store.Reader, error) {
	return v.store.Read(ctx), v.viewer.RequirePerson()
}

// Directory returns the people, chats, tokens and switches to a person.
func (v View) Directory(ctx context.Context) (*approval.Directory, error) {
	if err := v.viewer.RequirePerson(); err != nil {
		return nil, err
	}
	return v.store.Directory(ctx)
}

// Switches returns the pause, and the stopped sessions that the viewer may know of.
func (v View) Switches(ctx context.Context) (api.Pause, error) {
	dir, err := v.store.Directory(ctx)
	if err != nil {
		return api.Pause{}, err
	}
	return dir.Switches(v.viewer), nil
}

// Request finds a request that the viewer may see, as it stands now.
func (v View) Request(ctx context.Context, id string) (*approval.Request, error) {
	r, err := v.gate.Request(ctx, id)
	if err != nil {
		return nil, err
	}
	if !v.viewer.Sees(r) {
		return nil, approval.ErrNoRequest()
	}
	return r, nil
}

// nobody is a name that no person can have. A token with no owner lists requests under it, and so no private ones.
const nobody = "-"

// Requests returns a page of the requests that the viewer may see, newest first, and the Before of
// the next page, or 0. The work for one page is bounded, so a search can return a short or empty
// page with more to come.
func (v View) Requests(ctx context.Context, filter store.RequestFilter) ([]*approval.Request, int64, error) {
	filter.Reader = cmp.Or(v.viewer.Person, v.viewer.Owner, nobody)
	if v.viewer.Person == "" {
		filter.Agent, filter.Projects = v.viewer.Agent, v.viewer.Projects
		filter.Initiator, filter.Chat = v.viewer.Owner, v.viewer.Chat
	}
	page, next, err := v.store.Read(ctx).Requests(filter)
	// The filter only narrows the search. What a token sees is decided in one place.
	return slices.DeleteFunc(page, func(r *approval.Request) bool { return !v.viewer.Sees(r) }), next, err
}

// RequestAt finds for a person the request with a Seq.
func (v View) RequestAt(ctx context.Context, seq int64) (*approval.Request, error) {
	read, err := v.readAsPerson(ctx)
	if err != nil {
		return nil, err
	}
	r, err := read.RequestAt(seq)
	if err != nil {
		return nil, err
	}
	if !v.viewer.Sees(r) {
		return nil, store.ErrNotFound
	}
	return r, nil
}

// EachPending shows a person the pending requests, oldest first, with one in memory at a time.
func (v View) EachPending(ctx context.Context, visit func(*approval.Request) error) error {
	read, err := v.readAsPerson(ctx)
	if err != nil {
		return err
	}
	return read.EachPending(func(r *approval.Request) error {
		if !r.Pending() || !v.viewer.Sees(r) {
			return nil
		}
		return visit(r)
	})
}

// EachRecentDecision is EachPending for up to limit requests that people decided, the latest
// decision first. It looks among the newest store.MaxPageSize such requests.
func (v View) EachRecentDecision(ctx context.Context, limit int, visit func(*approval.Request) error) error {
	read, err := v.readAsPerson(ctx)
	if err != nil {
		return err
	}
	decided, _, err := read.Digests(store.RequestFilter{Answered: true, Reader: v.viewer.Person, Page: store.Page{Limit: store.MaxPageSize}})
	if err != nil {
		return fmt.Errorf("list the recent decisions: %w", err)
	}
	slices.SortStableFunc(decided, func(a, b store.Digest) int { return b.DecidedAt.Compare(a.DecidedAt) })
	for _, d := range decided[:min(limit, len(decided))] {
		r, err := read.RequestAt(d.Seq)
		if err != nil {
			return err
		}
		if !v.viewer.Sees(r) {
			continue
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

// Cards lists a request's cards to a person, oldest first.
func (v View) Cards(ctx context.Context, requestID string) ([]approval.Card, error) {
	read, err := v.readAsPerson(ctx)
	if err != nil {
		return nil, err
	}
	return read.CardsOf(requestID)
}

// Grants lists the standing approvals to a person, newest first.
func (v View) Grants(ctx context.Context) ([]approval.Grant, error) {
	if err := v.viewer.RequirePerson(); err != nil {
		return nil, err
	}
	return v.allGrants(ctx)
}

// Tasks returns a page of the tasks in the viewer's projects, newest first, and the Before of the next page, or 0.
func (v View) Tasks(ctx context.Context, filter store.TaskFilter) ([]api.Task, int64, error) {
	filter.Projects = v.viewer.Projects
	return v.store.Read(ctx).Tasks(filter)
}

// Task finds a task in the viewer's projects.
func (v View) Task(ctx context.Context, id string) (api.Task, error) {
	task, err := board.Find(v.store.Read(ctx), id, v.viewer.Projects, api.CodeNotFound)
	return task.Task, err
}

// CountTasks tells a person how many tasks each lifecycle holds.
func (v View) CountTasks(ctx context.Context) (map[api.Lifecycle]int, error) {
	read, err := v.readAsPerson(ctx)
	if err != nil {
		return nil, err
	}
	return read.CountTasks()
}
