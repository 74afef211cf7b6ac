package client

import (
	"context"
	"iter"
	"net/http"
	"time"

	"github.com/assent/assent/api"
)

// TaskQuery selects tasks. The zero value selects all that the token may see.
type TaskQuery struct {
	Project   string
	Lifecycle api.Lifecycle
}

// Propose asks the gate to run one of its actions once a person confirms it, and returns the
// request whatever its status. Nothing has been done yet, and the caller need not stay.
func (c *Client) Propose(ctx context.Context, p api.Proposal) (api.Request, error) {
	p.Args = argsOrEmpty(p.Args)
	fields := api.Submission{Tool: p.Action, Args: p.Args, Project: p.Project, Session: p.Session, Cwd: p.Cwd, Initiator: p.Initiator, Chat: p.Chat}
	return c.fetchRequest(ctx, "", postKeyed(fields, "/v1/proposals", p))
}

// WaitOutcome returns a request once it has ended altogether: it was not approved, or its run is
// over. Only api.OutcomeSucceeded means that it was done.
func (c *Client) WaitOutcome(ctx context.Context, id string) (api.Request, error) {
	last, err := c.request(ctx, id, get(requestPath(id)))
	if err != nil {
		return api.Request{}, err
	}
	in := get(requestPath(id))
	w := waiter{client: c, id: id, untilOutcome: true}
	for !ended(last.Request) {
		in.expiry = last.expiry
		if time.Until(in.expiry) < c.patience() {
			in.expiry = time.Time{} // a run can outlast its request's expiry
		}
		next, err := w.next(ctx, in)
		if err != nil {
			return last.Request, err
		}
		last = next
	}
	return last.Request, nil
}

func ended(r api.Request) bool {
	if r.Status == api.StatusApproved {
		return r.Outcome != "" && r.Outcome != api.OutcomeRunning
	}
	return r.Status != api.StatusPending
}

// Actions returns what may be proposed.
func (c *Client) Actions(ctx context.Context) ([]api.Action, error) {
	return listAll[api.Action](ctx, c, "/v1/actions")
}

// Tasks yields tasks, newest first, fetching pages as needed. An error is the last item.
func (c *Client) Tasks(ctx context.Context, query TaskQuery) iter.Seq2[api.Task, error] {
	return list[api.Task](ctx, c, "/v1/tasks", map[string]string{"project": query.Project, "lifecycle": string(query.Lifecycle)})
}

// Task returns the task with a key such as "SHOP-12".
func (c *Client) Task(ctx context.Context, id string) (api.Task, error) {
	return fetch[api.Task](ctx, c, get("/v1/tasks/"+segment(id)))
}

// VerifyTask records a person's word that a task is done. It is not repeated if it may have arrived.
func (c *Client) VerifyTask(ctx context.Context, id string) (api.Task, error) {
	return fetch[api.Task](ctx, c, call{method: http.MethodPost, path: "/v1/tasks/" + segment(id) + "/verify", once: true})
}
