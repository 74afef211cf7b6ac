package client

import "time"

// WithStall sets how late a reply, and how quiet a stream, may be.
func WithStall(d time.Duration) Option {
	return func(c *Client) { c.timing.stall, c.timing.silence = d, d }
}

// WithFirstContact sets the patience with a gate that has never answered.
func WithFirstContact(d time.Duration) Option { return func(c *Client) { c.timing.firstContact = d } }

// WithCleanup sets how long the client tidies up for.
func WithCleanup(d time.Duration) Option { return func(c *Client) { c.timing.cleanup = d } }

// FirstWait is how long the first call of a wait lasts.
const FirstWait = time.Second

// WithPoll sets the longest gap between a hold's heartbeats.
func WithPoll(d time.Duration) Option { return func(c *Client) { c.timing.poll = d } }
