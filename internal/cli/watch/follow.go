package watch

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
)

// update is the state of the connection, and a request if one has changed.
type update struct {
	connected      bool
	pausedBy       string // of the whole gate
	pausedProjects string // their names, safe to print
	request        *api.Request
}

// follower turns the gate's events into updates.
type follower struct {
	gate    *client.Client
	updates chan<- update
	state   update
	pending map[string]api.Request // as last sent; nil until the first list
}

// follow sends the pending requests, and then each change, until it fails. It subscribes before it
// lists, so that nothing falls between the two.
func follow(ctx context.Context, gate *client.Client, updates chan<- update, fail func(error)) error {
	f := &follower{gate: gate, updates: updates}
	onState := func(connected bool) {
		f.state.connected = connected
		if f.pending != nil {
			f.send(ctx, nil)
			return
		}
		f.pending = map[string]api.Request{}
		if err := f.list(ctx); err != nil {
			fail(err)
		}
	}
	for event, err := range gate.Events(ctx, client.EventQuery{OnState: onState}) {
		if err != nil {
			return err
		}
		switch event.Event {
		case approval.EventPaused, approval.EventResumed:
			err = f.sendPauses(ctx)
		case approval.EventPersonChanged: // which may change what waits for this person
			err = f.list(ctx)
		default:
			f.send(ctx, event.Request)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) send(ctx context.Context, r *api.Request) {
	if r != nil {
		delete(f.pending, r.ID)
	}
	if r != nil && len(r.Approvers) > 0 {
		f.pending[r.ID] = *r
	}
	f.state.request = r
	select {
	case f.updates <- f.state:
	case <-ctx.Done():
	}
}

func (f *follower) sendPauses(ctx context.Context) error {
	switches, err := f.gate.Paused(ctx)
	if err != nil {
		return err
	}
	var projects []string
	for _, pause := range switches.Projects {
		projects = append(projects, redact.Line(pause.Project))
	}
	f.state.pausedBy, f.state.pausedProjects = switches.By, strings.Join(projects, ", ")
	f.send(ctx, nil)
	return nil
}

// list sends the pauses and every pending request, and takes back those that the person may no longer see.
func (f *follower) list(ctx context.Context) error {
	requests, err := Pending(ctx, f.gate)
	if err != nil {
		return err
	}
	if err := f.sendPauses(ctx); err != nil {
		return err
	}
	for id, last := range f.pending {
		if slices.ContainsFunc(requests, func(r api.Request) bool { return r.ID == id }) {
			continue
		}
		_, err := f.gate.Get(ctx, id) // if it has only ended, its own event says so
		if problem, refused := errors.AsType[*api.Problem](err); refused && problem.Code == api.CodeNotFound {
			last.Approvers, last.Message = nil, "It is no longer in your projects."
			f.send(ctx, &last)
		} else if err != nil {
			return err
		}
	}
	for _, r := range requests {
		f.send(ctx, &r)
	}
	return nil
}
