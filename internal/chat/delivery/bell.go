package delivery

import (
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
)

const (
	// A burst is over once no card has been asked for in burstGap, or it has lasted longestBurst.
	burstGap     = 30 * time.Second
	longestBurst = 2 * time.Minute
	// newsGap is the same as burstGap, for news of agents.
	newsGap = 10 * time.Second
)

// bell decides which of a place's messages ring, so that a burst rings once. It goes by when they were
// asked for, since a rate limit can spread a burst over minutes. It lives in memory: after a
// restart, and whenever it is in doubt, a message rings.
type bell struct {
	burst      []*cardState // sent since the last that rang, and with it
	rang       arrival
	lastAsked  time.Time
	lastSent   time.Time
	newsRangAt time.Time
}

// arrival is a new card on its way to a chat.
type arrival struct {
	askedAt, sentAt time.Time
	reminderFollows bool
}

// arrivalOf takes a card that follows an edit as asked for now.
func (r *Reconciler) arrivalOf(s subject) arrival {
	now := r.clock.Now()
	// A reminder leaves out a card whose send is still under way, so it must be some way off.
	a := arrival{askedAt: s.Request.CreatedAt, sentAt: now, reminderFollows: r.Gate.RemindsAfter(s.Request, now.Add(burstGap))}
	if s.Card.Revision > 0 {
		a.askedAt = now
	}
	return a
}

// bellOf gives each topic of a chat its own bell, since a person can mute one topic.
func (to *traffic) bellOf(place approval.Place) *bell {
	if to.bells[place] == nil {
		to.bells[place] = &bell{}
	}
	return to.bells[place]
}

// mutesCard reports whether a new card is part of a burst that somebody has yet to deal with. No card
// goes unheard: a silent one comes just after a ring, or has its reminder still to come.
func (b *bell) mutesCard(a arrival) bool {
	// A card with a call under way may have been decided without that being known here.
	unanswered := slices.ContainsFunc(b.burst, func(c *cardState) bool { return c.pending && !c.running })
	askedTogether := a.askedAt.Sub(b.lastAsked) < burstGap && a.askedAt.Sub(b.rang.askedAt) < longestBurst
	stillArriving := a.sentAt.Sub(b.lastSent) < longestBurst
	justRang := a.sentAt.Sub(b.rang.sentAt) < burstGap
	return unanswered && askedTogether && stillArriving && (justRang || a.reminderFollows)
}

// sentCard records a new card that has arrived. One that rang starts a burst.
func (b *bell) sentCard(c *cardState, a arrival, silent bool) {
	if !silent {
		b.burst, b.rang, b.lastAsked = nil, a, a.askedAt
	}
	b.burst = append(b.burst, c)
	b.lastAsked = latest(b.lastAsked, a.askedAt)
	b.lastSent = latest(b.lastSent, a.sentAt)
}

// mutes reports whether a stored message arrives silently. A summary and the audit's head ask nothing of anyone.
func (b *bell) mutes(o approval.Outgoing) bool {
	if o.Kind.IsNews() {
		return o.CreatedAt.Before(b.newsRangAt.Add(newsGap))
	}
	return o.Kind == approval.OutgoingSummary || o.Kind == approval.OutgoingAuditHead
}

// rangFor records a stored message that rang.
func (b *bell) rangFor(o approval.Outgoing, now time.Time) {
	if o.Kind.IsNews() {
		b.newsRangAt = now
	}
}
