package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/store"
)

// outbox is the stored messages that are not cards, as of the last look.
type outbox struct {
	letters []*letter // oldest first
	changed <-chan struct{}
	readAt  time.Time // zero if the last read failed
}

// letter is a stored message, and what this process knows of it.
type letter struct {
	approval.Outgoing
	retry
	running bool
	// done says that it was sent or given up, and has only to be deleted.
	done bool
}

// lookAtOutbox reads the outbox only if it has grown, or has not been read for long.
func (r *Reconciler) lookAtOutbox(ctx context.Context) error {
	box := &r.outbox
	select {
	case <-box.changed:
	default:
		if r.clock.Now().Sub(box.readAt) < sweepInterval {
			return nil
		}
	}
	box.changed, box.readAt = r.store.OutboxWork.Next(), time.Time{}
	stored, err := r.store.Read(ctx).Outbox(r.naming.Service)
	if err != nil {
		return fmt.Errorf("read the outbox: %w", err)
	}
	known := map[string]*letter{}
	for _, l := range box.letters {
		known[l.ID] = l
	}
	box.letters, box.readAt = nil, r.clock.Now()
	for _, o := range stored {
		box.letters = append(box.letters, cmp.Or(known[o.ID], &letter{Outgoing: o}))
	}
	return nil
}

// letterCandidates keeps each place's messages in order. Only a reminder, which cannot wait, goes ahead.
func (r *Reconciler) letterCandidates() []candidate {
	var candidates []candidate
	taken := map[approval.Place]bool{}
	for _, l := range r.outbox.letters {
		next := candidate{rank: rankReply, failures: l.failures, order: l.Seq, notBefore: l.notBefore}
		switch {
		case l.done:
			next.rank = rankFree
		case l.Kind == approval.OutgoingReminder:
			next.rank = rankOverdue
		case taken[l.Chat]:
			continue
		default:
			taken[l.Chat] = true
		}
		if l.running || r.leaving {
			continue
		}
		next.chat = r.trafficTo(l.Chat)
		next.start = func(ctx context.Context) { r.startLetter(ctx, next.chat, l) }
		candidates = append(candidates, next)
	}
	return candidates
}

// startLetter words the message afresh, since it may have waited long for its turn.
func (r *Reconciler) startLetter(ctx context.Context, to *traffic, l *letter) {
	l.running = true
	var worded draft
	var err error
	if !l.done {
		worded, err = r.draft(ctx, l.Outgoing)
	}
	switch {
	case err != nil:
		r.spawn(func() func() { return func() { r.setLetterBack(l, "cannot prepare a message", err) } })
	case worded.Text == "":
		r.spawn(func() func() { return r.deleteLetter(ctx, l) })
	default:
		worded.Silent = to.bellOf(l.Chat).mutes(l.Outgoing)
		r.call(to, func() (*chat.Error, func()) { return r.sendLetter(ctx, to, l, worded) })
	}
}

// sendLetter runs in the background, and returns what ends the letter's turn.
func (r *Reconciler) sendLetter(ctx context.Context, to *traffic, l *letter, worded draft) (failure *chat.Error, apply func()) {
	_, err := r.sender.Send(ctx, l.Chat, worded.Message, worded.replyTo)
	failure = chat.Classify(err)
	switch {
	case failure == nil:
	case failure.Kind == chat.RetryAfter:
		return failure, func() { l.running = false }
	case failure.Kind == chat.Transient:
		return failure, func() { r.setLetterBack(l, "cannot send a message", failure) }
	default:
		r.log.WarnContext(ctx, "gave up a message", "kind", l.Kind, "chat", l.Chat, "error", failure)
	}
	deleted := r.deleteLetter(ctx, l)
	if err := r.learn(ctx, l.Chat, failure); err != nil {
		r.log.ErrorContext(ctx, "cannot record the state of a chat", "chat", l.Chat, "error", err)
	}
	return failure, func() {
		deleted()
		if failure == nil && !worded.Silent {
			to.bellOf(l.Chat).rangFor(l.Outgoing, r.clock.Now())
		}
	}
}

// deleteLetter runs in the background, and returns what ends the letter's turn. If the store fails,
// only the deletion is tried again.
func (r *Reconciler) deleteLetter(ctx context.Context, l *letter) (apply func()) {
	err := r.store.WriteUnder(ctx, r.lead, func(tx *store.Tx) error { return tx.DeleteOutgoing(l.Outgoing) })
	return func() {
		l.done = true
		if err != nil {
			r.setLetterBack(l, "cannot record that a message is done with", err)
			return
		}
		r.outbox.letters = slices.DeleteFunc(r.outbox.letters, func(other *letter) bool { return other == l })
	}
}

// setLetterBack ends a letter's turn with a backoff, and logs only the first failure in a row.
func (r *Reconciler) setLetterBack(l *letter, message string, err error) {
	l.running = false
	l.fail(r.clock.Now())
	if l.failures == 1 {
		r.log.Warn(message+"; trying again", "kind", l.Kind, "chat", l.Chat, "error", err)
	}
}
