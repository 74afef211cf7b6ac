package clock

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Fake is a Clock that moves only when told to.
type Fake struct {
	mu      sync.Mutex
	now     time.Time
	awake   time.Duration
	timers  []fakeTimer
	started chan struct{} // closed and replaced whenever a timer starts
}

type fakeTimer struct {
	at   time.Time
	fire chan time.Time
}

// NewFake returns a clock that stands at a fixed date.
func NewFake() *Fake {
	return &Fake{now: time.Date(2030, time.March, 4, 12, 0, 0, 0, time.UTC), started: make(chan struct{})}
}

// Now implements Clock.
func (f *Fake) Now() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now
}

// Awake implements Clock.
func (f *Fake) Awake() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.awake
}

// At implements Clock.
func (f *Fake) At(t time.Time) <-chan time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	fire := make(chan time.Time, 1)
	if !t.After(f.now) {
		fire <- f.now
		return fire
	}
	f.timers = append(f.timers, fakeTimer{at: t, fire: fire})
	close(f.started)
	f.started = make(chan struct{})
	return fire
}

// Advance moves the time on, and fires the timers that it passes.
func (f *Fake) Advance(d time.Duration) { f.move(d, d) }

// Suspend moves the time on as a sleeping machine sees it: Awake stands still.
func (f *Fake) Suspend(d time.Duration) { f.move(d, 0) }

func (f *Fake) move(wall, awake time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.now = f.now.Add(wall)
	f.awake += awake
	f.timers = slices.DeleteFunc(f.timers, func(t fakeTimer) bool {
		if t.at.After(f.now) {
			return false
		}
		t.fire <- f.now
		return true
	})
}

// Timers counts the unfired timers for exactly the time at, abandoned ones included.
func (f *Fake) Timers(at time.Time) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	count := 0
	for _, t := range f.timers {
		if t.at.Equal(at) {
			count++
		}
	}
	return count
}

// AwaitTimer blocks until someone waits for exactly the time at, or ctx ends.
func (f *Fake) AwaitTimer(ctx context.Context, at time.Time) error { return f.AwaitTimers(ctx, at, 1) }

// AwaitTimers blocks until Timers(at) reaches count, or ctx ends.
func (f *Fake) AwaitTimers(ctx context.Context, at time.Time, count int) error {
	for {
		f.mu.Lock()
		started := f.started
		f.mu.Unlock()
		if f.Timers(at) >= count {
			return nil
		}
		select {
		case <-started:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
