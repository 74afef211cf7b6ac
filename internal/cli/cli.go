// Package cli is the assent command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
	"github.com/assent/assent/internal/util/exit"
)

// app is what every command shares.
type app struct {
	local.Setup
	version string
}

// Main runs the command in os.Args, and returns the exit status.
func Main(version string) int {
	a := &app{version: buildVersion(version)}
	ctx, stop := signal.NotifyContext(context.Background(), console.Heeded(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)...)
	defer stop()
	err := a.root(os.Args[1:]).ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if message := strings.TrimSpace(err.Error()); message != "" {
		// Later lines are indented, so that none can pass for a message of its own.
		shown, _ := redact.Visible(a.Spell(strings.ReplaceAll(message, "\n\t", "\n"))) // PostgreSQL's driver indents with tabs
		console.Warn("%s", strings.ReplaceAll(shown, "\n", "\n        "))
	}
	return exit.Status(err)
}

func (a *app) root(args []string) *cobra.Command {
	root := parent("assent", "An approval gate for AI agents", `  assent serve
  assent run -- git push --force`)
	root.Long = "Assent stands between an agent and whatever it can break. The agent asks, the right\n" +
		"person approves in a chat or a terminal, and the action runs once, or not at all."
	root.Version, root.SilenceErrors, root.SilenceUsage = a.version, true, true
	root.SetVersionTemplate("assent {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	root.PersistentFlags().StringVar(&a.HomeFlag, "home", "",
		"the `DIR` with the gate's files (default: $ASSENT_HOME, or assent in your configuration directory)")
	// A hook starts on every tool call, and has no use for the other commands.
	if len(args) > 1 && args[0] == "hook" {
		if agent, known := hook.Named(args[1]); known {
			root.AddCommand(parent("hook", "", "", a.agentHookCommand(agent)))
			root.CompletionOptions.DisableDefaultCmd = true
			return root
		}
	}
	// Nor has a confined command.
	if len(args) > 1 && args[0] == "sandbox" && args[1] == "run" {
		root.AddCommand(a.sandboxCommand())
		root.CompletionOptions.DisableDefaultCmd = true
		return root
	}

	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"The gate", []*cobra.Command{a.demoCommand(), a.serveCommand(), a.policyCommand(), a.serviceCommand(), a.doctorCommand()}},
		{"For an agent", []*cobra.Command{
			a.runCommand(), a.askCommand(), a.notifyCommand(), a.hookCommand(), a.sandboxCommand(), a.mcpCommand(), a.connectCommand(),
		}},
		{"For a person", []*cobra.Command{
			a.watchCommand(), a.pendingCommand(), a.showCommand(), a.approveCommand(), a.denyCommand(), a.answerCommand(),
			a.auditCommand(), a.grantsCommand(), a.tasksCommand(), a.pauseCommand(), a.resumeCommand(), a.hereCommand(), a.awayCommand(),
			a.agentsCommand(),
		}},
		{"For an admin", append([]*cobra.Command{
			a.peopleCommand(), a.pairCommand(), a.loginCommand(), a.chatsCommand(), a.tokensCommand(),
			a.backupCommand(), a.restoreCommand(),
		}, a.chatServiceCommands()...)},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(a.versionCommand())
	root.AddCommand(helpTopics()...)
	return root
}

// parent makes a command that only holds others.
func parent(name, short, example string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Example: example, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			cause := fmt.Sprintf("there is no command %q", args[0])
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				cause += " (did you mean " + strings.Join(near, " or ") + "?)"
			}
			return usageError(cmd, errors.New(cause))
		},
	}
	cmd.AddCommand(children...)
	return cmd
}

func usageError(cmd *cobra.Command, cause error) error {
	masked, _ := redact.Text(cause.Error()) // it can repeat what was typed
	return exit.With(exit.Usage, fmt.Errorf("%s; see `%s --help`", masked, cmd.CommandPath()))
}

// takes accepts exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usageError(cmd, fmt.Errorf("%s is missing", names[len(args)]))
		case len(args) > len(names):
			return usageError(cmd, fmt.Errorf("%q is one argument too many", args[len(names)]))
		}
		return nil
	}
}
