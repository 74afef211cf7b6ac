package gate_test

import (
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

func TestNodesQueueOneHeadADayBetweenThem(t *testing.T) {
	gatetest.Each(t, gate.Config{Chats: gatetest.Telegram}, func(t *testing.T, w *world) {
		w.EnrolAs("Cy", 333, api.RoleAdmin)
		nodes := []*world{w, w.AnotherNode()}
		for days := range 2 {
			var sending sync.WaitGroup
			for _, node := range nodes {
				sending.Go(func() {
					if err := node.Gate.SendAuditHead(t.Context()); err != nil {
						t.Error(err)
					}
				})
			}
			sending.Wait()
			check.Equal(t, countRows(w, "outbox"), days+1)
			w.Clock.Advance(24 * time.Hour)
		}
	})
}
