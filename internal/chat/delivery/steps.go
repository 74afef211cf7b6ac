package delivery

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/store"
)

// furthestTime is how far ahead a card may mark a time for the reader's app to word. Telegram refuses
// one beyond 1,098 days, by its own clock. A later time stays as plain text.
const furthestTime = 1090 * 24 * time.Hour

// startRecord makes one write to the store, which is kept for another try if it fails.
func (r *Reconciler) startRecord(ctx context.Context, c *cardState, record func(context.Context) error) {
	c.running = true
	r.spawn(func() func() { return r.record(ctx, c, record) })
}

// record runs in the background, and returns what ends the card's turn. A nil write does nothing.
func (r *Reconciler) record(ctx context.Context, c *cardState, write func(context.Context) error) (apply func()) {
	var err error
	if write != nil {
		err = write(ctx)
		if err == nil {
			r.sending.Delete(c.id)
		}
	}
	return func() {
		c.running, c.unrecorded = false, nil
		if err != nil {
			c.unrecorded = write
			r.setBack(c, "cannot record the state of a card", err)
		} else if write != nil {
			c.retry = retry{}
		}
	}
}

// drop ends a card that was never sent, and now must not be.
func (r *Reconciler) drop(s subject) func(context.Context) error {
	return func(ctx context.Context) error {
		if !s.Request.Pending() || s.Card.Moved {
			return r.Gate.CardShown(ctx, s.Card, 0)
		}
		return r.Gate.CardFailed(ctx, s.Card.ID, fmt.Sprintf("Chat %s was unbound, or limited to other projects, "+
			"before its card was sent. See `assent chats list`, and send /bind there to bind it again.", s.Card.Chat))
	}
}

func (r *Reconciler) startShow(ctx context.Context, to *chat, c *cardState, s subject) {
	c.running = true
	shown := s.Card
	if c.owesDocument() {
		shown.Wanted-- // The card stays out of date, so that even a restart tries the document again.
	}
	call := r.call
	switch {
	case c.recheck:
		call = r.callAside
	case !c.sent:
		to.closedLast = false
	case !c.pending:
		to.closedLast = true
	}
	unanswered := c.unanswered
	call(to, func() (*Error, func()) {
		messageID, err := r.show(ctx, s)
		failure := classify(err)
		write := r.afterShow(shown, messageID, failure)
		if failure == nil && unanswered {
			write = r.withRecheck(c.id, write)
		}
		apply := r.record(ctx, c, write)
		return failure, func() {
			apply()
			if failure == nil {
				c.shown, c.closed = s.Card.Wanted, !s.Request.Pending()
				c.unanswered = false
			} else if failure.Kind == Transient {
				c.unanswered = s.Card.MessageID != 0
				r.setBack(c, "cannot show a card", failure)
			}
		}
	})
}

// withRecheck schedules a card's rechecks before the write that records it as true. Until then it
// is out of date, so a crash leaves the rechecks to the next leader.
func (r *Reconciler) withRecheck(cardID int64, write func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		err := r.store.Write(ctx, func(tx *store.Tx) error { return scheduleRechecks(tx, []int64{cardID}) })
		if err != nil {
			return err
		}
		return write(ctx)
	}
}

func (r *Reconciler) show(ctx context.Context, s subject) (messageID int64, err error) {
	now := r.clock.Now()
	message := card.Render(s.Card, s.Request, s.Directory, now)
	message.Spans = slices.DeleteFunc(message.Spans, func(span card.Span) bool {
		return span.Kind == card.Time && span.Time.Sub(now) > furthestTime
	})
	if s.Card.MessageID == 0 {
		return r.channel.Send(ctx, s.Card.Chat, message, s.Card.DocumentID)
	}
	return s.Card.MessageID, r.channel.Edit(ctx, s.Card.Chat.ID, s.Card.MessageID, message)
}

// afterShow returns the write that a send or an edit calls for, or nil.
func (r *Reconciler) afterShow(shown approval.Card, messageID int64, failure *Error) func(context.Context) error {
	if failure != nil && (failure.Kind == Transient || failure.Kind == RetryAfter) {
		return nil
	}
	return func(ctx context.Context) error {
		if err := r.learn(ctx, shown.Chat.ID, failure); err != nil {
			return err
		}
		if failure == nil {
			return r.Gate.CardShown(ctx, shown, messageID)
		}
		// A migration has just given the request a new card, in place of this one.
		if now, err := r.readSubject(ctx, shown.ID); err != nil || (now.Card.Moved && now.Card.MessageID == 0) {
			return err
		}
		r.log.WarnContext(ctx, "gave up a card", "request", shown.RequestID, "chat", shown.Chat.String(), "error", failure)
		return r.Gate.CardFailed(ctx, shown.ID, failure.Why)
	}
}

// startDocument leaves it to the card's own call to find out whether the whole chat is lost.
func (r *Reconciler) startDocument(ctx context.Context, to *chat, c *cardState, s subject) {
	c.running = true
	r.call(to, func() (*Error, func()) {
		messageID, err := r.channel.SendDocument(ctx, s.Card.Chat, s.Request, s.Card.MessageID)
		failure := classify(err)
		if failure == nil {
			return nil, r.record(ctx, c, func(ctx context.Context) error { return r.recordDocument(ctx, s.Card.ID, messageID) })
		}
		return failure, func() {
			c.running = false
			if failure.Kind == RetryAfter {
				return
			}
			c.document.fail(r.clock.Now())
			if c.hopeless = failure.Kind != Transient; c.hopeless || c.document.failures == 1 {
				r.log.Warn("cannot send the whole arguments, so the card offers only Deny",
					"request", s.Request.ID, "chat", s.Card.Chat.String(), "error", failure)
			}
		}
	})
}
