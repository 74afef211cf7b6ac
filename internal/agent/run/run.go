// Package run starts a command for an agent: once the gate has approved it, or in the sandbox.
package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
	"github.com/assent/assent/internal/util/exit"
)

// Guarded asks the gate about a child and its standard input, runs it if approved, and reports how it
// ended. The error carries the exit status, even if that is 0. The gate itself refuses a person's token.
func Guarded(ctx context.Context, gate *client.Client, submission api.Submission, child Child) error {
	command := console.CommandLine(child.argv)
	in, err := readInput(ctx, os.Stdin, command)
	if ctx.Err() != nil {
		return exit.With(exit.Refused, errors.New("interrupted before anyone was asked. The command did not run"))
	}
	if err != nil {
		return exit.With(exit.Unavailable, err)
	}
	submission.Cwd, err = os.Getwd()
	if err != nil {
		return exit.With(exit.Unavailable, fmt.Errorf("cannot tell the working directory (%w); change to one that exists", err))
	}
	submission.Args, err = json.Marshal(in.arguments(command))
	if err != nil {
		return fmt.Errorf("cannot encode the command: %w", err)
	}
	// One subscription covers the wait and the run, so that no signal can fall between them.
	signals := console.ChildSignals()
	defer signal.Stop(signals)

	var r api.Request
	var shown Countdown
	interrupted := untilSignal(ctx, signals, func(ctx context.Context) {
		r, err = gate.Acquire(ctx, submission, client.OnPending(shown.Start))
	})
	shown.Stop()
	if err != nil {
		return notRun(err, interrupted)
	}

	ending := ending{status: exit.Refused, result: "interrupted before it started"}
	if interrupted {
		console.Warn("%s", ending.result)
	} else {
		console.Warn("%s", redact.Line(approvedBy(r)))
		for _, comment := range commentsOn(r) {
			console.Warn("%s", redact.Line(comment))
		}
		ending = child.run(in, signals, r.Reason == api.ReasonGrant)
	}
	report := api.Report{Outcome: api.OutcomeFailed, Result: ending.result}
	if ending.status == 0 {
		report.Outcome = api.OutcomeSucceeded
	}
	if err := reportOutcome(ctx, gate, r.ID, report, signals); err != nil {
		return exit.With(ending.status, fmt.Errorf("the gate was not told how the command ended (%s): %w", ending.result, err))
	}
	return exit.With(ending.status, nil)
}

// untilSignal runs work with a context that only a signal on this channel ends.
func untilSignal(ctx context.Context, signals <-chan os.Signal, work func(context.Context)) (interrupted bool) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	select {
	case <-done:
		return len(signals) > 0
	case <-signals:
		cancel()
		<-done
		return true
	}
}

// reportOutcome tells the gate how the command ended, even through a restart. After a signal it
// tries for a moment more, since that may be a repeat of the signal that ended the command.
func reportOutcome(ctx context.Context, gate *client.Client, id string, report api.Report, signals <-chan os.Signal) (err error) {
	slow := time.AfterFunc(5*time.Second, func() { console.Warn("the command has ended; still trying to tell the gate") })
	defer slow.Stop()
	interrupted := untilSignal(ctx, signals, func(ctx context.Context) { _, err = gate.Report(ctx, id, report) })
	if err == nil || !interrupted {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, err = gate.Report(ctx, id, report)
	return err
}

// notRun gives its exit status to an error of Acquire.
func notRun(err error, interrupted bool) error {
	no, answered := errors.AsType[*client.NotApprovedError](err)
	switch {
	case answered && no.Request.Status != api.StatusUndeliverable:
		return exit.With(exit.Refused, err)
	case answered:
		return exit.With(exit.Unavailable, err)
	case interrupted:
		return exit.With(exit.Refused, errors.New("interrupted, so the request is cancelled. The command did not run"))
	}
	return exit.With(exit.Unavailable, fmt.Errorf("the command did not run: %w", err))
}

func approvedBy(r api.Request) string {
	if r.Reason == api.ReasonGrant {
		return "approved by a standing grant from " + r.DecidedBy
	}
	others := approval.AllOf(approval.CoApprovers(r))
	return "approved" + console.Labelled(" by ", r.DecidedBy) + console.Labelled(" via ", r.DecidedBySurface) + console.Labelled(", with ", others)
}

// commentsOn words what each of a request's approvers had to say.
func commentsOn(r api.Request) []string {
	var comments []string
	for _, vote := range r.Votes {
		if vote.Comment != "" {
			comments = append(comments, vote.Person+" commented: "+vote.Comment)
		}
	}
	// A second tap by someone who had voted can carry a request, and its comment is on no vote.
	if len(comments) == 0 && r.Comment != "" {
		comments = append(comments, r.DecidedBy+" commented: "+r.Comment)
	}
	return comments
}
