package delivery

import (
	"context"
	"fmt"
	"slices"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/store"
)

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
			return r.Gate.CardShown(ctx, r.lead, s.Card, "")
		}
		return r.Gate.CardFailed(ctx, r.lead, s.Card.ID, fmt.Sprintf("Chat %s was unbound, or limited to other projects, "+
			"before its card was sent. See `assent chats list`, and send /bind there to bind it again.", s.Card.Chat))
	}
}

func (r *Reconciler) startShow(ctx context.Context, to *traffic, c *cardState, s subject) {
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
	unanswered, closes := c.unanswered, !c.pending
	isNew, bell, arrival := !c.sent, to.bellOf(c.place), r.arrivalOf(s)
	silent := isNew && bell.mutesCard(arrival)
	call(to, func() (*chat.Error, func()) {
		message := s.render(r.clock.Now())
		message.Silent = silent
		shown.Whole = card.ReadButtons(message.ButtonData()).Whole
		messageID, err := r.show(ctx, s.Card, message)
		failure := chat.Classify(err)
		write := r.afterShow(shown, messageID, failure)
		if failure == nil && unanswered {
			write = r.withRecheck(c.id, write)
		}
		apply := r.record(ctx, c, r.withSummary(s, write))
		return failure, func() {
			apply()
			if failure == nil && isNew {
				bell.sentCard(c, arrival, silent)
			}
			if failure == nil {
				c.shown, c.closed = s.Card.Wanted, closes
				c.unanswered = false
			} else if failure.Kind == chat.Transient {
				c.unanswered = s.Card.MessageID != ""
				r.setBack(c, "cannot show a card", failure)
			}
		}
	})
}

// withRecheck schedules a card's rechecks before the write that records it as true. Until then it
// is out of date, so a crash leaves the rechecks to the next leader.
func (r *Reconciler) withRecheck(cardID int64, write func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		err := r.store.WriteUnder(ctx, r.lead, func(tx *store.Tx) error { return scheduleRechecks(tx, []int64{cardID}) })
		if err != nil {
			return err
		}
		return write(ctx)
	}
}

// withSummary records that a chat is owed a summary, if the card's request was missed, before the
// write that ends the card. So a crash between the two loses neither.
func (r *Reconciler) withSummary(s subject, write func(context.Context) error) func(context.Context) error {
	if write == nil || !approval.Missed(s.Request.Question, s.Request.Status, s.Request.Reason) {
		return write
	}
	return func(ctx context.Context) error {
		err := r.store.WriteUnder(ctx, r.lead, func(tx *store.Tx) error { return tx.OweSummary(s.Card.Chat, s.Request.DecidedAt) })
		if err != nil {
			return err
		}
		return write(ctx)
	}
}

// show sends or edits a card's message.
func (r *Reconciler) show(ctx context.Context, c approval.Card, message card.Message) (approval.MessageID, error) {
	if c.MessageID == "" {
		return r.sender.Send(ctx, c.Chat, message, c.DocumentID)
	}
	return c.MessageID, r.sender.Edit(ctx, c.Chat, c.MessageID, message)
}

// afterShow returns the write that a send or an edit calls for, or nil.
func (r *Reconciler) afterShow(shown approval.Card, messageID approval.MessageID, failure *chat.Error) func(context.Context) error {
	if failure != nil && (failure.Kind == chat.Transient || failure.Kind == chat.RetryAfter) {
		return nil
	}
	return func(ctx context.Context) error {
		if err := r.learn(ctx, shown.Chat, failure); err != nil {
			return err
		}
		if failure == nil {
			return r.Gate.CardShown(ctx, r.lead, shown, messageID)
		}
		now, err := r.readSubject(ctx, shown.ID)
		if err != nil {
			return err
		}
		if now.Card.Moved && now.Card.MessageID == "" { // its chat has just moved, and has a new card
			return nil
		}
		r.log.WarnContext(ctx, "gave up a card", "request", shown.RequestID, "chat", shown.Chat.String(), "error", failure)
		return r.Gate.CardFailed(ctx, r.lead, shown.ID, failure.Why)
	}
}

// startDocument sends the document, or the next part of a plan. It leaves it to the card's own call
// to find out whether the whole chat is lost.
func (r *Reconciler) startDocument(ctx context.Context, to *traffic, c *cardState, s subject) {
	c.running = true
	earlier := slices.Clone(c.parts)
	r.call(to, func() (*chat.Error, func()) {
		messageID, more, err := r.sendDocument(ctx, s, earlier)
		failure := chat.Classify(err)
		if failure == nil {
			arrived := slices.Concat(earlier, []approval.MessageID{messageID})
			var write func(context.Context) error
			if !more {
				write = func(ctx context.Context) error { return r.recordDocument(ctx, s.Card.ID, arrived[0]) }
			}
			apply := r.record(ctx, c, write)
			return nil, func() {
				apply()
				if c.inParts {
					c.parts, c.document = arrived, retry{}
				}
			}
		}
		return failure, func() {
			c.running = false
			if failure.Kind == chat.RetryAfter {
				return
			}
			c.document.fail(r.clock.Now())
			c.hopeless = failure.Kind != chat.Transient
			if c.hopeless || c.document.failures == 1 {
				r.log.Warn("cannot send the whole arguments, so the card offers only Deny",
					"request", s.Request.ID, "chat", s.Card.Chat.String(), "error", failure)
			}
		}
	})
}

// sendDocument sends the file, or the part of a plan that follows some earlier ones. It reports
// whether more is to come. None of it rings, since the card does.
func (r *Reconciler) sendDocument(ctx context.Context, s subject, earlier []approval.MessageID) (id approval.MessageID, more bool, err error) {
	parts := card.PlanParts(s.Request)
	if len(parts) == 0 {
		name, content := card.Document(s.Request)
		id, err = r.sender.SendFile(ctx, s.Card.Chat, chat.File{Name: name, Content: content}, s.Card.MessageID)
		return id, false, err
	}
	part := parts[len(earlier)]
	part.Silent = true
	id, err = r.sender.Send(ctx, s.Card.Chat, part, s.Card.MessageID)
	return id, len(earlier)+1 < len(parts), err
}
