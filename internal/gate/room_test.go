package gate_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/admission"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

// beforeTicket is a context that calls a function when the gate first looks for the call's ticket in it.
type beforeTicket struct {
	context.Context
	do func()
}

func (c beforeTicket) Value(key any) any {
	value := c.Context.Value(key)
	if _, isTicket := value.(*admission.Ticket); isTicket {
		c.do()
	}
	return value
}

func TestADecisionMakesNoClaimForACallerThatIsToldBusy(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("ls"))
		room := admission.ForAgents(0)
		enter := func() *admission.Ticket { return check.Must(room.Enter("agent", admission.Finishing)) }
		for full := false; !full; {
			full = enter().Wait(0) != nil
		}
		approve := sync.OnceFunc(func() { w.Decide(w.Ana, r.ID, api.ApproveOnce) })
		ctx := beforeTicket{admission.With(t.Context(), enter()), approve}

		check.Equal(t, code(w.Gate.Claim(ctx, w.Agent.Token, r.ID, r.Args, "first", time.Minute)), api.CodeBusy)
		check.Equal(t, state(w, r.ID), "approved person")
		check.Equal(t, claim(w, w.Agent, r, "second"), "")
	})
}

// Thousands of claims can wake at once, and must not all come before a person's write.
func TestAClaimThatHasWaitedTakesATurnToWrite(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("ls"))
		room := admission.ForAgents(0)
		ticket, other := check.Must(room.Enter("agent", admission.Finishing)), check.Must(room.Enter("other", admission.Ordinary))
		w.Must(ticket.TakeTurn(t.Context(), api.MaxBody)) // so large that it is worked on alone
		timers := w.Clock.Timers(r.DueAt())
		claimed := make(chan api.Code)
		go func() {
			claimed <- code(w.Gate.Claim(admission.With(t.Context(), ticket), w.Agent.Token, r.ID, r.Args, "", 1000*time.Hour))
		}()
		w.Must(w.Clock.AwaitTimers(t.Context(), r.DueAt(), timers+1))
		w.Decide(w.Ana, r.ID, api.Deny)
		check.Equal(t, <-claimed, api.CodeNotApproved)

		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		check.Equal(t, other.TakeTurn(ctx, api.MaxBody), context.DeadlineExceeded) // the claim keeps its turn until it is answered
	})
}

func TestAClaimThatQueuesForItsTurnKeepsItsApproval(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("ls"))
		ticket := check.Must(admission.ForAgents(0).Enter("agent", admission.Finishing))
		looks := 0
		ctx := beforeTicket{admission.With(t.Context(), ticket), func() {
			looks++
			switch looks {
			case 1: // for room to wait
				w.Decide(w.Ana, r.ID, api.ApproveOnce)
			case 2: // for a turn
				w.Advance(gate.DefaultCallerGrace)
			}
		}}
		check.Equal(t, code(w.Gate.Claim(ctx, w.Agent.Token, r.ID, r.Args, "", time.Minute)), "")
	})
}
