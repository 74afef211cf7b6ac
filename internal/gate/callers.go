package gate

import (
	"slices"
	"sync"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/util/clock"
)

// shortestSleep is how far the wall clock must run ahead for the machine to count as having slept.
const shortestSleep = 2 * time.Second

// longestSilence is how long a client with one URL waits on a node that has stopped without closing
// its connections: a long wait, and the allowance for its reply.
const longestSilence = 45 * time.Second

// callers knows whose callers are still in contact with this node. Its times are readings of clock.Awake.
type callers struct {
	clock clock.Clock
	grace time.Duration

	mu       sync.Mutex
	contacts map[string]*contact // only requests whose caller was heard from since the start
	woke     time.Duration       // the start, or the last wake from sleep or failure of the store
	orphaned time.Duration       // when the grace starts for the callers of the last node that went
	nodes    *approval.Directory // as last seen
	lastWall time.Time
	lastLook time.Duration
}

type contact struct {
	waits   int
	tokenID string // the last that was seen to be the caller's
	last    time.Duration
	rules   *policy.Policy // those that judged the request, if this node did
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

func (c *callers) restartGrace() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.woke = c.look()
}

// enter records that a request's caller is here, until leave is called.
func (c *callers) enter(id, tokenID string) (leave func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	here := c.contacts[id]
	if here == nil {
		here = &contact{}
		c.contacts[id] = here
	}
	here.tokenID = tokenID
	return c.stay(here)
}

// reenter is enter for a call whose request has not been read yet. It counts only for the token that
// entered before, and only within its grace: a caller that has gone cannot come back by calling.
func (c *callers) reenter(id, tokenID string) (leave func(), counted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	here, now := c.contacts[id], c.look()
	if here == nil || here.tokenID != tokenID || c.lapsed(here, now) {
		return func() {}, false
	}
	return c.stay(here), true
}

// stay counts one more open call. The lock must be held.
func (c *callers) stay(here *contact) (leave func()) {
	here.waits++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		here.waits--
		here.last = c.look()
	}
}

func (c *callers) setRules(id string, rules *policy.Policy) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if here := c.contacts[id]; here != nil {
		here.rules = rules
	}
}

func (c *callers) rules(id string) *policy.Policy {
	c.mu.Lock()
	defer c.mu.Unlock()
	if here := c.contacts[id]; here != nil {
		return here.rules
	}
	return nil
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

// gone reports whether a caller's grace has lapsed, as far as this node knows.
func (c *callers) gone(id string, dir *approval.Directory) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lapsed(c.contacts[id], c.lookAt(dir))
}

// lookAt is look, and also notices that a node has gone.
func (c *callers) lookAt(dir *approval.Directory) time.Duration {
	now := c.look()
	if c.nodes != nil && dir.Version <= c.nodes.Version {
		return now
	}
	if c.nodes != nil && slices.ContainsFunc(c.nodes.Nodes, func(n approval.Node) bool { return !dir.HasNode(n.ID) }) {
		c.orphaned = now + max(longestSilence-c.grace, 0)
	}
	c.nodes = dir
	return now
}

func (c *callers) lapsed(here *contact, now time.Duration) bool {
	if here == nil {
		return now-max(c.woke, c.orphaned) >= c.grace
	}
	return here.waits == 0 && now-max(here.last, c.woke, c.orphaned) >= c.grace
}

// departed lists the callers that were heard from and are gone, and says whether the grace has
// also lapsed for all that were never heard from.
func (c *callers) departed(dir *approval.Directory) (ids []string, unheardToo bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.lookAt(dir)
	for id, here := range c.contacts {
		if c.lapsed(here, now) {
			ids = append(ids, id)
		}
	}
	return ids, c.lapsed(nil, now)
}

// forgetDeparted drops those of these callers whose grace has lapsed here. A request that is still
// open then has its caller on another node.
func (c *callers) forgetDeparted(ids []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.look()
	for _, id := range ids {
		if c.lapsed(c.contacts[id], now) {
			delete(c.contacts, id)
		}
	}
}
