package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
)

type operation string

const (
	opApprove     operation = "approve"
	opDeny        operation = "deny"
	opCancel      operation = "cancel"
	opClaim       operation = "claim"
	opAwaitClaim  operation = "wait and claim"
	opRead        operation = "read"
	opExpire      operation = "expire"       // the clock reaches the request's expiry
	opCloseWindow operation = "close window" // and then the last moment for a claim
)

// phase is a request's whole state, as the model has it.
type phase string

const (
	phasePending   phase = "pending"
	phaseApproved  phase = "approved"
	phaseRunning   phase = "running"
	phaseDenied    phase = "denied"
	phaseExpired   phase = "expired"
	phaseCancelled phase = "cancelled"
	phaseWithdrawn phase = "approved, then cancelled"
	phaseUnclaimed phase = "approved, and not claimed in time"
)

func phaseOf(r *approval.Request) phase {
	switch {
	case r.Outcome == api.OutcomeRunning:
		return phaseRunning
	case r.Outcome == api.OutcomeNotRun && r.Reason == api.ReasonCallerCancelled:
		return phaseWithdrawn
	case r.Outcome == api.OutcomeNotRun:
		return phaseUnclaimed
	}
	return phase(r.Status)
}

const succeeds = "ok"

// specify is the gate as one request's callers may think of it: one call at a time.
func specify(before phase, op operation) (after phase, result string) {
	switch op {
	case opApprove, opDeny:
		if before != phasePending {
			return before, string(api.CodeEnded)
		}
		return map[operation]phase{opApprove: phaseApproved, opDeny: phaseDenied}[op], succeeds
	case opCancel:
		switch before {
		case phasePending, phaseCancelled:
			return phaseCancelled, succeeds
		case phaseApproved, phaseWithdrawn:
			return phaseWithdrawn, succeeds
		}
		return before, string(api.CodeEnded)
	case opClaim, opAwaitClaim:
		switch before {
		case phasePending:
			return before, string(phasePending)
		case phaseApproved:
			return phaseRunning, string(phaseRunning)
		case phaseRunning:
			return before, string(api.CodeClaimed)
		}
		return before, string(api.CodeNotApproved)
	case opRead:
		return before, string(before)
	}
	if op == opExpire && before == phasePending {
		return phaseExpired, succeeds
	} else if op == opCloseWindow && before == phaseApproved {
		return phaseUnclaimed, succeeds
	}
	return before, succeeds
}

func linearizable(history []porcupine.Operation) bool {
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return phasePending },
		Step: func(state, input, output any) (bool, any) {
			after, result := specify(state.(phase), input.(operation))
			return result == output.(string), after
		},
	}, history)
}

// race is the concurrent calls on one request.
type race struct {
	request *approval.Request
	ticks   atomic.Int64
	mu      sync.Mutex
	history []porcupine.Operation
}

const raceLife = time.Minute

func (r *race) perform(ctx context.Context, w *gatetest.World, op operation) {
	call := r.ticks.Add(1)
	var (
		seen *approval.Request // set if its state is the result
		err  error
	)
	id, agent := r.request.ID, w.Agent.Token
	switch op {
	case opApprove:
		_, err = w.Gate.Decide(ctx, gate.Ballot{RequestID: id, Decision: api.ApproveOnce, Who: w.Ana.Who()})
	case opDeny:
		_, err = w.Gate.Decide(ctx, gate.Ballot{RequestID: id, Decision: api.Deny, Who: w.Ben.Who()})
	case opCancel:
		_, err = w.Gate.Cancel(ctx, agent, id)
	case opClaim:
		seen, err = w.Gate.Claim(ctx, agent, id, r.request.Args, "", 0)
	case opAwaitClaim:
		seen, err = w.Gate.Claim(ctx, agent, id, r.request.Args, fmt.Sprint("key", call), r.request.ExpiresAt.Sub(w.Clock.Now()))
	case opRead:
		seen, err = w.Gate.Get(ctx, agent, id, gate.Wait{})
	case opExpire:
		w.Clock.Advance(raceLife)
	case opCloseWindow:
		w.Clock.Advance(approval.ClaimWindow)
	}
	result := succeeds
	switch {
	case approval.CodeOf(err) != "":
		result = string(approval.CodeOf(err))
	case err != nil:
		result = err.Error()
	case seen != nil:
		result = string(phaseOf(seen))
	}
	returned := r.ticks.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history = append(r.history, porcupine.Operation{Input: op, Output: result, Call: call, Return: returned})
}

