// Package watch lets a person decide requests in a terminal.
package watch

import (
	"context"
	"os"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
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

// offeredTo takes the standing approvals off a request that is the person's only by an escalation.
func offeredTo(person string, r api.Request) api.Request {
	if slices.ContainsFunc(r.Escalations, func(e api.Escalation) bool { return e.Escalated && slices.Contains(e.To, person) }) {
		r.Always, r.ForSession = "", ""
	}
	return r
}

// put takes in a request's latest state, and reports whether that made it join or leave.
func (q *queue) put(r api.Request, person string) (joined, left bool) {
	r = offeredTo(person, r)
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
