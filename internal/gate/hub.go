package gate

import (
	"cmp"
	"slices"
	"sync"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/wake"
)

// hub wakes those who wait for a commit.
type hub struct {
	mu      sync.Mutex
	waiters map[string][]*waiter
	// lastEntry is the audit id up to which every change has been published.
	lastEntry int64
	beyond    []store.EntrySpan // what has been published after a gap
	confirmed wake.Signal       // a proposal may be ready to start
}

type waiter struct {
	satisfied func(*approval.Request) bool
	result    chan *approval.Request
}

func newHub(lastEntry int64) *hub {
	return &hub{waiters: map[string][]*waiter{}, lastEntry: lastEntry}
}

// await delivers the first published state of a request that satisfies the caller.
func (h *hub) await(id string, satisfied func(*approval.Request) bool) (result <-chan *approval.Request, stop func()) {
	w := &waiter{satisfied: satisfied, result: make(chan *approval.Request, 1)}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.waiters[id] = append(h.waiters[id], w)
	return w.result, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.waiters[id] = slices.DeleteFunc(h.waiters[id], func(other *waiter) bool { return other == w })
		if len(h.waiters[id]) == 0 {
			delete(h.waiters, id)
		}
	}
}

func (h *hub) awaited(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.waiters[id]) > 0
}

func (h *hub) published() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lastEntry
}

func (h *hub) publish(commit store.Commit) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range slices.Backward(commit.Requests) { // a request's last state first
		if r.Staged() && r.Claimable() {
			h.confirmed.Fire()
		}
		for _, w := range h.waiters[r.ID] {
			if len(w.result) == 0 && w.satisfied(r) {
				w.result <- r
			}
		}
	}
	if count := len(commit.Entries); count > 0 {
		h.advance(store.EntrySpan{First: commit.Entries[0].ID, Last: commit.Entries[count-1].ID})
	}
}

// publishedSpans records that the changes behind other nodes' entries have been published.
func (h *hub) publishedSpans(spans []store.EntrySpan) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, span := range spans {
		h.advance(span)
	}
}

// advance moves lastEntry over all that has been published, up to the first gap. In a gap another
// process has written, and a notification or catchUp must still tell what. The lock must be held.
func (h *hub) advance(span store.EntrySpan) {
	h.beyond = append(h.beyond, span)
	slices.SortFunc(h.beyond, func(a, b store.EntrySpan) int { return cmp.Compare(a.First, b.First) })
	for len(h.beyond) > 0 && h.beyond[0].First <= h.lastEntry+1 {
		h.lastEntry = max(h.lastEntry, h.beyond[0].Last)
		h.beyond = h.beyond[1:]
	}
}
