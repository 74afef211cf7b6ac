package client

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/assent/assent/api"
)

// GuardEditable is Guard for a call that a person may edit before they approve it. Run must go by
// the arguments that it is given: the submission's own, with any edit laid over them.
//
// The Message of the returned request tells the model of an edit. Pass it on.
func (c *Client) GuardEditable(
	ctx context.Context, submission api.Submission,
	run func(ctx context.Context, args json.RawMessage) (result string, err error), options ...AskOption,
) (api.Request, error) {
	submission.Editable = true
	submission.Args = slices.Clone(argsOrEmpty(submission.Args)) // what runs is what was asked
	r, err := c.Acquire(ctx, submission, options...)
	if err != nil {
		return r, err
	}
	return c.runEdited(ctx, r, submission.Args, run)
}

// runEdited is runClaimed for a function that is given the asked arguments, with any edit laid over them.
func (c *Client) runEdited(
	ctx context.Context, claimed api.Request, asked json.RawMessage, run func(context.Context, json.RawMessage) (string, error),
) (api.Request, error) {
	args, err := api.ApplyEdit(asked, claimed.Edit)
	if err != nil {
		return c.refuseEdit(ctx, claimed, err.Error())
	}
	return c.runClaimed(ctx, claimed, func(ctx context.Context) (string, error) { return run(ctx, args) })
}

// checkEditOffered gives up a claim that came back with an edit, unless the caller offered to run one.
// Such a caller would run its own arguments on the edited call's approval.
func (c *Client) checkEditOffered(ctx context.Context, claimed api.Request, offered bool) (api.Request, error) {
	if len(claimed.Edit) == 0 || offered {
		return claimed, nil
	}
	return c.refuseEdit(ctx, claimed, "the caller did not offer to run one")
}

// refuseEdit reports that a claimed call will not start, and returns its request as last seen.
func (c *Client) refuseEdit(ctx context.Context, r api.Request, why string) (api.Request, error) {
	refusal := fmt.Errorf("%w: %s; check that the gate and this client are the same version", ErrUnusableEdit, why)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.timing.cleanup)
	defer cancel()
	ended, err := c.Report(ctx, r.ID, api.Report{Outcome: api.OutcomeFailed, Result: "The caller could not use the edit, and ran nothing."})
	if err != nil {
		return r, refusal
	}
	return ended, refusal
}

// Edit changes a pending call for a person, and approves nothing. Its Revision is that of the
// request as they were shown it. It is not repeated if it may have arrived.
func (c *Client) Edit(ctx context.Context, id string, edit api.Edit) (api.Request, error) {
	in := post(requestPath(id)+"/edit", edit)
	in.once = true
	return c.fetchRequest(ctx, id, in)
}
