package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/cli/watch"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

const idLength = 16

// completeID completes the start of a pending request's id.
func (s session) completeID(ctx context.Context, typed string) (string, error) {
	if len(typed) >= idLength {
		return strings.ToLower(typed), nil
	}
	requests, err := watch.Pending(ctx, s.Client)
	if err != nil {
		return "", err
	}
	return watch.CompleteID(typed, requests)
}

func (a *app) pendingCommand() *cobra.Command {
	table := &pendingTable{}
	list := listing[api.Request]{empty: "No approvals pending.", row: table.row}
	cmd := list.addFlag(&cobra.Command{
		Use: "pending", Short: "List the requests that wait for a decision, and stopped sessions", Example: "  assent pending --as ana", Args: takes(),
	})
	return a.asPerson(cmd, personal{do: func(ctx context.Context, s session, _ []string) error {
		requests, err := watch.Pending(ctx, s.Client)
		if err != nil {
			return err
		}
		state, err := s.Paused(ctx)
		if err != nil {
			return err
		}
		if list.asJSON {
			return printJSON(struct {
				api.List[api.Request]
				Stopped []api.StoppedSession `json:"stopped_sessions,omitempty"`
			}{api.List[api.Request]{Items: append([]api.Request{}, requests...)}, state.Sessions})
		}
		list.header = table.layOut(requests, cmp.Or(console.Columns(), 120))
		err = list.print(requests)
		for _, r := range requests {
			if r.Needed != "" {
				say("%s %s.", redact.Line(r.ID), card.Tally(r))
			}
		}
		a.sayStopped(cmd, state.Sessions)
		if table.cut {
			a.advise("a call that ends in … is not shown whole; read it with `assent show ID` before you approve it")
		}
		return err
	}})
}

func (a *app) showCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "show ID", Short: "Show a whole request, and what has happened to it", Args: takes("ID"),
		Example: "  assent show k3v7 --as ana",
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the request as the API gives it")
	return a.asPerson(cmd, personal{do: func(ctx context.Context, s session, args []string) error {
		id, err := s.completeID(ctx, args[0])
		if err != nil {
			return err
		}
		r, err := s.Get(ctx, id)
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(r)
		}
		entries, err := s.auditEntries(ctx, client.AuditQuery{RequestID: id, Related: true}, 0)
		if err != nil {
			return err
		}
		say("%s\nTimeline:", card.Describe(r, time.Now(), console.Columns()))
		timeline := listing[api.AuditEntry]{row: func(e api.AuditEntry) []string {
			return safe("  "+console.LocalTime(e.At), e.Event, entryDetails(e))
		}}
		return timeline.print(entries)
	}})
}

func (a *app) approveCommand() *cobra.Command {
	var forSession, always bool
	answer := api.Verdict{Decision: api.ApproveOnce}
	cmd := &cobra.Command{
		Use: "approve ID", Short: "Approve a pending request, or confirm a proposal", Args: takes("ID"),
		Example: "  assent approve k3v7 --as ana\n  assent approve k3v7 --for-session --as ana\n  assent approve k3v7 --always --as ana",
	}
	cmd.Flags().BoolVar(&always, "always", false, "also approve calls like it from now on, until the grant ends or is revoked")
	cmd.Flags().BoolVar(&forSession, "for-session", false, "also approve the kind of call that the request names, for the rest of the agent's session")
	cmd.Flags().StringVar(&answer.Comment, "comment", "", "a `NOTE`, which reaches the agent")
	return a.asPerson(cmd, personal{needsGate: true, do: func(ctx context.Context, s session, args []string) error {
		switch {
		case forSession && always:
			return usageError(cmd, errors.New("choose one of --for-session and --always"))
		case forSession:
			answer.Decision = api.ApproveSession
		case always:
			answer.Decision = api.ApproveAlways
		}
		r, err := s.decideAndSay(ctx, args[0], answer)
		unfinished := r.Status == api.StatusApproved && (r.Outcome == "" || r.Outcome == api.OutcomeRunning)
		if err == nil && r.Kind == api.KindStaged && unfinished {
			a.advise("the gate carries it out now; see how it ends with `assent show " + r.ID + "`")
		}
		return err
	}})
}

func (a *app) denyCommand() *cobra.Command {
	answer := api.Verdict{Decision: api.Deny}
	cmd := &cobra.Command{
		Use: "deny ID", Short: "Deny a pending request, or cancel a proposal", Args: takes("ID"),
		Example: "  assent deny k3v7 --comment 'Open a pull request instead' --as ana",
	}
	cmd.Flags().StringVar(&answer.Comment, "comment", "", "a `REASON`, which reaches the agent")
	cmd.Flags().BoolVar(&answer.Stop, "stop", false, "also deny the rest of the agent's session, until it is resumed")
	return a.asPerson(cmd, personal{do: func(ctx context.Context, s session, args []string) error {
		r, err := s.decideAndSay(ctx, args[0], answer)
		if err == nil && answer.Stop {
			say("Its session is stopped. To let it go on:\n  %s", a.resumeLine(cmd, r.Agent, r.Session))
		}
		return err
	}})
}

func (s session) decideAndSay(ctx context.Context, typed string, answer api.Verdict) (api.Request, error) {
	id, err := s.completeID(ctx, typed)
	if err != nil {
		return api.Request{}, err
	}
	r, err := s.Decide(ctx, id, answer)
	if errors.Is(err, context.Canceled) {
		return r, fmt.Errorf("interrupted; see whether the decision was recorded with `assent show %s`", id)
	}
	if err != nil {
		return r, err
	}
	say("%s", watch.DescribeDecision(r))
	return r, nil
}
