package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/assent/assent/api"
)

// busy is the answer of a working gate that has no room for a call. The call has had no effect.
type busy struct {
	*api.Problem
	retryAfter time.Duration
}

func (b *busy) Unwrap() error { return b.Problem }

func asBusy(problem *api.Problem, header http.Header) *busy {
	seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32)
	if err != nil {
		seconds = 1
	}
	return &busy{problem, time.Duration(max(seconds, 1)) * time.Second}
}

// pause is up to half as long again as the gate asked for, so that those whom it refused together do not return together.
func (b *busy) pause() time.Duration { return b.retryAfter + rand.N(b.retryAfter/2) }

// do repeats a call for as long as the gate is busy or away, as far as its terms allow. The gate takes
// a call that it has no room for as a sign of life, so a pending request outlasts this.
func (c *Client) do(ctx context.Context, in call) (reply, error) {
	started := time.Now()
	deadline := started.Add(c.timing.busy)
	if in.expiry.After(deadline) {
		deadline = in.expiry
	}
	for {
		out, err := c.rideOutOutage(ctx, in)
		refusal, again := errors.AsType[*busy](err)
		if !again {
			return out, err
		}
		pause := refusal.pause()
		if pause > time.Until(deadline) {
			return reply{}, fmt.Errorf("the gate is still busy after %s: %w", time.Since(started).Round(time.Second), refusal.Problem)
		}
		sleep(ctx, pause)
		if ctx.Err() != nil {
			return reply{}, fmt.Errorf("%w while the gate was busy: %w", ctx.Err(), refusal.Problem)
		}
	}
}
