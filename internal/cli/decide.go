package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/cli/watch"
)

// approveFlags are what a person can say with an approval.
type approveFlags struct {
	forSession, always bool
	comment            string
	edits              []string // each NAME=VALUE
	// revision comes only from the person. Were it looked up, they could approve an edit unseen.
	revision int
}

func (a *app) approveCommand() *cobra.Command {
	var flags approveFlags
	cmd := &cobra.Command{
		Use: "approve ID", Short: "Approve a pending request, or confirm a proposal", Args: takes("ID"),
		Long: "Approve a pending request, vote toward its quorum, or confirm a proposal. Read it first with\n" +
			"`assent show`, which also says what --for-session and --always would cover.\n\n" +
			"Editing a call:\n\n" +
			"Use --edit to change an argument as you approve. Write a text as it is. Write any other value as\n" +
			"JSON, such as 90, true or [\"a\", \"b\"]. The rules judge the edited call from the start. If they\n" +
			"leave it to other people, your edit stands and the request waits for them.\n\n" +
			"A call that was edited needs --revision, and `assent show` prints the command to use. If someone\n" +
			"edits the call again meanwhile, that command is refused.",
		Example: "  assent approve k3v7 --as ana\n  assent approve k3v7 --for-session --as ana\n  assent approve k3v7 --always --as ana\n" +
			"  assent approve k3v7 --edit amount=90 --as ana\n  assent approve k3v7 --revision 1 --as ana",
	}
	cmd.Flags().BoolVar(&flags.always, "always", false, "also approve calls like it from now on, until the grant ends or is revoked")
	cmd.Flags().BoolVar(&flags.forSession, "for-session", false, "also approve the kind of call that the request names, for the rest of the agent's session")
	cmd.Flags().StringVar(&flags.comment, "comment", "", "a `NOTE`, which reaches the agent")
	cmd.Flags().StringArrayVar(&flags.edits, "edit", nil, "first replace an argument, as `NAME=VALUE`: a text as it is, and any other value as JSON")
	cmd.Flags().IntVar(&flags.revision, "revision", 0, "for a call that has been edited: the revision `N` that you read with show")
	return a.asPerson(cmd, personal{needsGate: true, do: func(ctx context.Context, s session, args []string) error {
		verdict, err := flags.verdict()
		if err != nil {
			return usageError(cmd, err)
		}
		id, err := s.completeID(ctx, args[0])
		if err != nil {
			return err
		}
		if len(flags.edits) > 0 {
			verdict.Edit, err = s.readEdits(ctx, id, flags.edits)
			if err != nil {
				return err
			}
		}
		r, err := s.decideAndSay(ctx, id, verdict)
		if err != nil {
			return err
		}
		unfinished := r.Status == api.StatusApproved && (r.Outcome == "" || r.Outcome == api.OutcomeRunning)
		if r.Kind == api.KindStaged && unfinished {
			a.advise("the gate carries it out now; see how it ends with `assent show " + r.ID + "`")
		}
		return nil
	}})
}

// verdict is the approval without its edit, or why the flags make none.
func (f approveFlags) verdict() (api.Verdict, error) {
	verdict := api.Verdict{Decision: api.ApproveOnce, Comment: f.comment, Revision: f.revision}
	switch {
	case f.forSession && f.always:
		return verdict, errors.New("choose one of --for-session and --always")
	case len(f.edits) > 0 && (f.forSession || f.always):
		return verdict, errors.New("an edited call is approved only once; leave out --for-session and --always")
	case slices.ContainsFunc(f.edits, func(edit string) bool { return !strings.Contains(edit, "=") }):
		return verdict, errors.New("write --edit as NAME=VALUE, such as amount=90")
	case f.forSession:
		verdict.Decision = api.ApproveSession
	case f.always:
		verdict.Decision = api.ApproveAlways
	}
	return verdict, nil
}

// readEdits turns each NAME=VALUE into a value of the type that the request's argument has.
func (s session) readEdits(ctx context.Context, id string, edits []string) (*json.RawMessage, error) {
	r, err := s.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	fields := card.Fields(r)
	var replacements []api.Field
	for _, edit := range edits {
		name, text, _ := strings.Cut(edit, "=")
		field := card.Field{Name: name, IsString: true} // if there is no such argument, the gate names those that there are
		if at := slices.IndexFunc(fields, func(f card.Field) bool { return f.Name == name }); at >= 0 {
			field = fields[at]
		}
		replacement, err := field.Typed(text)
		if err != nil {
			return nil, err
		}
		replacements = append(replacements, replacement)
	}
	return new(api.Object(replacements)), nil
}

func (a *app) denyCommand() *cobra.Command {
	verdict := api.Verdict{Decision: api.Deny}
	cmd := &cobra.Command{
		Use: "deny ID", Short: "Deny a pending request, cancel a proposal, or skip a question", Args: takes("ID"),
		Example: "  assent deny k3v7 --comment 'Open a pull request instead' --as ana",
	}
	cmd.Flags().StringVar(&verdict.Comment, "comment", "", "a `REASON`, which reaches the agent; for a plan, what to change")
	cmd.Flags().BoolVar(&verdict.Stop, "stop", false, "also deny the rest of the agent's session, until it is resumed")
	return a.asPerson(cmd, personal{do: func(ctx context.Context, s session, args []string) error {
		id, err := s.completeID(ctx, args[0])
		if err != nil {
			return err
		}
		r, err := s.decideAndSay(ctx, id, verdict)
		if err == nil && verdict.Stop {
			say("Its session is stopped. To let it go on:\n  %s", a.resumeLine(cmd, r.Agent, r.Session))
		}
		return err
	}})
}

func (s session) decideAndSay(ctx context.Context, id string, verdict api.Verdict) (api.Request, error) {
	r, err := s.Decide(ctx, id, verdict)
	problem, refused := errors.AsType[*api.Problem](err)
	switch {
	case errors.Is(err, context.Canceled):
		return r, fmt.Errorf("interrupted; see whether the decision was recorded with `assent show %s`", id)
	case refused && problem.Code == api.CodeEdited:
		return r, fmt.Errorf("%w\nNothing was approved. `assent show %s` has the call as it stands, and the --revision to give", err, id)
	case err != nil:
		return r, err
	}
	say("%s", watch.DescribeDecision(r))
	return r, nil
}
