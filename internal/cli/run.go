package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
)

func (a *app) runCommand() *cobra.Command {
	var flags agentFlags
	var submission api.Submission
	cmd := &cobra.Command{
		Use: "run [flags] -- CMD [ARG…]", Short: "Run a command once a person approves it", DisableFlagsInUseLine: true,
		Long: "Ask for approval, wait, run the command once, and report how it ended. No shell is involved:\n" +
			"for a pipeline, run sh -c '…'.\n\n" +
			"Piped or redirected input is read first, shown with the command, and approved with it. In a loop\n" +
			"that reads a pipe, give run another input, such as </dev/null.\n\n" +
			"The exit status is the command's own. If it did not run, the status is 77 (denied, expired\n" +
			"or cancelled), 69 (nobody could be asked), 127 (no such command) or 126 (not executable).",
		Example: "  assent run -- git push --force origin main\n" +
			"  assent run --project shop --summary 'Release 1.4' --expires 2m -- ./deploy.sh",
		RunE: func(cmd *cobra.Command, argv []string) error {
			if len(argv) == 0 {
				return usageError(cmd, errors.New("the command to run is missing"))
			}
			child, err := findChild(argv)
			if err != nil {
				return err
			}
			gate, err := a.agentClient(flags)
			if err != nil {
				return exitError{exitUnavailable, err}
			}
			child.input, err = readInput(cmd.Context(), os.Stdin, commandLine(argv))
			if cmd.Context().Err() != nil {
				return exitError{exitRefused, errors.New("interrupted before anyone was asked. The command did not run")}
			}
			if err != nil {
				return exitError{exitUnavailable, err}
			}
			submission.Project = flags.project
			return guard(cmd.Context(), gate, submission, child)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&submission.Tool, "tool", "shell", "the tool's `NAME`, on the card and in grants")
	cmd.Flags().StringVar(&submission.Summary, "summary", "", "a `SENTENCE` for the card, shown as the agent's own words")
	cmd.Flags().Func("expires", "give up after this `DURATION`, if that is sooner than the gate would", func(text string) error {
		life, ok := config.ParseDuration(text)
		if submission.ExpiresIn = api.Duration(life); !ok {
			return errors.New("write a positive duration with a unit, such as 90s, 10m or 8h")
		}
		return nil
	})
	flags.add(cmd)
	return cmd
}

// guard runs the child if the gate approves it. The gate itself refuses a person's token.
func guard(ctx context.Context, gate *client.Client, submission api.Submission, child child) (err error) {
	if submission.Cwd, err = os.Getwd(); err != nil {
		return exitError{exitUnavailable, fmt.Errorf("cannot tell the working directory (%w); change to one that exists", err)}
	}
	submission.Args, err = json.Marshal(child.input.arguments(commandLine(child.argv)))
	if err != nil {
		return err
	}
	// One subscription covers the wait and the run, so that no signal can fall between them.
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, heeded(passedSignals()...)...)
	defer signal.Stop(signals)

	var r api.Request
	var shown countdown
	interrupted := untilSignal(ctx, signals, func(ctx context.Context) {
		r, err = gate.Acquire(ctx, submission, client.OnPending(shown.start))
	})
	shown.stop()
	if err != nil {
		return notRun(err, interrupted)
	}

	ending := ending{status: exitRefused, result: "interrupted before it started"}
	if interrupted {
		warn("%s", ending.result)
	} else {
		warn("%s", redact.Line(approvedBy(r)))
		for _, comment := range commentsOn(r) {
			warn("%s", redact.Line(comment))
		}
		ending = child.run(signals, r.Reason == api.ReasonGrant)
	}
	report := api.Report{Outcome: api.OutcomeFailed, Result: ending.result}
	if ending.status == 0 {
		report.Outcome = api.OutcomeSucceeded
	}
	if err := reportOutcome(ctx, gate, r.ID, report, signals); err != nil {
		return exitError{ending.status, fmt.Errorf("the gate was not told how the command ended (%s): %w", ending.result, err)}
	}
	return exitError{status: ending.status}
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

// reportOutcome waits out a restart of the gate. A signal, which may be the late twin of the one
// that ended the command, still leaves it a moment.
func reportOutcome(ctx context.Context, gate *client.Client, id string, report api.Report, signals <-chan os.Signal) (err error) {
	slow := time.AfterFunc(5*time.Second, func() { warn("the command has ended; still trying to tell the gate") })
	defer slow.Stop()
	if !untilSignal(ctx, signals, func(ctx context.Context) { _, err = gate.Report(ctx, id, report) }) || err == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, err = gate.Report(ctx, id, report)
	return err
}

func notRun(err error, interrupted bool) error {
	no, answered := errors.AsType[*client.NotApprovedError](err)
	switch {
	case answered && no.Request.Status != api.StatusUndeliverable:
		return exitError{exitRefused, err}
	case answered:
		return exitError{exitUnavailable, err}
	case interrupted:
		return exitError{exitRefused, errors.New("interrupted, so the request is cancelled. The command did not run")}
	}
	return exitError{exitUnavailable, fmt.Errorf("the command did not run: %w", err)}
}

func approvedBy(r api.Request) string {
	if r.Reason == api.ReasonGrant {
		return "approved by a standing grant from " + r.DecidedBy
	}
	others := approval.AllOf(approval.CoApprovers(r))
	return "approved" + labelled(" by ", r.DecidedBy) + labelled(" via ", r.DecidedBySurface) + labelled(", with ", others)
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
