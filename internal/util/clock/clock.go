// Package clock is the source of time for everything with a deadline, so that tests can drive it.
package clock

import "time"

// Clock tells the time and wakes those who wait for it.
type Clock interface {
	// Now is the wall time, which goes on while the machine sleeps.
	Now() time.Time
	// Awake is how long the clock has run, not counting the machine's sleep.
	Awake() time.Duration
	// At delivers one value when t has come; at once if it has passed. Deadlines are absolute so
	// that a test cannot advance the time between a caller's reading it and starting to wait.
	At(t time.Time) <-chan time.Time
}

// System returns the machine's clock.
func System() Clock { return system{start: time.Now()} }

type system struct{ start time.Time }

func (system) Now() time.Time                  { return time.Now().Round(0) }
func (s system) Awake() time.Duration          { return time.Since(s.start) }
func (system) At(t time.Time) <-chan time.Time { return time.After(time.Until(t)) }
