package watch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/redact"
)

// update is the state of the connection, and a request if one has changed.
type update struct {
	connected      bool
	pausedBy       string // of the whole gate
	pausedProjects string // their names, safe to print
	more           bool   // others may wait behind those that have been sent
	request        *api.Request
}

// follower turns the gate's events into updates.
type follower struct {
	gate      *client.Client
	updates   chan<- update
	state     update
	pending   map[string]api.Request // as last sent; nil until the first list
	undecided map[string]bool        // those of the last list that nobody has decided or voted on since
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
			err = f.pass(ctx, event.Request)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pass sends a change. Once half of a full list has been dealt with, it lists again, for the next in the queue.
func (f *follower) pass(ctx context.Context, r *api.Request) error {
	f.send(ctx, r)
	if r == nil || (r.Status == api.StatusPending && len(r.Votes) == 0) {
		return nil
	}
	delete(f.undecided, r.ID)
	if !f.state.more || len(f.undecided) > api.QueueLength/2 {
		return nil
	}
	return f.list(ctx)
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

// list sends the pauses and the front of the person's queue, and takes back what is no longer theirs.
func (f *follower) list(ctx context.Context) error {
	requests, err := local.Collect(f.gate.Queue(ctx), api.QueueLength)
	if err != nil {
		return err
	}
	f.state.more = len(requests) == api.QueueLength
	f.undecided = map[string]bool{}
	for _, r := range requests {
		f.undecided[r.ID] = true
	}
	if err := f.sendPauses(ctx); err != nil {
		return err
	}
	for _, id := range slices.Collect(maps.Keys(f.pending)) {
		if f.undecided[id] {
			continue
		}
		if err := f.sendAgain(ctx, f.pending[id]); err != nil {
			return err
		}
	}
	for _, r := range requests {
		f.send(ctx, &r)
	}
	return nil
}

// sendAgain is for a request that was sent, and that the latest list lacks.
func (f *follower) sendAgain(ctx context.Context, last api.Request) error {
	r, err := f.gate.Get(ctx, last.ID)
	problem, refused := errors.AsType[*api.Problem](err)
	switch {
	case refused && problem.Code == api.CodeNotFound:
		last.Approvers, last.Message = nil, "It is no longer in your projects."
		f.send(ctx, &last)
	case err != nil:
		return err
	case r.Status == api.StatusPending: // if it has ended, its own event says so
		f.send(ctx, &r)
	}
	return nil
}
