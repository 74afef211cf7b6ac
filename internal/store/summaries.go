package store

import (
	"errors"
	"time"

	"github.com/assent/assent/internal/approval"
)

// SummaryState is how far the summaries of one place have got.
type SummaryState struct {
	Chat approval.Place
	// FirstMissed and LastMissed are when requests expired that no summary has covered. They are zero if none did.
	FirstMissed, LastMissed time.Time
	CoveredUntil            time.Time // the last ending that a summary has covered
	MadeAt                  time.Time // of the last summary
}

var summaries = newTable("summaries",
	spelled("place", func(s *SummaryState) *approval.Place { return &s.Chat }),
	moment("first_missed", func(s *SummaryState) *time.Time { return &s.FirstMissed }),
	moment("last_missed", func(s *SummaryState) *time.Time { return &s.LastMissed }),
	moment("covered_until", func(s *SummaryState) *time.Time { return &s.CoveredUntil }),
	moment("made_at", func(s *SummaryState) *time.Time { return &s.MadeAt }),
)

// SummariesOwed lists the places that are owed a summary, and have had none since a time.
func (r Reader) SummariesOwed(noneSince time.Time) ([]SummaryState, error) {
	return summaries.all(r, `WHERE first_missed <> 0 AND made_at <= ?`, micros(noneSince))
}

// SummaryState returns the state of any place, even one that has never been owed a summary.
func (r Reader) SummaryState(place approval.Place) (SummaryState, error) {
	state, err := summaries.one(r, `WHERE place = ?`, place.String())
	if errors.Is(err, ErrNotFound) {
		return SummaryState{Chat: place}, nil
	}
	return state, err
}

// SaveSummaryState stores a state that was read in this transaction.
func (tx *Tx) SaveSummaryState(state SummaryState) error {
	if err := tx.exec(`DELETE FROM summaries WHERE place = ?`, state.Chat.String()); err != nil {
		return err
	}
	return summaries.insert(tx, &state)
}

// OweSummary records that a request with a card in a place expired at some time, unless a summary
// has covered that time. A repeat changes nothing.
func (tx *Tx) OweSummary(place approval.Place, missedAt time.Time) error {
	state, err := tx.SummaryState(place)
	if err != nil {
		return err
	}
	if !missedAt.After(state.CoveredUntil) {
		return nil
	}
	if state.FirstMissed.IsZero() || missedAt.Before(state.FirstMissed) {
		state.FirstMissed = missedAt
	}
	if missedAt.After(state.LastMissed) {
		state.LastMissed = missedAt
	}
	return tx.SaveSummaryState(state)
}

// PendingIn lists up to limit cards in a place whose requests are pending.
func (r Reader) PendingIn(place approval.Place, limit int) ([]Posting, error) {
	return postings.all(r, `WHERE due_at > 0 AND due_at <> 0 AND status = 'pending'
		AND cards.request_id = requests.id AND cards.place = ? AND NOT cards.moved AND cards.failure = '' LIMIT ?`, place.String(), limit)
}

// newestPostings looks at more cards than a chat can be sent in an hour, and at no older ones.
var newestPostings = postingsFrom(`(SELECT * FROM cards WHERE place = ? ORDER BY id DESC LIMIT 5000) AS cards CROSS JOIN requests`)

// EndedIn lists the cards in a place whose requests stopped being pending after a time, the latest first.
func (r Reader) EndedIn(place approval.Place, after time.Time) ([]Posting, error) {
	return newestPostings.all(r, `WHERE requests.id = cards.request_id AND decided_at > ? ORDER BY decided_at DESC, seq DESC`,
		place.String(), micros(after))
}
