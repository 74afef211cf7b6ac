package client

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/assent/assent/api"
)

// ErrUnreachable is matched, with errors.Is, by the error of a call that got no answer from a
// working gate. If the gate answered 503, the error holds that *api.Problem too.
var ErrUnreachable = errors.New("cannot reach the gate")

// NotApprovedError says that a call must not run: its request was denied, expired, was cancelled
// or could not be delivered, or the gate is paused.
type NotApprovedError struct {
	// Request has the cause in its Reason and Message.
	Request api.Request
}

// Error is a sentence that can be passed to the model.
func (e *NotApprovedError) Error() string { return e.Request.Message }

// NoAnswerError says that a question ended without an answer: it was skipped, expired, was cancelled
// or could not be delivered, or the gate is paused.
type NoAnswerError struct {
	// Request has the cause in its Reason and Message.
	Request api.Request
}

// Error is a sentence that can be passed to the model.
func (e *NoAnswerError) Error() string { return e.Request.Message }

// ErrUnusableEdit is matched by the error of a claim that came back with an edit which the caller did
// not offer to run, or which does not fit its arguments. The call must not run.
var ErrUnusableEdit = errors.New("the approval is for an edit that cannot be used")

// ReportError says that a guarded function ran, and that the gate could not be told how it ended.
//
// It does not unwrap to Err, so that it is never taken for an error which means that nothing ran.
type ReportError struct {
	Err error
}

func (e *ReportError) Error() string {
	return "the action ran, but its outcome could not be reported: " + e.Err.Error()
}

// outage is a failure that another try may cure.
type outage struct{ cause error }

func (o *outage) Error() string { return o.cause.Error() }
func (o *outage) Unwrap() error { return o.cause }

// unsent reports whether the call certainly never left this machine.
func (o *outage) unsent() bool {
	failure, ok := errors.AsType[*net.OpError](o.cause)
	return ok && failure.Op == "dial"
}

var errStalled = errors.New("it did not answer in time")

// asOutage wraps the error of a connection.
func asOutage(err error) *outage {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the method and URL
	}
	return &outage{err}
}

func (c *Client) unreachable(cause error, advice string) error {
	return fmt.Errorf("%w at %s: %w; %s", ErrUnreachable, strings.Join(c.urls, ", "), cause, advice)
}

// notAGate is the error for a reply that no gate sends. It quotes nothing, since the reply could be anyone's.
func (c *Client) notAGate(status int) error {
	return c.unreachable(fmt.Errorf("the reply (HTTP %d) is not what a gate would send", status), "check the URL, and any proxy in between")
}

// refuse is the gate's own answer to a call that is not worth sending.
func refuse(status int, code api.Code, detail string) error {
	return &api.Problem{Status: status, Title: http.StatusText(status), Code: code, Detail: detail}
}
