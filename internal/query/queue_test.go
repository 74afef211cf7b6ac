package query_test

import (
	"errors"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/query"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

func TestOtherPeoplesRequestsHideNoneOfOnesOwn(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true}, func(t *testing.T, w *gatetest.World) {
		ctx := t.Context()
		submit := func(initiator, project string, count int) (queued []query.Queued) {
			in := gatetest.Shell("ls")
			in.Initiator, in.Project = initiator, project
			for range count {
				r := w.Submit(w.Host, in)
				queued = append(queued, query.Queued{ID: r.ID, Seq: r.Seq, Own: true})
			}
			return queued
		}
		cy := w.EnrolAs("Cy", 0, api.RoleApprover, "blog")
		anas, bens, cys := submit("Ana", "shop", api.QueueLength+2), submit("Ben", "shop", 2), submit("Cy", "blog", 1)

		check.DeepEqual(t, check.Must(w.Views.For(w.Ana.Token).Queue(ctx)), query.Queue{Entries: anas[:api.QueueLength], More: true, MoreOwn: true})
		check.DeepEqual(t, check.Must(w.Views.For(cy.Token).Queue(ctx)), query.Queue{Entries: cys})
		queue := check.Must(w.Views.For(w.Ben.Token).Queue(ctx))
		check.DeepEqual(t, queue.Entries[api.QueueLength:], bens)
		check.DeepEqual(t, []bool{queue.Entries[0].Own, queue.More, queue.MoreOwn}, []bool{false, true, false})
		_, err := w.Views.For(w.Agent.Token).Queue(ctx)
		check.Equal(t, approval.CodeOf(err), api.CodeForbidden)

		roomForOne := func(size int) error {
			if size > w.Request(bens[0].ID).Size() {
				return errors.New("no room")
			}
			return nil
		}
		for after, i := int64(0), 0; i < len(bens); i++ {
			page, next, err := w.Views.For(w.Ben.Token).OwnQueue(ctx, after, roomForOne)
			w.Must(err)
			check.DeepEqual(t, []any{len(page), page[0].ID, next != 0}, []any{1, bens[i].ID, i == 0})
			after = next
		}

		named, _, err := w.View().Requests(ctx, store.RequestFilter{Status: api.StatusPending, IDPrefix: bens[0].ID[:8]})
		w.Must(err)
		check.DeepEqual(t, []any{len(named), named[0].ID}, []any{1, bens[0].ID})
	})
}
