package hook

import (
	"context"
	"errors"
	"time"

	"github.com/assent/assent/internal/util/clock"
)

// MinTimeout is the shortest timeout that leaves the hook time to answer.
const MinTimeout = time.Second

// tick is how often the time is read afresh, since a timer stands still while the machine sleeps.
const tick = 250 * time.Millisecond

var (
	errOutOfTime = errors.New("nobody approved it within the time that the agent gives its hook")
	errStopped   = errors.New("the hook was stopped before the call was approved")
)

// deadline is when the hook gives up, safely before the agent would give up on the hook. An agent
// may or may not count the machine's sleep, so it passes by either count.
type deadline struct {
	clock clock.Clock
	wall  time.Time
	awake time.Duration
	grace time.Duration // for telling the gate, after the deadline
}

// LongestWait is how long the hook waits for a person, if its agent gives it this timeout.
func LongestWait(agentTimeout time.Duration) time.Duration {
	return agentTimeout - min(agentTimeout/4, time.Minute)
}

func newDeadline(c clock.Clock, agentTimeout time.Duration) deadline {
	budget := LongestWait(agentTimeout)
	margin := agentTimeout - budget
	return deadline{clock: c, wall: c.Now().Add(budget), awake: c.Awake() + budget, grace: min(margin/2, 3*time.Second)}
}

func (d deadline) left() time.Duration {
	return min(d.wall.Sub(d.clock.Now()), d.awake-d.clock.Awake())
}

// expiresIn is how long a request may wait: until just before the deadline, so that silence is recorded as an expiry.
func (d deadline) expiresIn() time.Duration {
	return max(d.left()-d.grace, time.Millisecond).Truncate(time.Millisecond)
}

// whyTooLate says why it is too late to let a call through, or returns nil.
func (d deadline) whyTooLate(ctx context.Context) error {
	switch {
	case d.left() <= 0:
		return errOutOfTime
	case ctx.Err() != nil:
		return errStopped
	}
	return nil
}

// watch returns a context that ends at the deadline, or once the hook is abandoned.
func (d deadline) watch(ctx context.Context, abandoned func() bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for {
			next := d.clock.At(d.clock.Now().Add(min(tick, d.left())))
			if d.left() <= 0 {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-next:
			}
			if abandoned != nil && abandoned() {
				return
			}
		}
	}()
	return ctx, cancel
}
