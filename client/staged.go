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
	exact, err := exactSubmission(api.Submission{
		Tool: p.Action, Args: p.Args, Project: p.Project, Session: p.Session, Cwd: p.Cwd, Initiator: p.Initiator, Chat: p.Chat,
	})
	if err != nil {
		return api.Request{}, err
	}
	p.Args = exact.Args
	in, err := keyed("/v1/proposals", p)
	if err != nil {
		return api.Request{}, err
	}
	a, err := c.request(ctx, "", in)
	return a.Request, err
}

// WaitOutcome returns a request once it has ended altogether: it was not approved, or its run is
// over. Only api.OutcomeSucceeded means that it was done.
func (c *Client) WaitOutcome(ctx context.Context, id string) (api.Request, error) {
	last, err := c.request(ctx, id, call{method: http.MethodGet, path: requestPath(id)})
	in := call{method: http.MethodGet, path: requestPath(id) + "?until=outcome&wait=" + c.timing.poll.String(), wait: c.timing.poll}
	for pace := (pacer{}); err == nil && !ended(last.Request); {
		started := time.Now()
		if in.expiry = last.expiry; time.Until(in.expiry) < c.patience() {
			in.expiry = time.Time{} // a run can outlast its request's expiry
		}
		var next answer
		if next, err = c.request(ctx, id, in); err != nil {
			break
		}
		if last = next; !ended(last.Request) {
			pace.pause(ctx, in.wait-time.Since(started)) // only if something cut the wait short
		}
	}
	return last.Request, err
}

func ended(r api.Request) bool {
	if r.Status == api.StatusApproved {
		return r.Outcome != "" && r.Outcome != api.OutcomeRunning
	}
	return r.Status != api.StatusPending
}

// Actions returns what may be proposed.
func (c *Client) Actions(ctx context.Context) ([]api.Action, error) {
	actions := []api.Action{}
	for action, err := range list[api.Action](ctx, c, "/v1/actions", nil) {
		if err != nil {
			return nil, err
		}
		actions = append(actions, action)
	}
	return actions, nil
}

// Tasks yields tasks, newest first, fetching pages as needed. An error is the last item.
func (c *Client) Tasks(ctx context.Context, query TaskQuery) iter.Seq2[api.Task, error] {
	return list[api.Task](ctx, c, "/v1/tasks", map[string]string{"project": query.Project, "lifecycle": string(query.Lifecycle)})
}

// Task returns the task with a key such as "SHOP-12".
func (c *Client) Task(ctx context.Context, id string) (api.Task, error) {
	return fetch[api.Task](ctx, c, call{method: http.MethodGet, path: "/v1/tasks/" + segment(id)})
}

// VerifyTask records a person's word that a task is done. It is not repeated if it may have arrived.
func (c *Client) VerifyTask(ctx context.Context, id string) (api.Task, error) {
	return fetch[api.Task](ctx, c, call{method: http.MethodPost, path: "/v1/tasks/" + segment(id) + "/verify", once: true})
}
