package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/assent/assent/api"
)

// maxResult, in bytes, is far more than the gate keeps of a result, and far less than it refuses.
const maxResult = 256 << 10

// answer is a request as one reply showed it.
type answer struct {
	api.Request
	code int // the HTTP status
	// expiry is ExpiresAt by this machine's clock, which need not agree with the gate's.
	expiry time.Time
}

// request makes a call whose reply is a request: the one with this id, unless that is empty.
func (c *Client) request(ctx context.Context, id string, in call) (answer, error) {
	out, err := c.do(ctx, in)
	if err != nil {
		return answer{}, err
	}
	a := answer{code: out.status}
	if json.Unmarshal(out.body, &a.Request) != nil || a.ID == "" || a.Status == "" || (id != "" && a.ID != id) {
		return answer{}, c.notAGate(out.status)
	}
	left := a.ExpiresAt.Sub(a.CreatedAt)
	if gateNow, err := http.ParseTime(out.header.Get("Date")); err == nil {
		left = min(left, a.ExpiresAt.Sub(gateNow))
	}
	a.expiry = time.Now().Add(left)
	return a, nil
}

// fetchRequest is request for a caller that needs only the request.
func (c *Client) fetchRequest(ctx context.Context, id string, in call) (api.Request, error) {
	a, err := c.request(ctx, id, in)
	return a.Request, err
}

// untilDecided makes a call, and goes on to await if its request is pending.
func (c *Client) untilDecided(ctx context.Context, id string, in call) (answer, error) {
	a, err := c.request(ctx, id, in)
	if err == nil && a.Status == api.StatusPending {
		return c.await(ctx, a, in)
	}
	return a, err
}

// Submit asks for approval, and returns the request whatever its status. A pending request lapses
// unless Wait or Claim follows within the gate's grace, 30 seconds by default.
func (c *Client) Submit(ctx context.Context, submission api.Submission) (api.Request, error) {
	return c.fetchRequest(ctx, "", submitCall(submission))
}

// Get returns a request as it stands.
func (c *Client) Get(ctx context.Context, id string) (api.Request, error) {
	return c.fetchRequest(ctx, id, get(requestPath(id)))
}

// Wait returns a request once it is no longer pending. An approval is not yet leave to run: Claim it.
func (c *Client) Wait(ctx context.Context, id string) (api.Request, error) {
	a, err := c.untilDecided(ctx, id, get(requestPath(id)))
	return a.Request, err
}

// Claim waits for a request's answer, and takes its approval for the arguments that were asked
// about. If the error is nil, the caller holds the one claim: run the call, then Report. If the
// submission was Editable, run api.ApplyEdit of those arguments and the request's Edit.
func (c *Client) Claim(ctx context.Context, id string, args json.RawMessage) (api.Request, error) {
	r, err := c.checkClaim(c.untilDecided(ctx, id, claimCall(id, args)))
	if err != nil {
		return r, err
	}
	return c.checkEditOffered(ctx, r, r.Editable)
}

// checkClaim returns nil only if the answer to a claim says that the caller holds it. Nothing else
// turns a reply into leave to run.
func (c *Client) checkClaim(a answer, err error) (api.Request, error) {
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Request != nil {
		r := *problem.Request
		switch problem.Code {
		case api.CodePaused:
			r.Reason, r.Message = api.ReasonPaused, problem.Detail
			return r, &NotApprovedError{Request: r}
		case api.CodeNotApproved:
			return r, &NotApprovedError{Request: r}
		default:
			return r, err
		}
	}
	if err == nil && (a.code != http.StatusOK || a.Status != api.StatusApproved || a.Outcome != api.OutcomeRunning) {
		return api.Request{}, c.notAGate(a.code)
	}
	return a.Request, err
}

// Report tells the gate how a claimed call ended. The gate keeps the start of a long result.
func (c *Client) Report(ctx context.Context, id string, report api.Report) (api.Request, error) {
	report.Result = report.Result[:min(len(report.Result), maxResult)]
	return c.fetchRequest(ctx, id, post(requestPath(id)+"/outcome", report))
}

// Cancel withdraws a request that has not been claimed.
func (c *Client) Cancel(ctx context.Context, id string) (api.Request, error) {
	return c.fetchRequest(ctx, id, call{method: http.MethodPost, path: requestPath(id) + "/cancel"})
}

// Decide records a person's decision. It is not repeated if it may have arrived.
//
// An approval's Revision is that of the request as the person was shown it. If the call has been
// edited since, the approval is refused with api.CodeEdited.
func (c *Client) Decide(ctx context.Context, id string, decision api.Verdict) (api.Request, error) {
	in := post(requestPath(id)+"/decision", decision)
	in.once = true
	return c.fetchRequest(ctx, id, in)
}
