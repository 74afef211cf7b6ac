package gate

import (
	"sync"
	"time"

	"github.com/assent/assent/internal/clock"
)

// shortestSleep is how far the wall clock must run ahead for the machine to count as having slept.
const shortestSleep = 2 * time.Second

// callers knows whose callers are still there. Its times are readings of clock.Awake.
type callers struct {
	clock clock.Clock
	grace time.Duration

	mu       sync.Mutex
	contacts map[string]*contact // only requests whose caller was heard from since the start
	woke     time.Duration       // the start, or the last wake from sleep
	lastWall time.Time
	lastLook time.Duration
}

type contact struct {
	waits int
	last  time.Duration
}

func newCallers(c clock.Clock, grace time.Duration) *callers {
	awake := c.Awake()
	return &callers{clock: c, grace: grace, contacts: map[string]*contact{}, woke: awake, lastWall: c.Now(), lastLook: awake}
}

// look reads the clock, and notices a sleep. The lock must be held.
func (c *callers) look() time.Duration {
	wall, awake := c.clock.Now(), c.clock.Awake()
	if wall.Sub(c.lastWall)-(awake-c.lastLook) > shortestSleep {
		c.woke = awake
	}
	c.lastWall, c.lastLook = wall, awake
	return awake
}

// enter records that a request's caller is here, until leave is called.
func (c *callers) enter(id string) (leave func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	here := c.contacts[id]
	if here == nil {
		here = &contact{}
		c.contacts[id] = here
	}
	here.waits++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		here.waits--
		here.last = c.look()
	}
}

func (c *callers) forget(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.contacts, id)
}

// heardFrom reports whether the caller has been in contact since the gate started.
func (c *callers) heardFrom(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.contacts[id] != nil
}

// gone reports whether a caller's grace has lapsed.
func (c *callers) gone(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lapsed(c.contacts[id], c.look())
}

func (c *callers) lapsed(here *contact, now time.Duration) bool {
	if here == nil {
		return now-c.woke >= c.grace
	}
	return here.waits == 0 && now-max(here.last, c.woke) >= c.grace
}

// departed lists the callers that were heard from and are gone, and says whether the grace has
// also lapsed for all that were never heard from.
func (c *callers) departed() (ids []string, unheardToo bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.look()
	for id, here := range c.contacts {
		if c.lapsed(here, now) {
			ids = append(ids, id)
		}
	}
	return ids, c.lapsed(nil, now)
}
