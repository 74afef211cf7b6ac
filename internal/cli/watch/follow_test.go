package watch

import (
	"context"
	"fmt"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/test/check"
)

func TestALongQueueArrivesAsItIsDecided(t *testing.T) {
	w := gatetest.New(t, storetest.SQLite(t), gate.Config{Queue: true})
	var ids []string
	for i := range api.QueueLength + 2 {
		ids = append(ids, w.Submit(w.Agent, gatetest.Shell(fmt.Sprint("job ", i))).ID)
	}
	server := httptest.NewServer(httpapi.New(w.Core, "test", w.Log))
	defer server.Close()
	var following sync.WaitGroup
	defer following.Wait()
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	updates := make(chan update)
	ana := check.Must(client.New(server.URL, w.Ana.Secret))
	following.Go(func() { stop(follow(ctx, ana, updates, stop)) })

	var waiting queue
	readUntil := func(id string) (more bool) {
		for waiting.index(id) < 0 {
			select {
			case latest := <-updates:
				more = latest.more
				if latest.request != nil {
					waiting.put(*latest.request, "Ana")
				}
			case <-ctx.Done():
				t.Fatal(context.Cause(ctx))
			}
		}
		return more
	}
	check.Equal(t, readUntil(ids[api.QueueLength-1]), true)
	check.DeepEqual(t, []any{len(waiting), waiting[0].ID}, []any{api.QueueLength, ids[0]})

	for _, id := range ids[:api.QueueLength/2] {
		w.Decide(w.Ben, id, api.Deny)
	}
	check.Equal(t, readUntil(ids[len(ids)-1]), false)
	check.Equal(t, len(waiting), api.QueueLength/2+2)
}
