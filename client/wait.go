package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/assent/assent/api"
)

// await repeats a call for as long as its request is pending. With an error it returns the last answer.
func (c *Client) await(ctx context.Context, last answer, in call) (answer, error) {
	w := waiter{client: c, id: last.ID}
	in.expiry = last.expiry
	for {
		next, err := w.next(ctx, in)
		if err != nil {
			return last, err
		}
		last = next
		if last.Status != api.StatusPending {
			return last, nil
		}
	}
}

// waiter makes the calls of one long wait. The first is brief, so that a quick answer needs nothing more.
// The time between the others is spent in a hold. Where there is no hold to be had, each call is a full poll.
type waiter struct {
	client       *Client
	id           string
	untilOutcome bool

	due      time.Time // when the last call's wait was to end; zero before the first
	pollOnly bool      // the gate, or a proxy before it, does not carry holds
	pace     pacer
}

// next waits until there may be news, and makes the call.
func (w *waiter) next(ctx context.Context, in call) (answer, error) {
	in.untilOutcome, in.wait = w.untilOutcome, w.client.timing.brief
	if !w.due.IsZero() {
		w.pace.pause(ctx, time.Until(w.due)) // only if something cut the wait short
		held := !w.pollOnly && w.hold(ctx)
		if !held {
			in.wait = w.client.timing.poll
		}
	}
	w.due = time.Now().Add(in.wait)
	return w.client.request(ctx, w.id, in)
}

// hold returns when a hold has ended, or reports that none began. The call that follows meets any failure
// again, and deals with it. Only a node that fails in silence must be left here, or it would be waited for twice.
func (w *waiter) hold(ctx context.Context) (held bool) {
	c := w.client
	tryCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := c.timing.poll + c.timing.stall
	watchdog := time.AfterFunc(silence, func() { cancel(errStalled) })
	defer watchdog.Stop()

	in := get(requestPath(w.id))
	in.node, in.wait, in.untilOutcome = c.node.Load(), c.timing.poll, w.untilOutcome
	in.header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {api.HoldProtocol}}
	response, err := c.send(tryCtx, in)
	if err != nil {
		if errors.Is(context.Cause(tryCtx), errStalled) {
			c.nextNode(in.node)
		}
		return false
	}
	defer func() { _ = response.Body.Close() }()
	line, twoWay := response.Body.(io.ReadWriteCloser)
	if response.StatusCode != http.StatusSwitchingProtocols || !twoWay {
		passing := response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= http.StatusInternalServerError
		w.pollOnly = !passing
		return false
	}
	defer context.AfterFunc(tryCtx, func() { _ = line.Close() })() // after a 101, net/http no longer watches the context
	over := echo(watchedReader{line, watchdog, silence}, line)
	if !over && ctx.Err() == nil {
		c.nextNode(in.node)
	}
	return true
}

// echo sends each heartbeat back, and reports whether the gate ended the hold in good order.
func echo(from io.Reader, to io.Writer) (over bool) {
	received := make([]byte, 1)
	for {
		if _, err := io.ReadFull(from, received); err != nil {
			return false
		}
		if received[0] != api.HoldBeat {
			return received[0] == api.HoldOver
		}
		if _, err := to.Write(received); err != nil {
			return false
		}
	}
}
