package store

import (
	"sync/atomic"
	"time"

	"github.com/assent/assent/internal/util/clock"
)

// Shared reports whether several gates can use the database at once.
func (s *Store) Shared() bool { return IsPostgres(s.location) }

// serverClock tells the database server's time, so that all nodes agree on deadlines. Each
// transaction sets it right.
type serverClock struct {
	clock.Clock
	ahead atomic.Int64 // of this machine, in nanoseconds
}

func (c *serverClock) set(now time.Time) { c.ahead.Store(int64(now.Sub(c.Clock.Now()))) }

func (c *serverClock) Now() time.Time { return c.Clock.Now().Add(time.Duration(c.ahead.Load())) }

func (c *serverClock) At(t time.Time) <-chan time.Time {
	return c.Clock.At(t.Add(-time.Duration(c.ahead.Load())))
}
