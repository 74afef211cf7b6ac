package gate_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

func TestAFirstWaitDoesNotReadItsRequestBack(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("ls"))
		var reads atomic.Int32
		w.SetFault(func(statement string, done bool) error {
			if done && strings.Contains(statement, "FROM requests") {
				reads.Add(1)
			}
			return nil
		})
		w.Hold(w.Agent, r.ID)()
		first := reads.Swap(0)
		w.Hold(w.Agent, r.ID)()
		check.Equal(t, first, reads.Load()-1)
	})
}

func TestAFirstWaitSeesWhatHappenedBeforeIt(t *testing.T) {
	a, b := twoNodes(t, queued)
	here, there, unheard := a.Submit(a.Agent, shell("a")), a.Submit(a.Agent, shell("b")), a.Submit(a.Agent, shell("c"))
	status := func(id string, wait time.Duration) api.Status {
		return check.Must(a.Gate.Get(t.Context(), a.Agent.Token, id, gate.Wait{For: wait})).Status
	}
	a.Decide(a.Ana, here.ID, api.Deny)
	check.Equal(t, status(here.ID, time.Minute), api.StatusDenied)
	b.Decide(b.Ana, there.ID, api.Deny)
	a.Advance(0)
	check.Equal(t, status(there.ID, time.Minute), api.StatusDenied)
	b.Decide(b.Ana, unheard.ID, api.Deny)
	check.Equal(t, status(unheard.ID, 0), api.StatusDenied)
}
