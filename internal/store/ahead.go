package store

import (
	"context"
	"slices"

	"github.com/assent/assent/internal/approval"
)

// On PostgreSQL, the reads that a batch of writes expects go out together with the call for the
// writers' lock. An answer that came early must still be the one that the transaction would get now.
// So each such read names its subject, and each write says which subjects it may change. A write
// that does not say may change any, so forgetting to say costs time, and is never wrong.

// subject names the rows on which an answer depends.
type subject struct {
	kind subjectKind
	name string
}

type subjectKind int

const (
	ofRequest   subjectKind = iota + 1 // by its id
	ofKey                              // the request with an idempotency key
	ofHookID                           // the requests of an agent's call with this id
	ofHookArgs                         // and those with these arguments
	ofCards                            // by their request's id
	ofCallbacks                        // by their request's id
	ofTicket                           // by its name
	// ofOthers is for rows that only a write with no named subjects changes, or whose changes the Tx keeps itself.
	ofOthers
)

// lookup is a read. One with a subject can be made ahead, and has only strings and numbers for arguments.
type lookup struct {
	about subject
	query string
	args  []any
}

func (l lookup) equal(other lookup) bool {
	return l.query == other.query && slices.Equal(l.args, other.args)
}

// reach is what a write may change.
type reach struct {
	all      bool
	subjects []subject
}

var anything = reach{all: true}

// only is the reach of a write that changes the answer of no lookup about any other subject.
func only(subjects ...subject) reach { return reach{subjects: subjects} }

// Ahead is what a write expects to read. It is only a hint: a write may read more, or less.
type Ahead []lookup

// AheadOfChange is for a write that reads a request, and saves it.
func (s *Store) AheadOfChange(requestID string) Ahead {
	if !s.Shared() || !storable(requestID) {
		return nil
	}
	return append(s.aheadOfCallbacks(requestID), smallRequestByID(requestID))
}

// AheadOfAdding is for a write that stores a new request, unless its idempotency key has one already.
func (s *Store) AheadOfAdding(r *approval.Request) Ahead {
	if !s.Shared() {
		return nil
	}
	ahead := s.aheadOfCallbacks(r.ID)
	if r.IdempotencyKey != "" {
		ahead = append(ahead, requestIDByKey(r.Agent, r.IdempotencyKey))
	}
	if r.Detached {
		ahead = append(ahead, loadOf(r.Agent))
	}
	return ahead
}

// AheadOfAsking adds to AheadOfAdding what it takes to put the request before people: the denials
// under the given names, the grants that may cover it, its agent's load, and an id for its cards.
func (s *Store) AheadOfAsking(r *approval.Request, denials ...string) Ahead {
	if !s.Shared() {
		return nil
	}
	ahead := append(grantsLike(r), loadOf(r.Agent), lastCardID)
	for _, name := range denials {
		ahead = append(ahead, ticketNamed(TicketDenied, name))
	}
	return ahead
}

// AheadOfPress adds to AheadOfChange the cards of a request.
func (s *Store) AheadOfPress(requestID string) Ahead {
	if !s.Shared() || !storable(requestID) {
		return nil
	}
	return Ahead{cardsOf(requestID)}
}

// AheadOfResult is for a write that ends the running requests of a hook's call. It looks for them
// now, outside the lock, so as to know which to read.
func (s *Store) AheadOfResult(ctx context.Context, call *approval.Request) (Ahead, error) {
	if !s.Shared() {
		return nil, nil
	}
	ids, err := s.Read(ctx).RunningLike(call)
	if err != nil {
		return nil, err
	}
	ahead := runningLike(call)
	for _, id := range ids {
		ahead = append(ahead, s.AheadOfChange(id)...)
	}
	return ahead, nil
}

func (s *Store) aheadOfCallbacks(requestID string) Ahead {
	if len(s.LastDirectory().Receivers) == 0 {
		return nil
	}
	return Ahead{callbacksOf(requestID), lastCallbackSeq}
}
