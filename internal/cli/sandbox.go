package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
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
				return exitError{status: status}
			}
			return err
		},
	}
}

func (a *app) sandboxCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Show whether the sandbox holds on this machine", Example: "  assent sandbox check", Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := config.FindHome(a.homeFlag)
			if err != nil {
				return err
			}
			err = sandbox.Probe(string(home))
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "The sandbox works: a test command could write only its project, read no hidden file, and had no network.")
			return err
		},
	}
}

func (a *app) sandboxRunCommand() *cobra.Command {
	var root, tokenFile string
	var readOnly []string
	cmd := &cobra.Command{
		Use:   "run [flags] -- PROGRAM [ARG…]",
		Short: "Run a program in the sandbox, in the current directory",
		Long: "Runs a program that can write only its project, cannot read the gate or secret files, and has no network.\n" +
			"The exit status is the program's. If the sandbox cannot start, nothing runs, and the status is 69.",
		Example: "  assent sandbox run -- npm test",
		RunE: func(cmd *cobra.Command, argv []string) error {
			if len(argv) == 0 {
				return usageError(cmd, errors.New("PROGRAM is missing"))
			}
			result, err := a.runConfined(root, tokenFile, readOnly, argv)
			if err != nil {
				return exitError{exitUnavailable, fmt.Errorf("%w. The command was not run", err)}
			}
			for _, note := range result.Notes {
				warn("%s", redact.Line(note))
			}
			if result.Status != 0 {
				return exitError{status: result.Status}
			}
			return nil
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&root, "root", ".", "the project's `DIR`")
	cmd.Flags().StringVar(&tokenFile, "token-file", "", "a token's `FILE` outside the gate's home, to hide as well")
	cmd.Flags().StringArrayVar(&readOnly, "read-only", nil, "a further `FILE` to keep from change; may be repeated")
	return cmd
}

func (a *app) runConfined(root, tokenFile string, readOnly, argv []string) (sandbox.Result, error) {
	signals, stop := signalsToPassOn()
	defer stop()
	c, err := a.config()
	if err != nil {
		return sandbox.Result{}, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return sandbox.Result{}, fmt.Errorf("cannot find the current directory: %w", err)
	}
	userHome, err := os.UserHomeDir()
	if err != nil {
		return sandbox.Result{}, fmt.Errorf("cannot find your home, whose credentials are to be hidden: %w", err)
	}
	whole := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	options := sandbox.Options{
		Root: whole(root), GateHome: string(c.Home), UserHome: userHome,
		Private: append(c.PrivateFiles(), whole(tokenFile)), Write: c.Sandbox.Write, Hide: c.Sandbox.Hide,
	}
	for _, path := range readOnly {
		options.ReadOnly = append(options.ReadOnly, whole(path))
	}
	err = sandbox.Check(options.GateHome)
	if err != nil {
		return sandbox.Result{}, err
	}
	plan, err := sandbox.NewPlan(options)
	if err != nil {
		return sandbox.Result{}, err
	}
	return sandbox.Run(plan, sandbox.Command{
		Argv: argv, Dir: dir, Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Signals: signals,
	})
}

// signalsToPassOn leaves out those that a terminal has sent to the command as well.
func signalsToPassOn() (signals <-chan os.Signal, stop func()) {
	received, passed := make(chan os.Signal, 8), make(chan os.Signal, 8)
	signal.Notify(received, heeded(passedSignals()...)...)
	go func() {
		for s := range received {
			if !sentByTerminal(s) {
				passed <- s
			}
		}
	}()
	return passed, func() {
		signal.Stop(received)
		close(received)
	}
}
