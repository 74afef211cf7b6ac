package delivery

import (
	"time"

	"github.com/assent/assent/internal/chat"
	"golang.org/x/time/rate"
)

// reserve is how much of each limit a call must leave for others.
type reserve struct {
	burst   int // of its chat's burst
	minute  int // of its group's minute
	overall int // of all chats'
	edits   int
}

// recheckReserve leaves a chat's whole burst but for the one call, and half of the other limits.
func recheckReserve(limits chat.Limits) reserve {
	return reserve{burst: limits.Burst - 1, minute: limits.Group.Calls / 2, overall: limits.Overall.Calls / 2, edits: limits.Edits.Calls / 2}
}

// window allows limit events in any span of time. Unlike a token bucket, it can spend the whole
// limit at once and still never pass it.
type window struct {
	limit     int
	span      time.Duration
	recent    []time.Time
	heldUntil time.Time // by the service's own word
}

// windowOf gives a rate of zero a window that is always open.
func windowOf(r chat.Rate) window { return window{limit: r.Calls, span: r.Span} }

// opensAt is when the next event is allowed. A clock that was set back cannot put it off.
func (w *window) opensAt(now time.Time) time.Time { return w.sparingOpensAt(now, 0) }

// sparingOpensAt is opensAt for an event that must leave room for some more.
func (w *window) sparingOpensAt(now time.Time, spare int) time.Time {
	oldest := len(w.recent) - (w.limit - spare)
	opens := latest(now, w.heldUntil)
	if w.limit == 0 || oldest < 0 || w.recent[oldest].After(now) {
		return opens
	}
	return latest(opens, w.recent[oldest].Add(w.span))
}

func (w *window) full(now time.Time) bool { return w.opensAt(now).After(now) }

func (w *window) record(now time.Time) {
	w.recent = append(w.recent, now)
	w.recent = w.recent[max(0, len(w.recent)-w.limit):]
}

// budget is what one chat may still be sent. Its topics share it.
type budget struct {
	pace      *rate.Limiter
	minute    window // always open in a private chat
	heldUntil time.Time
}

func newBudget(limits chat.Limits, private bool) budget {
	b := budget{pace: rate.NewLimiter(1, limits.Burst)}
	if !private {
		b.minute = windowOf(limits.Group)
	}
	return b
}

func (b *budget) opensAt(now time.Time, leave reserve) time.Time {
	short := time.Duration((float64(1+leave.burst) - b.pace.TokensAt(now)) * float64(time.Second))
	at := latest(now.Add(max(short, 0)), b.heldUntil)
	return latest(at, b.minute.sparingOpensAt(now, leave.minute))
}

func (b *budget) spend(now time.Time) {
	b.pace.ReserveN(now, 1)
	b.minute.record(now)
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
