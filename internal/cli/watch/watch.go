// Package watch lets a person decide requests in a terminal.
package watch

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

// Run shows a person's requests and takes their decisions: by key on a terminal, and otherwise by line.
func Run(ctx context.Context, gate *client.Client, person string) error {
	following, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	updates := make(chan update)
	go func() { stop(follow(following, gate, updates, stop)) }()

	watch := watchByLines
	if console.IsTerminal(os.Stdin) && console.IsTerminal(os.Stdout) {
		watch = watchByKeys
	}
	if err := watch(following, gate, person, updates); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return nil // the person interrupted it
	}
	return context.Cause(following)
}

// update is the state of the connection, and a request if one has changed.
type update struct {
	connected      bool
	pausedBy       string // of the whole gate
	pausedProjects string // their names, safe to print
	request        *api.Request
}

func (u *update) setPauses(state api.Pause) {
	var projects []string
	for _, pause := range state.Projects {
		projects = append(projects, redact.Line(pause.Project))
	}
	u.pausedBy, u.pausedProjects = state.By, strings.Join(projects, ", ")
}

// follow sends the pending requests, and then each change, until it fails. It subscribes before it
// lists, so that nothing falls between the two.
func follow(ctx context.Context, gate *client.Client, updates chan<- update, fail func(error)) error {
	var state update
	send := func(r *api.Request) {
		state.request = r
		select {
		case updates <- state:
		case <-ctx.Done():
		}
	}
	listed := false
	onState := func(connected bool) {
		state.connected = connected
		if listed {
			send(nil)
			return
		}
		pause, err := gate.Paused(ctx)
		if err != nil {
			fail(err)
			return
		}
		requests, err := Pending(ctx, gate)
		if err != nil {
			fail(err)
			return
		}
		listed = true
		state.setPauses(pause)
		send(nil)
		for _, r := range requests {
			send(&r)
		}
	}
	for event, err := range gate.Events(ctx, client.EventQuery{OnState: onState}) {
		if err != nil {
			return err
		}
		if event.Event == approval.EventPaused || event.Event == approval.EventResumed {
			pause, err := gate.Paused(ctx)
			if err != nil {
				return err
			}
			state.setPauses(pause)
		}
		send(event.Request)
	}
	return nil
}

// ownEndings holds the ids of the requests that this person has ended, until the stream says so too.
// Before that, the stream can still bring one as pending.
type ownEndings map[string]bool

// add takes the gate's reply to a decision or an answer.
func (e ownEndings) add(r api.Request) {
	if r.Status != api.StatusPending {
		e[r.ID] = true
	}
}

// admit reports whether a request from the stream is news.
func (e ownEndings) admit(r api.Request) bool {
	if r.Status == api.StatusPending {
		return !e[r.ID]
	}
	delete(e, r.ID)
	return true
}

// queue is the requests that wait for one person, oldest first.
type queue []api.Request

func (q queue) index(id string) int {
	return slices.IndexFunc(q, func(r api.Request) bool { return r.ID == id })
}

// put takes in a request's latest state, and reports whether that made it join or leave.
func (q *queue) put(r api.Request, person string) (joined, left bool) {
	waits := r.Status == api.StatusPending && slices.Contains(r.Approvers, person) &&
		!slices.ContainsFunc(r.Votes, func(v api.Vote) bool { return v.Person == person && !v.AskedAgain })
	switch i := q.index(r.ID); {
	case waits && i < 0:
		*q = append(*q, r)
		return true, false
	case waits:
		(*q)[i] = r
	case i >= 0:
		*q = slices.Delete(*q, i, i+1)
		return false, true
	}
	return false, false
}
