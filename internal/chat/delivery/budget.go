package delivery

import (
	"time"

	"golang.org/x/time/rate"
)

// Telegram allows about one message a second in a chat, with short bursts, 20 a minute in a group
// and 30 a second overall. These figures leave room for calls that arrive closer than they left.
const (
	chatBurst        = 4
	groupLimit       = 20
	groupSpan        = 61 * time.Second
	overallPerSecond = 25
)

// reserve is how much of each limit a call must leave for others.
type reserve struct {
	burst   int // of its chat's burst
	minute  int // of its group's minute
	overall int // of the bot's second
}

// recheckReserve leaves a chat's whole burst but for the one call, and half of the other limits.
var recheckReserve = reserve{burst: chatBurst - 1, minute: groupLimit / 2, overall: overallPerSecond / 2}

// window allows limit events in any span of time. Unlike a token bucket, it can spend the whole
// limit at once and still never pass it.
type window struct {
	limit  int
	span   time.Duration
	recent []time.Time
}

// opensAt is when the next event is allowed. A clock that was set back cannot put it off.
func (w *window) opensAt(now time.Time) time.Time { return w.sparingOpensAt(now, 0) }

// sparingOpensAt is opensAt for an event that must leave room for some more.
func (w *window) sparingOpensAt(now time.Time, spare int) time.Time {
	oldest := len(w.recent) - (w.limit - spare)
	if oldest < 0 || w.recent[oldest].After(now) {
		return now
	}
	return latest(now, w.recent[oldest].Add(w.span))
}

func (w *window) full(now time.Time) bool { return w.opensAt(now).After(now) }

func (w *window) record(now time.Time) {
	w.recent = append(w.recent, now)
	w.recent = w.recent[max(0, len(w.recent)-w.limit):]
}

// budget is what one chat may still be sent. Its topics share it.
type budget struct {
	pace      *rate.Limiter
	minute    *window // nil in a private chat
	heldUntil time.Time
}

func newBudget(private bool) budget {
	b := budget{pace: rate.NewLimiter(1, chatBurst)}
	if !private {
		b.minute = &window{limit: groupLimit, span: groupSpan}
	}
	return b
}

func (b *budget) opensAt(now time.Time, leave reserve) time.Time {
	short := time.Duration((float64(1+leave.burst) - b.pace.TokensAt(now)) * float64(time.Second))
	at := latest(now.Add(max(short, 0)), b.heldUntil)
	if b.minute != nil {
		at = latest(at, b.minute.sparingOpensAt(now, leave.minute))
	}
	return at
}

func (b *budget) spend(now time.Time) {
	b.pace.ReserveN(now, 1)
	if b.minute != nil {
		b.minute.record(now)
	}
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
