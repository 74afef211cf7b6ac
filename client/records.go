package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/assent/assent/api"
)

// RequestQuery selects requests. The zero value selects all that the token may see.
type RequestQuery struct {
	Status api.Status
	// Search has words that must all occur in the tool's name, the masked arguments, the directory or the summary.
	// It ignores letter case, as Tool and Project do.
	Search        string
	Tool, Project string
	// IDPrefix is how the id must start.
	IDPrefix string
}

// AuditQuery selects entries of the audit. The zero value selects all.
type AuditQuery struct {
	RequestID string
	// Related adds pauses and resumes while that request was open, the revocation of its grant, and the resuming of its session.
	Related bool
}

// Identity says whom the client's token stands for.
func (c *Client) Identity(ctx context.Context) (api.Identity, error) {
	identity, err := fetch[api.Identity](ctx, c, get("/v1/identity"))
	if err == nil && identity.Agent == "" && identity.Person == "" {
		return api.Identity{}, c.notAGate(http.StatusOK)
	}
	return identity, err
}

// Requests yields requests, newest first, fetching pages as needed. An error is the last item.
func (c *Client) Requests(ctx context.Context, query RequestQuery) iter.Seq2[api.Request, error] {
	return list[api.Request](ctx, c, "/v1/requests", map[string]string{
		"status": string(query.Status), "search": query.Search, "tool": query.Tool, "project": query.Project, "id_prefix": query.IDPrefix,
	})
}

// Queue yields to a person the oldest api.QueueLength of the requests that wait for their decision, oldest
// first. An error is the last item.
func (c *Client) Queue(ctx context.Context) iter.Seq2[api.Request, error] {
	return list[api.Request](ctx, c, "/v1/requests", map[string]string{"queue": "true"})
}

// Audit yields entries to a person, newest first, fetching pages as needed. An error is the last item.
func (c *Client) Audit(ctx context.Context, query AuditQuery) iter.Seq2[api.AuditEntry, error] {
	filters := map[string]string{"request": query.RequestID}
	if query.Related {
		filters["related"] = "true"
	}
	return list[api.AuditEntry](ctx, c, "/v1/audit", filters)
}

// Grants returns all standing approvals to a person, newest first.
func (c *Client) Grants(ctx context.Context) ([]api.Grant, error) {
	return listAll[api.Grant](ctx, c, "/v1/grants")
}

// RevokeGrant ends a standing approval, and returns it. It is not repeated if it may have arrived.
func (c *Client) RevokeGrant(ctx context.Context, id string) (api.Grant, error) {
	return fetch[api.Grant](ctx, c, call{method: http.MethodDelete, path: "/v1/grants/" + segment(id), once: true})
}

// Pause stops all approvals, or a limited person's projects, until a person resumes them. It is
// not repeated if it may have arrived.
func (c *Client) Pause(ctx context.Context) (api.Pause, error) {
	return fetch[api.Pause](ctx, c, call{method: http.MethodPost, path: "/v1/pause", once: true})
}

// Resume ends a pause. It is not repeated if it may have arrived, since that could undo a later pause.
func (c *Client) Resume(ctx context.Context) (api.Pause, error) {
	return fetch[api.Pause](ctx, c, call{method: http.MethodPost, path: "/v1/resume", once: true})
}

// PauseProject is Pause for one project.
func (c *Client) PauseProject(ctx context.Context, project string) (api.Pause, error) {
	return fetch[api.Pause](ctx, c, call{method: http.MethodPost, path: "/v1/pause?project=" + url.QueryEscape(project), once: true})
}

// ResumeProject is Resume for one project.
func (c *Client) ResumeProject(ctx context.Context, project string) (api.Pause, error) {
	return fetch[api.Pause](ctx, c, call{method: http.MethodPost, path: "/v1/resume?project=" + url.QueryEscape(project), once: true})
}

// Paused returns the state of the stop switch.
func (c *Client) Paused(ctx context.Context) (api.Pause, error) {
	return fetch[api.Pause](ctx, c, get("/v1/pause"))
}

// listAll returns every item of a list.
func listAll[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	items := []T{}
	for item, err := range list[T](ctx, c, path, nil) {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// list yields the items of a list, page by page. It leaves out filters that are empty.
func list[T any](ctx context.Context, c *Client, path string, filters map[string]string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		query := url.Values{}
		for name, value := range filters {
			if value != "" {
				query.Set(name, value)
			}
		}
		for {
			page, err := fetch[api.List[T]](ctx, c, get(path+"?"+query.Encode()))
			if err == nil && (page.Items == nil || page.Next != "" && page.Next == query.Get("cursor")) {
				err = c.notAGate(http.StatusOK)
			}
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			query.Set("cursor", page.Next)
		}
	}
}
