package slack

import (
	"slices"
	"sync"
	"time"
)

// lateAfter is the age beyond which a press can no longer approve, as when a frozen gate wakes and
// reads it. Slack has long since shown the person an error.
const lateAfter = 150 * time.Second

// timeline orders events by Slack's clock. A message has a time on that clock, and a command has
// none, so the gate's clock is corrected for it.
type timeline struct {
	mu    sync.Mutex
	ahead time.Duration // of the gate's clock; up to a second too low
	last  time.Time     // of the latest event
}

// arrival is when an envelope came, by each clock.
type arrival struct{ atGate, atSlack time.Time }

// set takes a reading of both clocks.
func (t *timeline) set(atSlack, atGate time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !atSlack.IsZero() {
		t.ahead = atSlack.Sub(atGate)
	}
}

// arrive places an envelope after every event so far.
func (t *timeline) arrive(now time.Time) arrival {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = slices.MaxFunc([]time.Time{t.last, now.Add(t.ahead)}, time.Time.Compare).Add(time.Microsecond)
	return arrival{atGate: now, atSlack: t.last}
}

// observe takes the time of a message, so that a later command is placed after it.
func (t *timeline) observe(sent time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if sent.After(t.last) {
		t.last = sent
	}
}

// timeOf reads a ts, which is in seconds. It is zero for anything else.
func timeOf(ts string) time.Time {
	seconds, err := time.ParseDuration(ts + "s")
	if err != nil {
		return time.Time{}
	}
	return time.Unix(0, 0).Add(seconds)
}
