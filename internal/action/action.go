// Package action runs the actions of assent.toml: a program, or a signed call to a URL.
//
// An outcome is failed only if the action never started, or the other side said no. Whenever it
// may have acted and did not say, the outcome is unknown.
package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

const (
	defaultTimeout = time.Minute
	// maxTimeout leaves time to record an outcome before the gate gives the run up.
	maxTimeout = approval.RunLimit - 5*time.Minute
	// maxOutput, in bytes, is far more than the gate keeps, so that it masks a secret before it cuts one.
	maxOutput = 64 << 10
)

// runner does the work, and gives up when ctx ends.
type runner func(ctx context.Context, r *approval.Request, args []byte) api.Report

type action struct {
	config config.Action
	clock  clock.Clock
	schema *schema
	run    runner
}

// Load reads and checks all that the actions need. Its error lists every mistake.
func Load(configured []config.Action, clk clock.Clock) ([]gate.Action, error) {
	var actions []gate.Action
	var mistakes []error
	for _, c := range configured {
		c.Timeout = cmp.Or(c.Timeout, defaultTimeout)
		a := &action{config: c, clock: clk}
		var schemaErr, runErr, timeoutErr error
		a.schema, schemaErr = loadSchema(c.SchemaFile)
		if c.URL != "" {
			a.run, runErr = newWebhook(c)
		} else {
			a.run, runErr = newCommand(c)
		}
		if c.Timeout > maxTimeout {
			timeoutErr = fmt.Errorf("timeout is too long; use at most %.0fm, and leave longer work to the background", maxTimeout.Minutes())
		}
		for _, err := range []error{schemaErr, runErr, timeoutErr, approval.CheckLabel("project", c.Project, approval.MaxLabel)} {
			if err != nil {
				mistakes = append(mistakes, fmt.Errorf("[actions.%s] %w", c.Name, err))
			}
		}
		actions = append(actions, a)
	}
	if len(mistakes) > 0 {
		return nil, errors.Join(mistakes...)
	}
	return actions, nil
}

func (a *action) Describe() api.Action {
	return api.Action{Name: a.config.Name, Description: a.config.Description, Schema: a.schema.text}
}

func (a *action) Prepare(_ store.Reader, p gate.Proposed) (gate.Plan, error) {
	if own := a.config.Project; own != "" && p.Project != "" && p.Project != own {
		return gate.Plan{}, approval.Refuse(api.CodeInvalid, "%s belongs to project %q, and cannot be proposed for %q",
			a.config.Name, own, approval.Shorten(p.Project, approval.MaxName))
	}
	if err := a.schema.check(p.Args); err != nil {
		return gate.Plan{}, approval.Refuse(api.CodeInvalid, "the arguments do not fit %s: %v. Correct them, and propose again", a.config.Name, err)
	}
	return gate.Plan{Project: a.config.Project}, nil
}

func (a *action) Run(ctx context.Context, r *approval.Request, args []byte) api.Report {
	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	if ctx.Err() != nil {
		return failed("It was not started, because the gate was stopping.")
	}
	deadline := a.clock.At(a.clock.Now().Add(a.config.Timeout))
	go func() {
		select {
		case <-deadline:
			stop(fmt.Errorf("its timeout of %s ran out", a.config.Timeout))
		case <-ctx.Done():
			stop(errors.New("the gate stopped"))
		case <-running.Done():
		}
	}()
	return a.run(running, r, args)
}

func succeeded(result string) api.Report {
	return api.Report{Outcome: api.OutcomeSucceeded, Result: result}
}

func failed(parts ...string) api.Report {
	return api.Report{Outcome: api.OutcomeFailed, Result: strings.TrimSpace(strings.Join(parts, "\n"))}
}

func unknown(parts ...string) api.Report {
	return api.Report{Outcome: api.OutcomeUnknown, Result: failed(parts...).Result}
}

// head keeps the start of what is written to it, and takes the rest so that no writer is held up.
type head struct{ kept []byte }

func (h *head) Write(data []byte) (int, error) {
	h.kept = append(h.kept, data[:min(len(data), maxOutput-len(h.kept))]...)
	return len(data), nil
}

func (h *head) String() string {
	return strings.TrimSpace(strings.ToValidUTF8(string(h.kept), "\uFFFD"))
}
