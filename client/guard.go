package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/assent/assent/api"
)

// AskOption changes how Acquire, Guard, GuardEditable and Ask ask.
type AskOption func(*asking)

type asking struct {
	onPending func(api.Request)
}

// OnPending calls notify once if a person has to be waited for. It must return promptly, since
// the wait starts after it.
func OnPending(notify func(api.Request)) AskOption {
	return func(a *asking) { a.onPending = notify }
}

// announce calls the OnPending among some options, unless the caller has left.
func announce(ctx context.Context, pending api.Request, options []AskOption) {
	var ask asking
	for _, option := range options {
		option(&ask)
	}
	if ask.onPending != nil && ctx.Err() == nil {
		ask.onPending(pending)
	}
}

// Acquire asks, waits and claims. If the error is nil, the caller holds the one claim: run the
// call, then Report. After any error the call must not run, and the request, if one was made, is
// returned as last seen.
//
// If the submission is Editable, run api.ApplyEdit of its arguments and the request's Edit.
//
// When ctx ends, or Acquire gives up for another reason, it withdraws the request at once.
func (c *Client) Acquire(ctx context.Context, submission api.Submission, options ...AskOption) (api.Request, error) {
	submission.Args = slices.Clone(submission.Args) // the claim is for what was asked
	submit := submitCall(submission)
	submit.finish = true // without the reply there is no id to withdraw
	asked, err := c.request(ctx, "", submit)
	if err != nil {
		return api.Request{}, err
	}
	if asked.Status != api.StatusPending && asked.Status != api.StatusApproved {
		return asked.Request, &NotApprovedError{Request: asked.Request}
	}
	claim := claimCall(asked.ID, submission.Args)
	if asked.Status == api.StatusPending {
		announce(ctx, asked.Request, options)
	}
	r, err := c.checkClaim(c.await(ctx, asked, claim))
	err = cmp.Or(err, ctx.Err())
	if err == nil {
		return c.checkEditOffered(ctx, r, submission.Editable)
	}
	if r.ID == "" {
		r = asked.Request
	}
	return c.withdraw(ctx, r, claim), err
}

const stoppedBeforeRun = "The caller stopped before it started the run."

// withdraw tells the gate that a request will not be run, and returns it as last seen. If the gate
// cannot be told, it ends the request itself when the caller's grace lapses.
func (c *Client) withdraw(ctx context.Context, r api.Request, claim call) api.Request {
	if r.Status != api.StatusPending && (r.Status != api.StatusApproved || r.Outcome == api.OutcomeNotRun) {
		return r
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.timing.cleanup)
	defer cancel()
	cancelled, err := c.Cancel(ctx, r.ID)
	if err == nil {
		return cancelled
	}
	late, ok := errors.AsType[*api.Problem](err)
	if !ok || late.Request == nil {
		return r
	}
	r = *late.Request
	if r.Outcome != api.OutcomeRunning {
		return r
	}
	// A claim got through. Repeating ours shows whether it was this one, which nothing will follow.
	if _, err := c.checkClaim(c.request(ctx, r.ID, claim)); err != nil {
		return r
	}
	if ended, err := c.Report(ctx, r.ID, api.Report{Outcome: api.OutcomeFailed, Result: stoppedBeforeRun}); err == nil {
		return ended
	}
	return r
}

// Guard calls run once if the submission is approved, and otherwise not at all. It then reports
// run's result and error to the gate, even if ctx has ended or run panics.
//
// The error is Acquire's if run was not called, and otherwise run's own. If the report fails, a
// [*ReportError] is joined to it.
//
// Run is given no arguments, so Guard never offers an edit, whatever the submission says.
func (c *Client) Guard(
	ctx context.Context, submission api.Submission, run func(context.Context) (result string, err error), options ...AskOption,
) (api.Request, error) {
	submission.Editable = false
	r, err := c.Acquire(ctx, submission, options...)
	if err != nil {
		return r, err
	}
	return c.runClaimed(ctx, r, run)
}

// runClaimed calls run for a request whose claim is held, and reports how that ended.
func (c *Client) runClaimed(ctx context.Context, claimed api.Request, run func(context.Context) (string, error)) (r api.Request, err error) {
	r = claimed
	report := api.Report{Outcome: api.OutcomeFailed, Result: "The function panicked, or did not return."}
	defer func() {
		ctx, release := outlast(ctx, c.timing.stall)
		defer release()
		if ended, failure := c.Report(ctx, r.ID, report); failure != nil {
			err = errors.Join(err, &ReportError{Err: failure})
		} else {
			r = ended
		}
	}()
	result, err := run(ctx)
	if err != nil {
		report.Result = strings.TrimSpace(err.Error() + "\n" + result)
		return r, err
	}
	report = api.Report{Outcome: api.OutcomeSucceeded, Result: result}
	return r, nil
}
