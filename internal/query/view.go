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
// Each read looks the token up afresh, so a view that stays open narrows with its person.
type View struct {
	*Views
	tokenID string
}

// For returns the view of a token that has been authenticated.
func (q *Views) For(viewer approval.Token) View { return View{Views: q, tokenID: viewer.ID} }

// viewer is a view's token as it stands at one moment.
type viewer struct {
	approval.Token
	person approval.Person // zero for an agent
	dir    *approval.Directory
}

// viewer refuses a token that is no longer valid.
func (v View) viewer(ctx context.Context) (viewer, error) {
	dir, err := v.store.Directory(ctx)
	if err != nil {
		return viewer{}, err
	}
	if err := dir.CheckToken(v.tokenID, v.store.Clock().Now()); err != nil {
		return viewer{}, err
	}
	token, _ := dir.Token(v.tokenID)
	person, _ := dir.Person(token.Person)
	return viewer{Token: token, person: person, dir: dir}, nil
}

// personViewer also refuses an agent's token.
func (v View) personViewer(ctx context.Context) (viewer, error) {
	who, err := v.viewer(ctx)
	if err != nil {
		return who, err
	}
	return who, who.RequirePerson()
}

// Directory returns to a person the people, chats, tokens and switches that they may know of.
func (v View) Directory(ctx context.Context) (*approval.Directory, error) {
	who, err := v.personViewer(ctx)
	if err != nil {
		return nil, err
	}
	return who.dir.SeenBy(who.person), nil
}

// AdminDirectory returns the whole directory to an admin, and refuses anyone else.
func (v View) AdminDirectory(ctx context.Context) (*approval.Directory, error) {
	who, err := v.personViewer(ctx)
	if err != nil {
		return nil, err
	}
	if err := who.person.RequireAdmin(); err != nil {
		return nil, err
	}
	return who.dir, nil
}

// Switches returns the pauses and the stopped sessions that the viewer may know of.
func (v View) Switches(ctx context.Context) (api.Pause, error) {
	who, err := v.viewer(ctx)
	if err != nil {
		return api.Pause{}, err
	}
	return who.dir.Switches(who.Token), nil
}

// Request finds a request that the viewer may see, as it stands now.
func (v View) Request(ctx context.Context, id string) (*approval.Request, error) {
	who, err := v.viewer(ctx)
	if err != nil {
		return nil, err
	}
	r, err := v.gate.Request(ctx, id)
	if err != nil {
		return nil, err
	}
	if !who.Sees(r) {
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
	who, err := v.viewer(ctx)
	if err != nil {
		return nil, 0, err
	}
	filter.Projects = who.Projects
	filter.Reader = cmp.Or(who.Person, who.Owner, nobody)
	if who.Person == "" {
		filter.Agent, filter.Initiator, filter.Chat = who.Agent, who.Owner, who.Chat
	}
	page, next, err := v.store.Read(ctx).Requests(filter)
	// The filter only narrows the search. What a token sees is decided in one place.
	return slices.DeleteFunc(page, func(r *approval.Request) bool { return !who.Sees(r) }), next, err
}

// RequestAt finds for a person the request with a Seq.
func (v View) RequestAt(ctx context.Context, seq int64) (*approval.Request, error) {
	who, err := v.personViewer(ctx)
	if err != nil {
		return nil, err
	}
	r, err := v.store.Read(ctx).RequestAt(seq)
	if err != nil {
		return nil, err
	}
	if !who.Sees(r) {
		return nil, store.ErrNotFound
	}
	return r, nil
}

// EachPending shows a person the pending requests, oldest first, with one in memory at a time.
func (v View) EachPending(ctx context.Context, visit func(*approval.Request) error) error {
	who, err := v.personViewer(ctx)
	if err != nil {
		return err
	}
	return v.store.Read(ctx).EachPending(func(r *approval.Request) error {
		if !r.Pending() || !who.Sees(r) {
			return nil
		}
		return visit(r)
	})
}

// EachRecentDecision is EachPending for up to limit requests that people decided, the latest
// decision first. It looks among the newest store.MaxPageSize such requests.
func (v View) EachRecentDecision(ctx context.Context, limit int, visit func(*approval.Request) error) error {
	who, err := v.personViewer(ctx)
	if err != nil {
		return err
	}
	read := v.store.Read(ctx)
	decided, _, err := read.Digests(store.RequestFilter{
		Answered: true, Reader: who.Person, Projects: who.Projects, Page: store.Page{Limit: store.MaxPageSize},
	})
	if err != nil {
		return fmt.Errorf("list the recent decisions: %w", err)
	}
	slices.SortStableFunc(decided, func(a, b store.Digest) int { return b.DecidedAt.Compare(a.DecidedAt) })
	for _, d := range decided[:min(limit, len(decided))] {
		r, err := read.RequestAt(d.Seq)
		if err != nil {
			return err
		}
		if !who.Sees(r) {
			continue
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

// Cards lists to a person the cards of a request that they may see, oldest first.
func (v View) Cards(ctx context.Context, r *approval.Request) ([]approval.Card, error) {
	who, err := v.personViewer(ctx)
	if err != nil {
		return nil, err
	}
	if !who.Sees(r) {
		return nil, approval.ErrNoRequest()
	}
	return v.store.Read(ctx).CardsOf(r.ID)
}

// Grants lists to a person the standing approvals in their projects, newest first.
func (v View) Grants(ctx context.Context) ([]approval.Grant, error) {
	who, err := v.personViewer(ctx)
	if err != nil {
		return nil, err
	}
	return v.grantsIn(ctx, who.Covers)
}

// Tasks returns a page of the tasks in the viewer's projects, newest first, and the Before of the next page, or 0.
func (v View) Tasks(ctx context.Context, filter store.TaskFilter) ([]api.Task, int64, error) {
	who, err := v.viewer(ctx)
	if err != nil {
		return nil, 0, err
	}
	filter.Projects = who.Projects
	return v.store.Read(ctx).Tasks(filter)
}

// Task finds a task in the viewer's projects.
func (v View) Task(ctx context.Context, id string) (api.Task, error) {
	who, err := v.viewer(ctx)
	if err != nil {
		return api.Task{}, err
	}
	task, err := board.Find(v.store.Read(ctx), id, who.Projects, api.CodeNotFound)
	return task.Task, err
}

// CountTasks tells a person how many tasks of their projects each lifecycle holds.
func (v View) CountTasks(ctx context.Context) (map[api.Lifecycle]int, error) {
	who, err := v.personViewer(ctx)
	if err != nil {
		return nil, err
	}
	return v.store.Read(ctx).CountTasks(who.Projects...)
}
