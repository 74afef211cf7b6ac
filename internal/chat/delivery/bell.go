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

// bell decides which of a chat's messages ring, so that a burst rings once. It goes by when they were
// asked for, since a rate limit can spread a burst over minutes. It lives in memory: after a
// restart, and whenever it is in doubt, a message rings.
type bell struct {
	burst       []*cardState // sent since the last that rang, and with it
	first, last time.Time    // when those were asked for
	newsRangAt  time.Time
}

// mutesCard reports whether a new card is part of a burst that somebody has yet to deal with.
func (b *bell) mutesCard(askedAt time.Time) bool {
	// A card with a call under way may have been decided without that being known here.
	unanswered := slices.ContainsFunc(b.burst, func(c *cardState) bool { return c.pending && !c.running })
	return unanswered && askedAt.Sub(b.last) < burstGap && askedAt.Sub(b.first) < longestBurst
}

// sentCard records a new card that has arrived. One that rang starts a burst.
func (b *bell) sentCard(c *cardState, askedAt time.Time, silent bool) {
	if !silent {
		b.burst, b.first, b.last = nil, askedAt, askedAt
	}
	b.burst, b.last = append(b.burst, c), latest(b.last, askedAt)
}

// mutes reports whether a stored message arrives silently. A summary asks nothing of anyone.
func (b *bell) mutes(o approval.Outgoing) bool {
	if o.Kind.IsNews() {
		return o.CreatedAt.Before(b.newsRangAt.Add(newsGap))
	}
	return o.Kind == approval.OutgoingSummary
}

// rangFor records a stored message that rang.
func (b *bell) rangFor(o approval.Outgoing, now time.Time) {
	if o.Kind.IsNews() {
		b.newsRangAt = now
	}
}

// askedAt is when a card was called for. One that follows an edit counts as called for now.
func askedAt(s subject, now time.Time) time.Time {
	if s.Card.Revision > 0 {
		return now
	}
	return s.Request.CreatedAt
}
