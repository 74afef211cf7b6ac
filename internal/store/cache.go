package store

import (
	"cmp"
	"sync"

	"github.com/assent/assent/internal/approval"
)

// The bounds of the cache: requests, and the bytes of arguments in each.
const (
	maxCached     = 20000
	maxCachedArgs = 2 << 10
)

// openRequests holds committed requests that have not ended, because each is read again at every
// step of its life. It is used on SQLite alone, where every transaction begins by asking whether
// another connection has committed, and empties the cache if one has.
type openRequests struct {
	mu   sync.Mutex
	byID map[string]*approval.Request // never modified once here
}

func (c *openRequests) get(id string) *approval.Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byID[id]
}

func (c *openRequests) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byID = nil
}

func (c *openRequests) keep(committed []*approval.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byID == nil {
		c.byID = map[string]*approval.Request{}
	}
	for _, r := range committed {
		delete(c.byID, r.ID)
		if !r.Ended() && len(c.byID) < maxCached && len(r.Args)+len(r.Summary)+len(r.Payload) <= maxCachedArgs {
			c.byID[r.ID] = r
		}
	}
}

// Recall returns an open request as this process last committed it, or nil. It is a hint: only a
// transaction can tell that another process has not changed it since.
func (s *Store) Recall(id string) *approval.Request {
	if r := s.open.get(id); r != nil {
		return r.Clone()
	}
	return nil
}

// Forget makes Recall drop a request that another process may have changed.
func (s *Store) Forget(id string) {
	s.open.mu.Lock()
	defer s.open.mu.Unlock()
	delete(s.open.byID, id)
}

// Request finds a request by its id, as this transaction has left it so far.
func (tx *Tx) Request(id string) (*approval.Request, error) {
	r, err := tx.stored(id)
	if err != nil {
		return nil, err
	}
	return r.Clone(), nil
}

// stored returns the transaction's own copy of a request, which must not be modified.
func (tx *Tx) stored(id string) (*approval.Request, error) {
	if r := cmp.Or(tx.requests[id], tx.session.store.open.get(id)); r != nil {
		return r, nil
	}
	r, err := tx.Reader.Request(id)
	if err != nil {
		return nil, err
	}
	tx.requests[id] = r
	return r, nil
}

func (tx *Tx) wrote(r *approval.Request) {
	stored := r.Clone()
	tx.requests[r.ID] = stored
	tx.commit.Requests = append(tx.commit.Requests, stored)
}
