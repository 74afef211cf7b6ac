package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/run"
	"github.com/assent/assent/internal/util/exit"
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
			"  assent run --project shop --summary 'Release 1.4' --expires 2m -- ./deploy.sh\n" +
			"  assent run --initiator \"$PUSHED_BY\" -- ./deploy.sh",
		RunE: func(cmd *cobra.Command, argv []string) error {
			if len(argv) == 0 {
				return usageError(cmd, errors.New("the command to run is missing"))
			}
			child, err := run.Find(argv)
			if err != nil {
				return err
			}
			gate, err := a.agentClient(flags)
			if err != nil {
				return exit.With(exit.Unavailable, err)
			}
			submission.Project = flags.project
			return run.Guarded(cmd.Context(), gate, submission, child)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&submission.Tool, "tool", "shell", "the tool's `NAME`, on the card and in grants")
	cmd.Flags().StringVar(&submission.Summary, "summary", "", "a `SENTENCE` for the card, shown as the agent's own words")
	addValueFlag(cmd, &submission.Initiator, "initiator",
		"with a host token: the `PERSON` who set this off, by their enrolled name, or an account such as telegram:111")
	addDurationFlag(cmd, (*time.Duration)(&submission.ExpiresIn), "expires",
		"give up after this `DURATION`, if that is sooner than the gate would", "90s, 10m or 8h")
	flags.add(cmd)
	return cmd
}
