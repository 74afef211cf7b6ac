package gate_test

import (
	"context"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/cluster"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

// patientCallers keeps a caller's own grace out of these tests.
var patientCallers = gate.Config{CallerGrace: time.Hour}

// watchAs opens a watcher. leave ends it as a server does, with the cause.
func watchAs(w *world, person gatetest.Credential) (leave func(cause error)) {
	w.TB.Helper()
	ctx, cancel := context.WithCancelCause(w.TB.Context())
	stop, err := w.Gate.Watch(ctx, person.Token)
	w.Must(err)
	return func(cause error) {
		cancel(cause)
		stop()
	}
}

func TestARequestWaitsForAWatcherThatARestartCutOff(t *testing.T) {
	for name, stopGate := range map[string]func(w *world, leave func(error)){
		"killed": func(*world, func(error)) {},
		"stopped": func(w *world, leave func(error)) {
			leave(gate.ErrStopping)
			w.Node.Leave(w.TB.Context())
		},
	} {
		t.Run(name, func(t *testing.T) {
			gatetest.Each(t, patientCallers, func(t *testing.T, w *world) {
				stopGate(w, watchAs(w, w.Ana))
				w.Clock.Advance(2 * gate.WatcherGrace) // the time that it is down does not count
				w.Restart()
				r := w.Submit(w.Agent, shell("ls"))
				check.DeepEqual(t, r.Status, api.StatusPending)
				bens := w.Token(approval.Token{Agent: "bens", Owner: "Ben"})
				check.DeepEqual(t, w.Submit(bens, shell("ls")).Status, api.StatusUndeliverable)

				w.Advance(0)
				w.Advance(gate.WatcherGrace - time.Second)
				leave := watchAs(w, w.Ana)
				w.Advance(gate.WatcherGrace)
				leave(nil)
				check.DeepEqual(t, w.Decide(w.Ana, r.ID, api.ApproveOnce).Status, api.StatusApproved)
				check.DeepEqual(t, w.Submit(w.Agent, shell("pwd")).Status, api.StatusUndeliverable)
			})
		})
	}
}

func TestAWatcherIsAwaitedOnlyForItsGrace(t *testing.T) {
	gatetest.Each(t, patientCallers, func(t *testing.T, w *world) {
		watchAs(w, w.Ana)
		for range 2 { // a second restart within the grace starts it again
			w.Restart()
			w.Advance(0)
			w.Advance(gate.WatcherGrace - time.Second)
		}
		r := w.Submit(w.Agent, shell("ls"))
		check.DeepEqual(t, r.Status, api.StatusPending)
		w.Advance(time.Second)
		check.DeepEqual(t, w.Request(r.ID).Status, api.StatusUndeliverable)
		check.DeepEqual(t, w.Request(r.ID).Reason, api.ReasonNoSurface)

		w.Restart()
		check.DeepEqual(t, w.Submit(w.Agent, shell("pwd")).Status, api.StatusUndeliverable)
	})
}

func TestAWatcherThatWasClosedIsNotAwaited(t *testing.T) {
	gatetest.Each(t, patientCallers, func(t *testing.T, w *world) {
		watchAs(w, w.Ana)(nil)
		w.Restart()
		check.DeepEqual(t, w.Submit(w.Agent, shell("ls")).Status, api.StatusUndeliverable)
	})
}

func TestOtherNodesAwaitTheWatchersOfOneThatHasGone(t *testing.T) {
	a, b := twoNodes(t, gate.Config{CallerGrace: time.Hour})
	c := a.AnotherNode()
	watchAs(a, a.Ana)(gate.ErrStopping)
	watchAs(a, a.Ben)(gate.ErrStopping)
	a.Node.Leave(t.Context())

	anas := b.Submit(b.Token(approval.Token{Agent: "anas", Owner: "Ana"}), shell("ls"))
	pass(cluster.RenewInterval, b, c)
	bens := c.Submit(c.Token(approval.Token{Agent: "bens", Owner: "Ben"}), shell("ls"))
	check.DeepEqual(t, bens.Status, api.StatusPending)

	watchAs(c, c.Ana)
	pass(gate.WatcherGrace, b, c)
	check.DeepEqual(t, b.Request(anas.ID).Status, api.StatusPending)
	check.DeepEqual(t, b.Request(bens.ID).Status, api.StatusUndeliverable)
}
