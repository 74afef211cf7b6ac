package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"mime"
	"net/http"
	"time"

	"github.com/assent/assent/api"
)

const (
	// maxReply is well above the gate's largest page.
	maxReply = 64 << 20
	// slowestLink, in bytes a second, gives a large body or reply the time that it needs.
	slowestLink = 64 << 10
)

// call is one HTTP call, and the terms on which it is tried again.
type call struct {
	method, path string
	node         int64 // set for each try
	body         []byte
	header       http.Header
	wait         time.Duration // how long the gate is asked to keep it open
	untilOutcome bool          // the wait is for the request's end, and not only for its answer
	// once marks a call that is not safe to repeat if it may have arrived.
	once bool
	// finish gives a try that is under way a moment more when the context ends.
	finish bool
	// expiry, if set, replaces the client's patience.
	expiry time.Time
	// invalid, if set, is why the call is not sent at all.
	invalid error
}

// target is the call's path, with the terms of its wait.
func (in call) target() string {
	switch {
	case in.wait == 0:
		return in.path
	case in.untilOutcome:
		return in.path + "?until=outcome&wait=" + in.wait.String()
	}
	return in.path + "?wait=" + in.wait.String()
}

// reply is a 2xx answer in JSON.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// fetch makes a call whose only success is a 200 with a T.
func fetch[T any](ctx context.Context, c *Client, in call) (T, error) {
	var value, none T
	out, err := c.do(ctx, in)
	if err != nil {
		return none, err
	}
	if out.status != http.StatusOK || json.Unmarshal(out.body, &value) != nil {
		return none, c.notAGate(out.status)
	}
	return value, nil
}

// rideOutOutage repeats a call through an outage, as far as its terms allow.
func (c *Client) rideOutOutage(ctx context.Context, in call) (reply, error) {
	if in.invalid != nil {
		return reply{}, in.invalid
	}
	var (
		pace  pacer
		tries int
		since time.Time // when the outage began
	)
	for ctx.Err() == nil {
		started := time.Now()
		in.node = c.node.Load()
		out, err := c.try(ctx, in)
		failure, again := errors.AsType[*outage](err)
		if !again {
			return out, err
		}
		if ctx.Err() != nil {
			break
		}
		tries++
		c.nextNode(in.node)
		if since.IsZero() {
			since = started.Add(min(time.Since(started), in.wait))
		}
		deadline := since.Add(c.patience())
		if !in.expiry.IsZero() {
			// A moment past the expiry, for a last-second claim whose reply was lost.
			deadline = since.Add(max(in.expiry.Sub(since), min(c.patience(), c.timing.cleanup)))
		}
		switch {
		case in.once && !failure.unsent():
			return reply{}, c.unreachable(failure.cause, "the call may have taken effect, so look before you repeat it")
		case tries < len(c.urls): // every node gets one try, whatever the patience
		case !time.Now().Before(deadline):
			return reply{}, c.unreachable(failure.cause, failure.advice())
		default:
			pace.pause(ctx, time.Until(deadline))
		}
	}
	return reply{}, ctx.Err()
}

const checkGate = "check that `assent serve` is running there"

// advice is the next step after an outage that has lasted. A gate that said why it failed is running.
func (o *outage) advice() string {
	if _, answered := errors.AsType[*api.Problem](o.cause); answered {
		return "run `assent doctor` on the gate's machine"
	}
	return checkGate
}

// try makes a call once, and gives up on a gate that stalls.
func (c *Client) try(ctx context.Context, in call) (reply, error) {
	if in.finish {
		var release func()
		ctx, release = outlast(ctx, c.timing.cleanup)
		defer release()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(in.wait+c.allowance(int64(len(in.body))), func() { cancel(errStalled) })
	defer watchdog.Stop()
	response, err := c.send(ctx, in)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	size := response.ContentLength
	if size < 0 {
		size = api.MaxBody
	}
	watchdog.Reset(c.allowance(min(size, maxReply)))
	return c.read(response)
}

// allowance is how long the gate has to take in, or send, so many bytes.
func (c *Client) allowance(size int64) time.Duration {
	return c.timing.stall + time.Duration(size)*time.Second/slowestLink
}

func (c *Client) send(ctx context.Context, in call) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, in.method, c.urls[in.node]+in.target(), bytes.NewReader(in.body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, in.header)
	request.Header.Set("Authorization", "Bearer "+c.token)
	if in.body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.surface != "" {
		request.Header.Set("Assent-Surface", c.surface)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, asOutage(err)
	}
	return response, nil
}

// read turns anything but a success in JSON into an error.
func (c *Client) read(response *http.Response) (reply, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return reply{}, asOutage(err)
	}
	status, problem := response.StatusCode, &api.Problem{}
	switch media := mediaOf(response); {
	case status/100 == 2 && media == "application/json":
		c.reached.Store(true)
		return reply{status, response.Header, body}, nil
	case status >= http.StatusBadRequest && media == "application/problem+json" && json.Unmarshal(body, problem) == nil && problem.Code != "":
		c.reached.Store(true)
		if status == http.StatusServiceUnavailable {
			return reply{}, &outage{problem}
		}
		if problem.Code == api.CodeBusy {
			return reply{}, asBusy(problem, response.Header)
		}
		return reply{}, problem
	case status >= http.StatusInternalServerError: // a proxy whose gate is down
		return reply{}, &outage{fmt.Errorf("the reply was HTTP %d", status)}
	}
	return reply{}, c.notAGate(status)
}

func mediaOf(response *http.Response) string {
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return media
}

// pacer spaces tries out, but by no more than a second: after a restart, a person cannot approve
// until the caller is back.
type pacer struct{ step time.Duration }

func (p *pacer) pause(ctx context.Context, atMost time.Duration) {
	p.step = min(max(2*p.step, 20*time.Millisecond), time.Second)
	sleep(ctx, min(p.step/2+rand.N(p.step/2), atMost))
}

// sleep returns early if the context ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// outlast returns a context that ends a while after ctx does.
func outlast(ctx context.Context, by time.Duration) (longer context.Context, release func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(by, cancel) })
	return longer, func() {
		forget()
		cancel()
	}
}
