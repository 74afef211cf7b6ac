package telegramtest

import (
	"context"
	"net/http"
	"time"
)

const (
	maxBatch       = 100
	maxPollSeconds = 50
	pollPenalty    = 3 * time.Second
)

// polling is what Telegram remembers of getUpdates calls.
type polling struct {
	waiter       *waiter
	lastOffset   UpdateID
	lastStart    time.Time
	lastConflict time.Time
}

// waiter is a long poll. Whoever displaces it sets conflict.
type waiter struct{ conflict *apiError }

func (s *Server) getUpdates(ctx context.Context, p params) reply {
	if s.webhook.url != "" {
		return s.conflict(refuse(http.StatusConflict, "can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first"))
	}
	now, offset, limit := s.now(), UpdateID(p.number("offset")), maxBatch
	if p.text("limit") != "" {
		limit = int(min(max(p.number("limit"), 1), maxBatch))
	}
	timeout := time.Duration(min(max(p.number("timeout"), 0), maxPollSeconds)) * time.Second
	if since := now.Sub(s.polling.lastStart); !s.opts.NoRateLimits && offset == s.polling.lastOffset && since < pollPenalty {
		timeout = max(timeout, pollPenalty)
		if since < time.Second/2 {
			limit = 1
		}
	}
	s.polling.lastOffset, s.polling.lastStart = offset, now
	s.queue.setAllowed(p.text("allowed_updates"))
	s.queue.seek(offset, now)
	if batch := s.queue.fetch(limit, now); len(batch) > 0 || timeout == 0 {
		return ok(batch)
	}
	return s.longPoll(ctx, limit, now.Add(timeout))
}

func (s *Server) longPoll(ctx context.Context, limit int, deadline time.Time) reply {
	s.displacePoll("terminated by other getUpdates request; make sure that only one bot instance is running")
	w := &waiter{}
	s.polling.waiter = w
	s.notify()
	timeout := s.opts.Clock.At(deadline)
	for {
		changed, over := s.changed, true
		s.mu.Unlock()
		select {
		case <-changed:
			over = false
		case <-timeout:
		case <-ctx.Done():
		case <-s.closed:
		}
		s.mu.Lock()
		if w.conflict != nil {
			return s.conflict(w.conflict)
		}
		if ctx.Err() != nil {
			limit = 0 // The client has gone, so nothing may count as fetched.
		}
		if batch := s.queue.fetch(limit, s.now()); len(batch) > 0 || over {
			s.polling.waiter = nil
			return ok(batch)
		}
	}
}

func (s *Server) displacePoll(reason string) {
	if w := s.polling.waiter; w != nil {
		w.conflict, s.polling.waiter = refuse(http.StatusConflict, reason), nil
	}
}

// conflict answers with a 409, late if it follows another closely.
func (s *Server) conflict(err *apiError) reply {
	if now := s.now(); s.opts.NoRateLimits || now.Sub(s.polling.lastConflict) >= pollPenalty {
		s.polling.lastConflict = now
	} else {
		block(s, s.opts.Clock.At(now.Add(pollPenalty)))
	}
	return fail(err)
}