// run has four callers make two calls each, on any nodes, while time passes and a node sweeps.
func (r *race) run(t *testing.T, nodes []*gatetest.World, random *rand.Rand) {
	const callers, each = 4, 2
	choices := []operation{opApprove, opApprove, opApprove, opApprove, opDeny, opCancel, opClaim, opClaim, opClaim, opClaim, opRead}
	var running sync.WaitGroup
	finished := make(chan struct{}, callers*each)
	if node := pick(random, nodes); random.IntN(3) == 0 {
		running.Go(func() { r.perform(t.Context(), node, opAwaitClaim) })
	}
	for range callers {
		random := rand.New(rand.NewPCG(random.Uint64(), 0))
		running.Go(func() {
			for range each {
				r.perform(t.Context(), pick(random, nodes), pick(random, choices))
				finished <- struct{}{}
			}
		})
	}
	for _, op := range []operation{opExpire, opCloseWindow} {
		for range pick(random, []int{0, 2, callers, callers, callers}) {
			<-finished
		}
		r.perform(t.Context(), nodes[0], op)
		sweeper := pick(random, nodes)
		running.Go(func() {
			if err := sweeper.Gate.Sweep(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	for _, node := range nodes {
		r.perform(t.Context(), node, opRead)
	}
}

func (r *race) overlaps() (pairs int) {
	for i, a := range r.history {
		for _, b := range r.history[:i] {
			if a.Call < b.Return && b.Call < a.Return {
				pairs++
			}
		}
	}
	return pairs
}

func TestDecideCancelExpireAndClaimAreLinearizable(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true, Expires: raceLife, CallerGrace: 1000 * time.Hour}, func(t *testing.T, w *gatetest.World) {
		nodes := []*gatetest.World{w}
		if w.Store.Shared() {
			nodes = append(nodes, w.AnotherNode(), w.AnotherNode())
		}
		const allEndings = 6
		least, endings := byForm(100, 3000), map[phase]int{}
		var races, calls, overlaps int
		for ; races < least || (len(endings) < allEndings && races < 20*least); races++ {
			random := rand.New(rand.NewPCG(*seed, uint64(races)))
			r := &race{request: pick(random, nodes).Submit(w.Agent, gatetest.Shell(fmt.Sprint("echo ", races)))}
			r.run(t, nodes, random)
			if !linearizable(r.history) {
				t.Fatalf("broken: linearizability: no order explains race %d:\n%+v", races, r.history)
			}
			endings[phaseOf(w.Request(r.request.ID))]++
			calls, overlaps = calls+len(r.history), overlaps+r.overlaps()
		}
		t.Logf("%d requests on %d nodes, %d calls, %d overlapping pairs; endings: %v", races, len(nodes), calls, overlaps, endings)
		if len(endings) < allEndings || overlaps < races {
			t.Error("too tame: some ending was never reached, or too few calls overlapped")
		}
	})
}

func TestTheModelRefusesWhatMustNotHappen(t *testing.T) {
	at := func(call, returned int64, op operation, result string) porcupine.Operation {
		return porcupine.Operation{Input: op, Output: result, Call: call, Return: returned}
	}
	approve := at(1, 2, opApprove, succeeds)
	for name, history := range map[string][]porcupine.Operation{
		"two decisions":             {at(1, 4, opApprove, succeeds), at(2, 3, opDeny, succeeds)},
		"two claims":                {approve, at(3, 6, opClaim, "running"), at(4, 5, opAwaitClaim, "running")},
		"a claim and a cancel":      {approve, at(3, 6, opClaim, "running"), at(4, 5, opCancel, succeeds)},
		"a claim before approval":   {at(1, 2, opClaim, "running"), at(3, 4, opApprove, succeeds)},
		"an approval after expiry":  {at(1, 2, opExpire, succeeds), at(3, 4, opApprove, succeeds)},
		"a read of a former status": {approve, at(3, 4, opRead, "pending")},
	} {
		if linearizable(history) {
			t.Errorf("it allows %s", name)
		}
	}
}
