package query

import (
	"context"
	"fmt"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// Queue is the front of the pending requests, as one person has them.
type Queue struct {
	// Entries are the api.QueueLength oldest, and as many of the oldest that wait for this person. The oldest comes first.
	Entries []Queued
	// More says that some pending requests are left out, and MoreOwn that some of those wait for this person.
	More, MoreOwn bool
}

// Queued is one request of a Queue.
type Queued struct {
	ID  string
	Seq int64
	Own bool // it waits for the person's decision
}

// Queue reads from the oldest pending request on, until it has enough. For someone who may decide
// few of very many, that is to the end.
func (v View) Queue(ctx context.Context) (Queue, error) {
	who, err := v.personViewer(ctx)
	if err != nil {
		return Queue{}, err
	}
	var queue Queue
	own, after := 0, int64(0)
	for batchSize := api.QueueLength + 1; ; batchSize = 10 * api.QueueLength {
		batch, err := v.store.Read(ctx).QueueAfter(after, who.Projects, batchSize)
		if err != nil {
			return Queue{}, fmt.Errorf("read the pending requests: %w", err)
		}
		for i := range batch {
			r := &batch[i]
			after = r.Seq
			isOwn := waitsFor(r, who.person)
			switch {
			case !who.Sees(r):
			case isOwn && own == api.QueueLength:
				queue.More, queue.MoreOwn = true, true
				return queue, nil
			case isOwn:
				own++
				queue.Entries = append(queue.Entries, Queued{ID: r.ID, Seq: r.Seq, Own: true})
			case len(queue.Entries) < api.QueueLength:
				queue.Entries = append(queue.Entries, Queued{ID: r.ID, Seq: r.Seq})
			default:
				queue.More = true
			}
		}
		if len(batch) < batchSize || (queue.More && who.person.OnlyReads()) {
			return queue, nil
		}
	}
}

func waitsFor(r *approval.Request, person approval.Person) bool {
	return r.MayDecide(person) && (!r.HasVoted(person) || r.MustVoteAgain(person))
}

// OwnQueue returns a page of the requests of the Queue that wait for the viewer, oldest first, from after a
// Seq. It is all of them, unless they are large: next is then where the following page starts.
// MakeRoom is as in a store.RequestFilter.
func (v View) OwnQueue(ctx context.Context, after int64, makeRoom func(size int) error) (page []*approval.Request, next int64, err error) {
	queue, err := v.Queue(ctx)
	if err != nil {
		return nil, 0, err
	}
	size := 0
	for _, entry := range queue.Entries {
		if !entry.Own || entry.Seq <= after {
			continue
		}
		if size > store.PageBytes {
			return page, page[len(page)-1].Seq, nil
		}
		r, err := v.store.Read(ctx).RequestAt(entry.Seq)
		if err != nil {
			return nil, 0, fmt.Errorf("read pending request %s: %w", entry.ID, err)
		}
		size += r.Size()
		err = makeRoom(size)
		if err != nil && len(page) > 0 {
			return page, page[len(page)-1].Seq, nil
		}
		if err != nil {
			return nil, 0, err
		}
		page = append(page, r)
	}
	return page, 0, nil
}
