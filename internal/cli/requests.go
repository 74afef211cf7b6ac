package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/cli/local"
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
	const enoughToName = 20 // in the error for a start that several have
	query := client.RequestQuery{Status: api.StatusPending, IDPrefix: strings.ToLower(typed)}
	requests, err := local.Collect(s.Requests(ctx, query), enoughToName)
	if err != nil {
		return "", err
	}
	slices.Reverse(requests)
	return watch.CompleteID(typed, requests)
}

func (a *app) pendingCommand() *cobra.Command {
	table := &pendingTable{}
	list := listing[api.Request]{empty: "No approvals pending.", row: table.row}
	cmd := list.addFlag(&cobra.Command{
		Use: "pending", Short: "List the requests that wait for a decision or an answer, and stopped sessions", Example: "  assent pending --as ana", Args: takes(),
		Long: "List the pending requests, oldest first, with whose approvals each still needs. A call that ends\n" +
			"in … is not shown whole, so read it with `assent show`.\n\n" +
			"Paused projects and stopped sessions follow, each with the command that resumes it. In JSON they\n" +
			"are `paused_projects` and `stopped_sessions`.",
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
				Paused  []api.PausedProject  `json:"paused_projects,omitempty"`
			}{api.List[api.Request]{Items: append([]api.Request{}, requests...)}, state.Sessions, state.Projects})
		}
		list.header = table.layOut(requests, cmp.Or(console.Columns(), 120))
		err = list.print(requests)
		for _, r := range requests {
			sayWhatIsLeft(r)
		}
		a.sayPausedProjects(cmd, state.Projects)
		a.sayStopped(cmd, state.Sessions)
		if table.cut {
			a.advise("a call that ends in … is not shown whole; read it with `assent show ID` before you decide it")
		}
		return err
	}})
}

func (a *app) showCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "show ID", Short: "Show a whole request, and what has happened to it", Args: takes("ID"),
		Long: "Show a whole request and its timeline, with the pauses and revocations that bear on it. An\n" +
			"edited call is shown with what was changed. For a pending request, the first four characters of\n" +
			"its ID are enough, in any command.",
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
		if err := timeline.print(entries); err != nil {
			return err
		}
		a.sayNextStep(cmd, r)
		return nil
	}})
}

// sayWhatIsLeft says what a row of `assent pending` has no room for.
func sayWhatIsLeft(r api.Request) {
	id := redact.Line(r.ID)
	if r.Revision > 0 {
		say("%s was edited by %s, and is at revision %d.", id, redact.Line(r.EditedBy), r.Revision)
	}
	if r.Needed != "" {
		say("%s %s.", id, card.Tally(r))
	}
	for _, e := range r.Escalations {
		say("%s %s.", id, card.Escalation(e, time.Now()))
	}
}

// sayNextStep gives the command for a pending request that a plain `assent approve` would not decide.
func (a *app) sayNextStep(cmd *cobra.Command, r api.Request) {
	id := redact.Line(r.ID)
	switch {
	case r.Status != api.StatusPending:
	case r.Kind == api.KindQuestion:
		say("\nTo answer it:\n  %s", a.personLine(cmd, "answer "+id+" TEXT"))
	case r.Revision > 0:
		say("\nTo approve the call as it is shown here:\n  %s", a.personLine(cmd, fmt.Sprintf("approve %s --revision %d", id, r.Revision)))
	case r.IsPlan():
		say("\nTo have the plan changed:\n  %s", a.personLine(cmd, "deny "+id+" --comment TEXT"))
	}
}
