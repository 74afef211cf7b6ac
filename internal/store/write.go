package store

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
)

const maxBatch = 256

// ErrClosed is returned by a Write that comes after Close.
var ErrClosed = errors.New("the database is closed")

// Tx is one writer's turn. It is valid only inside the function given to Write.
type Tx struct {
	Reader
	// Now is the time of the whole transaction.
	Now time.Time

	directory               *approval.Directory
	merger                  *merger // the Reader's carrier
	directoryChanged        bool
	end                     chainEnd
	requests                map[string]*approval.Request // those read or written so far
	covered                 map[string]*covered          // the same, as the chain covers their rows
	storedLoads, addedLoads map[string]Load              // by agent
	lastCard, lastCallback  int64                        // the highest ids, once this transaction has added one
	loadedBytes             int                          // of the requests that were read
	statements              int
	commit                  Commit
}

func newTx(r Reader) *Tx {
	merging := &merger{carrier: r.carrier}
	r.carrier = merging
	return &Tx{
		Reader: r, merger: merging, requests: map[string]*approval.Request{}, covered: map[string]*covered{},
		storedLoads: map[string]Load{}, addedLoads: map[string]Load{},
	}
}

// exec runs a statement that may change anything.
func (tx *Tx) exec(query string, args ...any) error { return tx.execWithin(anything, query, args...) }

// execWithin is exec for a frequent statement, which leaves standing what was read ahead about other subjects.
func (tx *Tx) execWithin(changes reach, query string, args ...any) error {
	tx.statements++
	return tx.carrier.write(tx.ctx, changes, query, args)
}

// nextNumber gives out the number after the highest, which it reads only once in a transaction.
func (tx *Tx) nextNumber(last *int64, highest lookup) (int64, error) {
	if *last == 0 {
		if err := tx.lookUp(highest, last); err != nil {
			return 0, err
		}
	}
	*last++
	return *last, nil
}

type write struct {
	ctx    context.Context
	change func(*Tx) error
	ahead  Ahead
	result error
	done   chan struct{}
}

// Write runs change in a transaction, and returns once that is on disk.
//
// If change returns an *approval.Refusal, what it wrote is kept, so that a refusal and its audit
// entry go together. Any other error discards its writes. Change can run more than once, when a
// write that shared its transaction fails, so it must start afresh each time.
//
// After an error from the commit itself, the change may or may not have taken effect.
//
// On PostgreSQL, each read that is not in ahead costs a round trip under the lock.
func (s *Store) Write(ctx context.Context, change func(*Tx) error, ahead ...Ahead) error {
	w := &write{ctx: ctx, change: change, ahead: slices.Concat(ahead...), done: make(chan struct{})}
	select {
	case s.writes <- w:
		<-w.done
		return w.result
	case <-s.closing:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Store) writeLoop() {
	defer close(s.stopped)
	w := writer{store: s}
	defer w.disconnect()
	for {
		select {
		case first := <-s.writes:
			batch := s.gather(first)
			w.commitAll(plannedFirst(batch))
			for _, finished := range batch {
				close(finished.done)
			}
		case <-s.closing:
			return
		}
	}
}

// gather takes the writes that queued during the last commit, and those of callers that are ready
// to run. It waits for no others.
func (s *Store) gather(first *write) []*write {
	runtime.Gosched()
	batch := []*write{first}
	for len(batch) < maxBatch {
		select {
		case next := <-s.writes:
			batch = append(batch, next)
		default:
			return batch
		}
	}
	return batch
}

func (s *Store) now() time.Time { return s.clock.Now().UTC().Truncate(time.Microsecond) }

// plannedFirst returns a batch with the writes that read ahead in front, since the others may void
// what was read. All of them wait at once, so none was promised a place.
func plannedFirst(batch []*write) []*write {
	rank := func(w *write) int { return min(len(w.ahead), 1) }
	return slices.SortedStableFunc(slices.Values(batch), func(a, b *write) int { return cmp.Compare(rank(b), rank(a)) })
}
