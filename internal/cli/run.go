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
		Long: runHelp,
		Example: "  assent run -- git push --force origin main\n" +
			"  assent run --project shop --summary 'Release 1.4' --expires 2m -- ./deploy.sh\n" +
			"  assent run --initiator \"$PUSHED_BY\" -- ./deploy.sh\n" +
			"  assent run -- psql shop < migration.sql",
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

const runHelp = "Ask for approval, wait, run the command once, and report how it ended. The wait outlives a\n" +
	"restart of the gate. An approver's comment goes to standard error before the command starts.\n\n" +
	"No shell runs the command. For a pipeline, use `sh -c 'a | b'`. Rules see the command line as\n" +
	"args.command, quoted as for Bash. The approval covers that line, the working directory and\n" +
	"standard input. It does not cover the environment or the contents of files. Nobody can edit the\n" +
	"command.\n\n" +
	"With a host token, --initiator names who set the command off, so that one token serves a whole\n" +
	"team. That person decides, unless a rule names others. Whoever can edit the job can name anyone.\n\n" +
	"The command gets your environment, without the chat services' tokens. It also gets the signals\n" +
	"INT, QUIT, TERM, HUP, USR1 and USR2. In a terminal's foreground, the terminal itself sends it\n" +
	"INT and QUIT. Use TERM to stop such a `run` from elsewhere.\n\n" +
	"Exit status:\n\n" +
	"The status is the command's own, or 128 + N if signal N ended it. Otherwise it is one of these.\n\n" +
	"  77    denied, expired or cancelled, or stopped for input that its grant does not cover\n" +
	"  69    nobody could be asked, the gate could not be reached, or the call was refused\n" +
	"  127   there is no such command\n" +
	"  126   the command is not executable\n\n" +
	"Standard input:\n\n" +
	"A program may take instructions from its input, so `run` reads the input before it asks. In a\n" +
	"loop that reads a pipe, add </dev/null, or `run` will use up the pipe.\n\n" +
	"- Text of up to 256 KiB is shown, as args.stdin. The command gets exactly those bytes. \"Always\"\n" +
	"  covers only that text.\n" +
	"- Text that may be a secret is shown as a masked digest, args.stdin_secret. That means a single\n" +
	"  word, or one line for a command that mentions a password, secret, token or login.\n" +
	"- Longer or binary input is not shown, and args.stdin_unseen says so. The same goes for a pipe\n" +
	"  that is still open 5 seconds after its first byte. \"Always\" is not offered.\n" +
	"- A terminal, or a pipe that is silent for half a second, is not shown either. Under \"Always\"\n" +
	"  the command gets nothing from the terminal, and is stopped if data comes down the pipe.\n\n" +
	"Input that is not shown reaches the command only if a person approves that one request, or a\n" +
	"rule allows it.\n\n" +
	"Some commands are known to run their input. Examples are a shell, an interpreter or a database\n" +
	"client with no script, `ssh HOST`, `xargs`, `at`, `crontab -` and `kubectl -f -`. They are also\n" +
	"recognised behind `sudo`, `docker exec -i` and the like. Their input is always shown, and their\n" +
	"pipe may be silent for 5 seconds. If the input cannot be shown, the command is refused. For a\n" +
	"long script, name its file, as in `psql -f dump.sql`.\n\n" +
	"No such list is complete. Approve unseen input only if you would trust the command with any\n" +
	"input."
