package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/agent/run"
	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/util/exit"
)

func (a *app) sandboxCommand() *cobra.Command {
	return parent("sandbox", "Run a command confined to its project", `  assent sandbox check
  assent sandbox run -- npm test`, a.sandboxCheckCommand(), a.sandboxRunCommand(), sandboxTidyCommand(), sandboxPinCommand())
}

// sandboxTidyCommand is one that the sandbox starts itself.
func sandboxTidyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "tidy", Hidden: true, Short: "Clean up after a confined command's background processes", Example: "  assent sandbox tidy",
		Args: takes(), RunE: func(*cobra.Command, []string) error { return sandbox.Tidy() },
	}
}

// sandboxPinCommand is one that the sandbox starts itself.
func sandboxPinCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pin LINK… -- PROGRAM [ARG…]", Hidden: true, Short: "Keep links in place for bubblewrap", Example: "  assent sandbox pin /srv/shop/.env -- /usr/bin/bwrap",
		RunE: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			if dash < 0 || dash == len(args) {
				return usageError(cmd, errors.New("PROGRAM is missing"))
			}
			status, err := sandbox.PinLinks(args[:dash], args[dash:])
			if status != 0 {
				return exit.With(status, nil)
			}
			return err
		},
	}
}

func (a *app) sandboxCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Show whether the sandbox holds on this machine", Example: "  assent sandbox check", Args: takes(),
		RunE: func(*cobra.Command, []string) error {
			home, err := a.Home()
			if err != nil {
				return err
			}
			if err := sandbox.Probe(string(home)); err != nil {
				return err
			}
			say("The sandbox works: a test command could write only its project, read no hidden file, and had no network.")
			return nil
		},
	}
}

func (a *app) sandboxRunCommand() *cobra.Command {
	var within run.Confinement
	cmd := &cobra.Command{
		Use:   "run [flags] -- PROGRAM [ARG…]",
		Short: "Run a program in the sandbox, in the current directory",
		Long: "Run a program that can write only its project, cannot read the gate or secret files, and has no network.\n" +
			"The exit status is the program's. If the sandbox cannot start, nothing runs, and the status is 69.",
		Example: "  assent sandbox run -- npm test",
		RunE: func(cmd *cobra.Command, argv []string) error {
			if len(argv) == 0 {
				return usageError(cmd, errors.New("PROGRAM is missing"))
			}
			status, err := a.runConfined(within, argv)
			if err != nil {
				return exit.With(exit.Unavailable, fmt.Errorf("%w. The command was not run", err))
			}
			return exit.With(status, nil)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&within.Root, "root", ".", "the project's `DIR`")
	cmd.Flags().StringVar(&within.TokenFile, "token-file", "", "a token's `FILE` outside the gate's home, to hide as well")
	cmd.Flags().StringArrayVar(&within.ReadOnly, "read-only", nil, "a further `FILE` to keep from change; may be repeated")
	return cmd
}

func (a *app) runConfined(within run.Confinement, argv []string) (status int, err error) {
	within.Home, err = a.Home()
	if err != nil {
		return 0, err
	}
	return run.Confined(within, argv)
}
