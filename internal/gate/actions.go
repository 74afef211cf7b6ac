package gate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

const (
	// actionsPerAgent is how many of one agent's proposals a node runs at once.
	actionsPerAgent = 8
	// actionGrace is how long running actions have to finish when the gate stops.
	actionGrace = 10 * time.Second
)

// startable reports whether a confirmed proposal may start now, and ends one that never may.
func (g *Gate) startable(tx *store.Tx, r *approval.Request) (bool, error) {
	if !r.Staged() || !r.Claimable() {
		return false, nil
	}
	args := r.Payload
	if len(args) == 0 { // a local action works from the masked ones
		args = r.Args
	}
	reason, err := g.checkStart(tx, r, args)
	switch {
	case err != nil:
		return false, err
	case reason == api.ReasonPaused:
		return false, nil
	case reason != "":
		return false, endUnstarted(tx, r, reason)
	case !g.hasActionFor(r):
		return false, endUnstarted(tx, r, api.ReasonActionRemoved)
	}
	return true, nil
}

// hasActionFor reports whether the proposal's action is still configured, and still of the same sort.
func (g *Gate) hasActionFor(r *approval.Request) bool {
	action := g.action(r.Tool)
	_, external := action.(ExternalAction)
	return action != nil && external == (len(r.Payload) > 0)
}

// applyIfLocal runs a just-confirmed LocalAction, in the transaction of its confirmation.
func (g *Gate) applyIfLocal(tx *store.Tx, r *approval.Request) error {
	local, ok := g.action(r.Tool).(LocalAction)
	if !ok {
		return nil
	}
	if ok, err := g.startable(tx, r); !ok {
		return err
	}
	r.Outcome, r.ClaimedAt = api.OutcomeRunning, tx.Now
	claimed := r.StateEntry(approval.Actor{}, tx.Now)
	switch result, err := local.Apply(tx, r); {
	case approval.CodeOf(err) != "":
		r.Finish(api.OutcomeFailed, err.Error())
	case err != nil:
		return err
	default:
		r.Finish(api.OutcomeSucceeded, result)
	}
	return tx.SaveRequest(r, claimed, r.StateEntry(approval.Actor{}, tx.Now))
}

// runActions starts confirmed proposals until ctx ends, and then lets the running ones finish.
func (g *Gate) runActions(ctx context.Context) {
	runCtx, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	var running sync.WaitGroup
	slots := newActionSlots()
	for ctx.Err() == nil {
		confirmed, again := g.hub.confirmed.Next(), g.clock.Now().Add(sweepInterval)
		proposals, _ := g.unpausedProposals(ctx) // the sweep reports a store that fails
		for _, proposal := range proposals {
			if ctx.Err() != nil || slots.full(proposal.Agent) {
				continue
			}
			run := g.start(ctx, proposal.ID)
			if run == nil {
				continue
			}
			release := slots.take(proposal.Agent)
			running.Go(func() {
				defer release()
				run(runCtx)
			})
		}
		select {
		case <-confirmed:
		case <-slots.reopened:
		case <-g.clock.At(again):
		case <-ctx.Done():
		}
	}
	defer time.AfterFunc(actionGrace, cutOff).Stop()
	running.Wait()
}

// unpausedProposals leaves out the confirmed proposals that a pause holds, each of which would take the
// writers' turn every second, for nothing.
func (g *Gate) unpausedProposals(ctx context.Context) ([]store.Confirmed, error) {
	proposals, err := g.store.Read(ctx).Confirmed()
	if len(proposals) == 0 {
		return nil, err
	}
	dir, err := g.store.Directory(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(proposals, func(p store.Confirmed) bool { return dir.PauseOf(p.Project).On() }), nil
}

// start claims a proposal durably, and returns what is left to do, or nil. The real arguments leave
// the database in the same commit, so nothing is left there to run it from a second time.
func (g *Gate) start(ctx context.Context, id string) (run func(context.Context)) {
	var args []byte
	attempt := secret.NewID()
	r, err := g.update(ctx, id, func(tx *store.Tx, r *approval.Request) error {
		args = nil
		if _, local := g.action(r.Tool).(LocalAction); local { // confirmed through a gate that lacked it
			return g.applyIfLocal(tx, r)
		}
		if ok, err := g.startable(tx, r); !ok || !tx.Directory().HasNode(g.node.ID()) {
			return err
		}
		args = r.Payload
		r.Outcome, r.ClaimedAt, r.Runner, r.Payload = api.OutcomeRunning, tx.Now, g.node.ID(), nil
		r.ClaimKey = attempt
		return tx.SaveTransition(r)
	})
	switch {
	case args == nil:
		return nil
	case err != nil: // the claim may have been stored, but an action never runs on a maybe
		return func(ctx context.Context) {
			g.finish(ctx, id, attempt, api.Report{Outcome: api.OutcomeFailed, Result: "It was not started, because the database failed."})
		}
	}
	return func(ctx context.Context) {
		g.finish(ctx, id, attempt, g.action(r.Tool).(ExternalAction).Run(ctx, r, args))
	}
}

// finish stores the outcome of a run that this node started, through a database outage if need
// be. Like any late report, it corrects an unknown.
func (g *Gate) finish(ctx context.Context, id, attempt string, report api.Report) {
	record, err := outcomeRecorder(report)
	ifOwn := func(tx *store.Tx, r *approval.Request) error {
		if r.ClaimKey != attempt { // this attempt's claim was never stored
			return nil
		}
		return record(tx, r)
	}
	for err == nil {
		again := g.clock.Now().Add(sweepInterval)
		if _, err = g.update(context.WithoutCancel(ctx), id, ifOwn); err == nil {
			return
		}
		if approval.CodeOf(err) != "" || errors.Is(err, store.ErrClosed) {
			break
		}
		select {
		case <-g.clock.At(again):
			err = nil
		case <-ctx.Done():
		}
	}
	g.log.ErrorContext(ctx, "cannot store an action's outcome, which will be unknown", "request", id, "error", err)
}
