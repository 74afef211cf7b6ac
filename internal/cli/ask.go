package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/run"
	"github.com/assent/assent/internal/cli/watch"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/exit"
)

func (a *app) askCommand() *cobra.Command {
	var flags agentFlags
	var question api.Question
	var asJSON bool
	cmd := &cobra.Command{
		Use: "ask QUESTION", Short: "Ask a person a question, and print the answer", Args: takes("QUESTION"),
		Long: "Ask, wait, and print the answer: a line for each choice, and then any text that was typed. An\n" +
			"answer approves nothing, and secrets in it are masked. The wait outlives a restart of the gate.\n\n" +
			"With no answer it prints nothing, and exits with one of these.\n\n" +
			"  77   skipped, expired or cancelled, the gate is paused, or nobody could be asked\n" +
			"  69   the gate could not be reached, or refused the question",
		Example: "  assent ask 'Which database?' --choice SQLite --choice PostgreSQL\n  name=$(assent ask 'What shall I call the release?') || exit",
		RunE: func(cmd *cobra.Command, args []string) error {
			gate, err := a.agentClient(flags)
			if err != nil {
				return exit.With(exit.Unavailable, err)
			}
			question.Question, question.Project = args[0], flags.project
			r, err := awaitAnswer(cmd.Context(), gate, question)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(r)
			}
			shown, _ := redact.Visible(strings.Join(r.Answer, "\n"))
			_, err = fmt.Println(shown)
			return err
		},
	}
	cmd.Flags().StringArrayVar(&question.Choices, "choice", nil, "offer this `TEXT` as a choice; with none, the answer is typed")
	cmd.Flags().BoolVar(&question.Multiple, "multiple", false, "let the answer hold several of the choices")
	cmd.Flags().BoolVar(&question.Other, "other", false, "let the answer be typed, although there are choices")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the whole request as JSON, with the exact answer")
	addDurationFlag(cmd, (*time.Duration)(&question.ExpiresIn), "expires",
		"give up after this `DURATION`, if that is sooner than the gate would", "90s, 10m or 8h")
	flags.add(cmd)
	return cmd
}

// awaitAnswer asks with a countdown on standard error. Its error carries the exit status.
func awaitAnswer(ctx context.Context, gate *client.Client, question api.Question) (api.Request, error) {
	var countdown run.Countdown
	r, err := gate.Ask(ctx, question, client.OnPending(countdown.Start))
	countdown.Stop()
	_, unanswered := errors.AsType[*client.NoAnswerError](err)
	switch {
	case err == nil:
		return r, nil
	case unanswered:
		return r, exit.With(exit.Refused, err)
	case ctx.Err() != nil:
		return r, exit.With(exit.Refused, errors.New("interrupted, so the question is withdrawn. There is no answer"))
	}
	return r, exit.With(exit.Unavailable, fmt.Errorf("there is no answer: %w", err))
}

func (a *app) answerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "answer ID TEXT…", Short: "Answer an agent's question",
		Long: "Answer with the text of a choice, or with your own words as one argument. If the question takes\n" +
			"several choices, give each as an argument. Put `--` before a text that starts with a hyphen. To\n" +
			"skip a question, use `assent deny`.",
		Example: "  assent answer k3v7 SQLite --as ana\n  assent answer k3v7 'Call it Aurora' --as ana",
		Args: func(cmd *cobra.Command, args []string) error {
			return takes("ID", "TEXT")(cmd, args[:min(len(args), 2)])
		},
	}
	return a.asPerson(cmd, personal{needsGate: true, do: func(ctx context.Context, s session, args []string) error {
		id, err := s.completeID(ctx, args[0])
		if err != nil {
			return err
		}
		r, err := s.Answer(ctx, id, args[1:]...)
		if errors.Is(err, context.Canceled) {
			return fmt.Errorf("interrupted; see whether the answer was recorded with `assent show %s`", id)
		}
		if err != nil {
			return err
		}
		say("%s", watch.DescribeDecision(r))
		return nil
	}})
}
