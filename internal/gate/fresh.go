package gate

import (
	"sync"

	"github.com/assent/assent/internal/approval"
)

// largestFresh keeps the requests of callers that never wait from adding up.
const largestFresh = 8 << 10

// freshRequests holds each request that this node has just stored, for the first wait of its caller,
// which then need not read it back. One goes at the first news of any change, before that is published.
// So a waiter that subscribes, and then finds its request here, will hear of every change to it.
//
// It serves only to start a wait. Nothing is decided or claimed on its word.
type freshRequests struct {
	mu   sync.Mutex
	byID map[string]*approval.Request // nil for one that is about to be stored
}

// expect comes before the write, so that no news of another process's change can come too early.
func (f *freshRequests) expect(id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byID[id] = nil
}

// stored is told of each state that this node has committed, in order.
func (f *freshRequests) stored(r *approval.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	earlier, expected := f.byID[r.ID]
	if expected && earlier == nil && r.Pending() && r.NeedsCaller() && r.Size() <= largestFresh {
		f.byID[r.ID] = r
	} else {
		delete(f.byID, r.ID)
	}
}

// take removes a request, and returns it or nil.
func (f *freshRequests) take(id string) *approval.Request {
	f.mu.Lock()
	defer f.mu.Unlock()
	r := f.byID[id]
	delete(f.byID, id)
	return r
}

// drop is for a request that another process has changed, or that was not stored after all.
func (f *freshRequests) drop(id string) { f.take(id) }
