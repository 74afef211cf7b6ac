package gate_test

import (
	"context"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

const grace = gate.DefaultCallerGrace

func TestTheGraceRunsFromTheCallersLastContact(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("ls"))
		release := w.Hold(w.Agent, r.ID)
		w.Advance(5 * grace)
		release()
		w.Advance(grace - time.Second)
		check.DeepEqual(t, code(w.Gate.Get(t.Context(), w.Agent.Token, r.ID, gate.Wait{})), "")
		w.Advance(grace - time.Second)
		check.DeepEqual(t, state(w, r.ID), "pending")

		// Neither a person nor another agent keeps it alive.
		check.DeepEqual(t, code(w.Gate.Get(t.Context(), w.Ana.Token, r.ID, gate.Wait{})), "")
		check.DeepEqual(t, code(w.Gate.Get(t.Context(), w.Host.Token, r.ID, gate.Wait{})), api.CodeNotFound)
		w.Advance(time.Second)
		check.DeepEqual(t, state(w, r.ID), "expired caller_gone")
	})
}

func TestNoCallBringsBackACallerWhoseGraceHasLapsed(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		for name, call := range map[string]func(id string){
			"a read":        func(id string) { check.Must(w.Gate.Get(t.Context(), w.Agent.Token, id, gate.Wait{})) },
			"a queued call": func(id string) { w.Gate.CallerQueues(w.Agent.Token, id)() },
			"a busy answer": func(id string) { w.Gate.KeepCaller(t.Context(), w.Agent.Token, id) },
		} {
			r := w.Submit(w.Agent, shell(name))
			w.Clock.Advance(grace) // with no sweep
			call(r.ID)
			w.Advance(0)
			check.DeepEqual(t, name+": "+state(w, r.ID), name+": expired caller_gone")
		}
	})
}

func TestAnUnclaimedApprovalIsNotRun(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		left, stayed := w.Submit(w.Agent, shell("a")), w.Submit(w.Agent, shell("b"))
		w.Hold(w.Agent, stayed.ID)
		w.Decide(w.Ana, left.ID, api.ApproveOnce)
		w.Decide(w.Ana, stayed.ID, api.ApproveOnce)
		w.Clock.Advance(grace)
		check.DeepEqual(t, claim(w, w.Agent, left, ""), api.CodeNotApproved)
		check.DeepEqual(t, state(w, left.ID), "approved not_run caller_gone")
		w.Clock.Advance(gate.DefaultExpires - grace + approval.ClaimWindow)
		check.DeepEqual(t, claim(w, w.Agent, stayed, ""), api.CodeNotApproved)
		check.DeepEqual(t, state(w, stayed.ID), "approved not_run not_claimed")
	})
}

func TestAfterARestartOnlyAReturnedCallerCanBeApproved(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		back, gone, denied := w.Submit(w.Agent, shell("a")), w.Submit(w.Agent, shell("b")), w.Submit(w.Agent, shell("c"))
		w.Clock.Advance(5 * time.Minute)
		w.Restart()
		w.Advance(grace - time.Second)
		check.DeepEqual(t, decide(w, w.Ana.Who(), back.ID, api.ApproveOnce), api.CodeCallerAway)
		check.DeepEqual(t, decide(w, w.Ana.Who(), gone.ID, api.ApproveAlways), api.CodeCallerAway)
		check.DeepEqual(t, decide(w, w.Ana.Who(), denied.ID, api.Deny), "")
		w.Hold(w.Agent, back.ID)
		w.Advance(time.Second)
		check.DeepEqual(t, state(w, gone.ID), "expired caller_gone")
		check.DeepEqual(t, decide(w, w.Ana.Who(), back.ID, api.ApproveOnce), "")
		check.DeepEqual(t, claim(w, w.Agent, back, ""), "")
	})
}

func TestSleepStartsTheGraceAgainButNotTheExpiry(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		short := shell("a")
		short.ExpiresIn = api.Duration(time.Minute)
		overslept, r := w.Submit(w.Agent, short), w.Submit(w.Agent, shell("b"))
		w.Advance(grace - time.Second)
		w.Clock.Suspend(5 * time.Minute)
		w.Advance(0)
		check.DeepEqual(t, state(w, overslept.ID), "expired timeout")
		w.Advance(grace - time.Second)
		check.DeepEqual(t, state(w, r.ID), "pending")
		w.Advance(time.Second)
		check.DeepEqual(t, state(w, r.ID), "expired caller_gone")
	})
}

func TestAWaitEndsWithTheRequestAsItStands(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("ls"))
		status := make(chan api.Status)
		go func() {
			got, _ := w.Gate.Claim(t.Context(), w.Agent.Token, r.ID, r.Args, "", time.Minute)
			status <- got.Status
		}()
		w.Must(w.Clock.AwaitTimer(t.Context(), w.Clock.Now().Add(time.Minute)))
		w.Clock.Advance(time.Minute)
		check.DeepEqual(t, <-status, api.StatusPending)
	})
}

func TestRunHearsOfAnotherProcessesDecision(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			w.Run(ctx)
		}()
		r := w.Submit(w.Agent, shell("ls"))
		answer := make(chan api.Code)
		go func() { answer <- code(w.Gate.Claim(ctx, w.Agent.Token, r.ID, r.Args, "", time.Minute)) }()
		w.Must(w.Clock.AwaitTimer(ctx, w.Clock.Now().Add(time.Minute)))
		w.Must(w.Clock.AwaitTimer(ctx, w.Clock.Now().Add(time.Second)))

		other, err := core.New(ctx, storetest.Open(t, w.Location, store.Options{Clock: w.Clock}), "", queued, w.Log)
		w.Must(err)
		check.DeepEqual(t, code(other.Gate.Decide(ctx, gate.Ballot{RequestID: r.ID, Decision: api.Deny, Who: w.Ana.Who()})), "")
		w.Submit(w.Agent, shell("a commit here must not hide that one"))
		w.Clock.Advance(time.Second)
		check.DeepEqual(t, <-answer, api.CodeNotApproved)
		stop()
		<-stopped
	})
}
