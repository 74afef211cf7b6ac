package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/store"
)

// cardState is what this process knows of a card, beyond what is stored.
type cardState struct {
	retry
	id      int64
	place   approval.Place
	stale   bool
	running bool
	seen    time.Time // when it was last stale

	// What planning needs of the stored card and its request, as of the revision wanted.
	wanted       int64
	backlog      int64 // of its agent, while it has yet to be sent
	needed       bool  // it was sent, or still should be
	pending      bool  // its request is, has not been edited since, and is still its chat's to see
	sent         bool
	lacksDetails bool // it is open, and its chat still lacks the document
	inParts      bool // that document is a plan, which goes as messages
	recheck      bool // nothing about it has changed

	shown  int64 // the last revision that reached the chat
	closed bool  // its buttons have been taken away
	// unanswered says that an edit has failed in a way that may let it land later.
	unanswered bool
	document   retry
	hopeless   bool                 // the document was refused for good
	parts      []approval.MessageID // of a plan, that have arrived so far

	// unrecorded stores the result of a call. Until it has, no other call is made for this card.
	unrecorded func(context.Context) error
}

func (c *cardState) due() bool { return c.stale || c.unrecorded != nil }

func (c *cardState) owesDocument() bool { return c.lacksDetails && !c.hopeless }

func (c *cardState) update(s subject) {
	if c.wanted != s.Card.Wanted && c.unrecorded == nil {
		c.notBefore = time.Time{} // news does not wait out the backoff of what it replaces
	}
	c.wanted, c.sent = s.Card.Wanted, s.Card.MessageID != ""
	c.pending = s.Request.Pending() && !s.Card.Outdated(s.Request) && s.covered()
	c.stale = s.Card.Shown < s.Card.Wanted && s.Card.Failure == ""
	open := c.pending && !s.Card.Moved && s.Request.Binding(s.Card.Chat, s.Directory).Covers(s.Request.Project)
	c.needed = c.sent || open
	c.recheck = c.sent && s.Recheck
	c.backlog = s.Card.Backlog
	if c.sent {
		c.backlog = 0
	}
	c.lacksDetails = open && !s.Card.Brief && s.Card.DocumentID == "" && card.NeedsDocument(s.Request)
	c.inParts = c.lacksDetails && len(card.PlanParts(s.Request)) > 0
}

// step is the next thing to do for a card.
type step int

const (
	stepRecord step = iota
	stepDrop
	stepDocument
	stepShow
)

// plan puts the document first. Once that has failed, the card goes without it, and the document
// is tried again whenever the card is up to date. A card does wait for the parts of a plan, which are
// messages as it is, and so fail when it would.
func (c *cardState) plan() (step, rank, retry) {
	switch {
	case c.unrecorded != nil:
		return stepRecord, rankFree, c.retry
	case !c.needed:
		return stepDrop, rankFree, c.retry
	case c.owesDocument() && (c.inParts || c.document.failures == 0 || c.shown == c.wanted):
		return stepDocument, rankUrgent, retry{c.document.failures, latest(c.document.notBefore, c.notBefore)}
	case c.recheck:
		return stepShow, rankRecheck, c.retry
	case !c.sent || (!c.pending && !c.closed):
		return stepShow, rankUrgent, c.retry
	}
	return stepShow, rankRoutine, c.retry
}

// staleCards lists this service's cards that are out of date.
func (r *Reconciler) staleCards(read store.Reader) ([]approval.Card, error) {
	stale, err := read.StaleCards()
	return slices.DeleteFunc(stale, func(c approval.Card) bool { return c.Chat.Service != r.naming.Service }), err
}

// look finds the cards that are out of date. It reads a request only when its card has changed.
func (r *Reconciler) look(ctx context.Context) error {
	stale, err := r.staleCards(r.store.Read(ctx))
	for _, c := range r.cards {
		c.stale = false
	}
	now := r.clock.Now()
	for _, stored := range stale {
		c := r.cards[stored.ID]
		if c == nil {
			c = &cardState{id: stored.ID, place: stored.Chat}
			r.cards[stored.ID] = c
		}
		c.stale, c.seen = true, now
		if c.running || (c.wanted == stored.Wanted && c.sent == (stored.MessageID != "")) {
			continue
		}
		if s, unread := r.readSubject(ctx, stored.ID); unread != nil {
			c.stale, err = false, unread
		} else {
			c.update(s)
		}
	}
	return err
}

func (r *Reconciler) cardCandidates() []candidate {
	var candidates []candidate
	for _, c := range r.cards {
		if !c.due() || c.running {
			continue
		}
		step, rank, retry := c.plan()
		closing := step == stepShow && !c.pending && !c.recheck
		if r.leaving && (retry.failures > 0 || (!closing && step != stepRecord)) {
			continue
		}
		to := r.trafficTo(c.place)
		next := candidate{
			chat: to, rank: rank, failures: retry.failures, backlog: c.backlog, order: c.id, notBefore: retry.notBefore,
			leave: reserve{minute: r.backlog.spareFor(c)}, edits: step == stepShow && c.sent,
			start: func(ctx context.Context) { r.startCard(ctx, to, c, step) },
		}
		if rank == rankRecheck {
			next.leave = recheckReserve(r.limits)
		}
		if closing && to.closedLast {
			next.turn = 1
		}
		if len(c.parts) > 0 && !c.sent { // so that no other card comes between a plan and its own
			next.turn = -1
		}
		candidates = append(candidates, next)
	}
	return candidates
}

// startCard reads the card afresh, since it may have waited long for its turn.
func (r *Reconciler) startCard(ctx context.Context, to *traffic, c *cardState, planned step) {
	if planned == stepRecord {
		r.startRecord(ctx, c, c.unrecorded)
		return
	}
	subject, err := r.readSubject(ctx, c.id)
	if err == nil {
		c.update(subject)
	}
	step, _, _ := c.plan()
	switch {
	case err != nil:
		r.startRecord(ctx, c, nil) // which only brings on another pass
		r.setBack(c, "cannot read a card", err)
	case !c.stale || step != planned:
		r.startRecord(ctx, c, nil)
	case step == stepDrop:
		r.startRecord(ctx, c, r.withSummary(subject, r.drop(subject)))
	case step == stepDocument:
		r.startDocument(ctx, to, c, subject)
	default:
		r.startShow(ctx, to, c, subject)
	}
}

// setBack backs a card off, and logs only the first failure in a row.
func (r *Reconciler) setBack(c *cardState, message string, err error) {
	c.fail(r.clock.Now())
	if c.failures == 1 {
		r.log.Warn(message+"; trying again", "card", c.id, "chat", c.place, "error", err)
	}
}
