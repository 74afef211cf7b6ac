package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/assent/assent/api"
)

// ErrNotYet is matched by the error of a GuardDetached that came too early: the request is still pending,
// or the gate is paused. Nothing ran, and the request stands, so come back.
var ErrNotYet = errors.New("it cannot run yet")

// Detach asks for approval, and returns the request at once, whatever its status. The request waits
// without its caller until it expires. Keep its id and the arguments, and come back with GuardDetached.
//
// A key, unless it is empty, finds the same request again when the same submission is repeated.
func (c *Client) Detach(ctx context.Context, submission api.Submission, key string) (api.Request, error) {
	submission.Detached = true
	return c.fetchRequest(ctx, "", withKey(submitCall(submission), key))
}

// AskDetached is Detach for a question. Read its answer with Get, or from a callback.
func (c *Client) AskDetached(ctx context.Context, question api.Question, key string) (api.Request, error) {
	question.Detached = true
	return c.fetchRequest(ctx, "", withKey(questionCall(question), key))
}

// withKey replaces the random idempotency key of a call that creates something.
func withKey(in call, key string) call {
	switch {
	case in.invalid != nil, key == "":
	case !isWord(key):
		in.invalid = errors.New("the key is not valid; use one word of ASCII, such as a digest of the session and the call's id")
	default:
		in.header.Set("Idempotency-Key", key)
	}
	return in
}

// GuardDetached claims a detached request without waiting, calls run once, and reports as Guard does. Args
// are the ones that were asked about. Run must go by those that it is given, which hold any edit.
//
// Of several calls for one request, at most one runs. GuardDetached never withdraws a request.
func (c *Client) GuardDetached(
	ctx context.Context, id string, args json.RawMessage, run func(ctx context.Context, args json.RawMessage) (result string, err error),
) (api.Request, error) {
	args = slices.Clone(argsOrEmpty(args))
	claim := claimCall(id, args)
	claim.finish = true // a claim that got through must be reported on
	reply, err := c.request(ctx, id, claim)
	if err == nil && reply.Status == api.StatusPending {
		return reply.Request, fmt.Errorf("%w: %s", ErrNotYet, reply.Message)
	}
	problem, refused := errors.AsType[*api.Problem](err)
	if refused && problem.Code == api.CodePaused && problem.Request != nil {
		return *problem.Request, fmt.Errorf("%w: %s", ErrNotYet, problem.Detail)
	}
	r, err := c.checkClaim(reply, err)
	if err != nil {
		return r, err
	}
	r, err = c.checkEditOffered(ctx, r, r.Editable)
	if err != nil {
		return r, err
	}
	return c.runEdited(ctx, r, args, func(ctx context.Context, args json.RawMessage) (string, error) {
		if ctx.Err() != nil {
			return stoppedBeforeRun, ctx.Err()
		}
		return run(ctx, args)
	})
}
