package telegramtest

import (
	"math"
	"time"
)

const (
	chatBurst        = 5
	groupPerMinute   = 20
	overallPerSecond = 30
)

// window allows limit events in any span of time.
type window struct {
	limit  int
	span   time.Duration
	recent []time.Time
}

func (w *window) wait(now time.Time) time.Duration {
	if len(w.recent) < w.limit {
		return 0
	}
	return w.recent[0].Add(w.span).Sub(now)
}

func (w *window) record(now time.Time) {
	w.recent = append(w.recent, now)
	w.recent = w.recent[max(0, len(w.recent)-w.limit):]
}

// spend counts one send or edit in the chat against every limit, or against none if one refuses it.
func (s *Server) spend(c *Chat) *apiError {
	if s.opts.NoRateLimits {
		return nil
	}
	now := s.now()
	if c.restedAt.Before(now) {
		c.restedAt = now
	}
	wait := max(c.restedAt.Sub(now)-(chatBurst-1)*time.Second, s.overall.wait(now), c.perMinute.wait(now))
	if wait > 0 {
		return tooManyRequests(int(math.Ceil(wait.Seconds())))
	}
	c.restedAt = c.restedAt.Add(time.Second)
	s.overall.record(now)
	if c.info.Type != private {
		c.perMinute.record(now)
	}
	return nil
}
