package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/settings"
	"github.com/assent/assent/internal/agent/hook/setup"
	"github.com/assent/assent/internal/util/exit"
)

// exitBlock, with a reason on standard error, stops the call in every agent. Any other failure lets it run.
const exitBlock = 2

// hookPatience rides out a quick restart, and does not make an agent wait for a gate that is down.
const hookPatience = time.Second

func (a *app) hookCommand() *cobra.Command {
	commands := []*cobra.Command{a.hookInstallCommand(), a.hookUninstallCommand()}
	for _, agent := range hook.Agents() {
		commands = append(commands, a.agentHookCommand(agent))
	}
	cmd := parent("hook", "Put a coding agent behind the gate", "  assent hook install claude", commands...)
	unknown := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 { // an agent would take the help, and a status of 0, for a yes
			return usageError(cmd, errors.New("name a command: install, uninstall, "+agentNames()))
		}
		return unknown(cmd, args)
	}
	return cmd
}

func agentNames() string {
	var names []string
	for _, agent := range hook.Agents() {
		names = append(names, agent.Name)
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// hookFlags are those of the hook, which the installer passes on.
type hookFlags struct {
	agentFlags
	timeout time.Duration
	event   string
	// launcher is the hook's --sandbox, and noSandbox the installer's --no-sandbox.
	launcher  string
	noSandbox bool
}

func (f hookFlags) forSetup() setup.Flags {
	return setup.Flags{URL: f.url, TokenFile: f.tokenFile, Project: f.project, Timeout: f.timeout, Launcher: f.launcher, Event: f.event}
}

func (f hookFlags) checkTimeout() error {
	if f.timeout < hook.MinTimeout {
		return fmt.Errorf("--%s must be at least %s", settings.TimeoutFlag, hook.MinTimeout)
	}
	return nil
}

func (a *app) agentHookCommand(agent hook.Agent) *cobra.Command {
	var flags hookFlags
	answer := func(cmd *cobra.Command, misuse error) error {
		if misuse != nil {
			flags.timeout = 0
		}
		return a.answerHook(cmd.Context(), agent, flags, misuse)
	}
	cmd := &cobra.Command{
		Use: agent.Name, Short: "The hook that " + agent.Title + " runs", Args: cobra.ArbitraryArgs,
		Long: "Read one of " + agent.Title + "'s hook events on standard input, and answer it with the gate's decision.\n" +
			"Before a call, any failure is a denial with a reason. `assent hook install " + agent.Name + "` sets it up.",
		Example: "  assent hook " + agent.Name + " < event.json",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.checkTimeout(); err != nil {
				return answer(cmd, usageError(cmd, err))
			}
			return answer(cmd, takes()(cmd, args))
		},
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return answer(cmd, usageError(cmd, err)) })
	flags.add(cmd)
	cmd.Flags().DurationVar(&flags.timeout, settings.TimeoutFlag, agent.DefaultTimeout,
		"the `DURATION` that the agent's settings give the hook, which denies before that is up")
	cmd.Flags().StringVar(&flags.event, settings.EventFlag, "", "the `NAME` of the turn's event that this hook is for, where a failure blocks nothing")
	if agent.CanConfine() {
		cmd.Flags().StringVar(&flags.launcher, settings.SandboxFlag, "", "the launcher `FILE` through which shell commands enter the sandbox")
		cmd.AddCommand(a.launchCommand(agent))
	}
	return cmd
}

// answerHook answers the event on standard input. A misuse of the command line becomes the reason
// for a denial.
func (a *app) answerHook(ctx context.Context, agent hook.Agent, flags hookFlags, misuse error) error {
	home, err := a.Home()
	if err == nil && flags.event == "" { // a turn's hook shows nothing of those that guard calls, which Codex trusts apart
		agent.MarkFired(string(home))
	}
	h := setup.NewHook(agent, home, flags.forSetup(), func() (hook.Gate, error) { return a.hookClient(flags.agentFlags) })
	if misuse != nil {
		h.Connect = func() (hook.Gate, error) { return nil, misuse }
	}
	h.Spell = a.Spell
	output := h.Answer(ctx, os.Stdin)
	if output == "" {
		return nil
	}
	if _, err := os.Stdout.WriteString(output); err != nil {
		return exit.With(exitBlock, fmt.Errorf("blocked this call, because the hook could not answer: %w", err))
	}
	return nil
}

// hookClient is agentClient for a hook. It names a fault in the URL and one in the token together.
func (a *app) hookClient(flags agentFlags) (*client.Client, error) {
	url, urlErr := a.GateURL(flags.url)
	token, tokenErr := a.AgentToken(flags.tokenFile)
	if err := errors.Join(urlErr, tokenErr); err != nil {
		return nil, err
	}
	return a.NewClient(url, token, client.WithPatience(hookPatience))
}

// launchCommand is what an agent's launcher runs. It confines a command unless its ticket says otherwise.
func (a *app) launchCommand(agent hook.Agent) *cobra.Command {
	var tokenFile string
	cmd := &cobra.Command{
		Use: "launch -- TEXT", Hidden: true, Short: "Start one of the agent's shell commands", Args: takes("TEXT"),
		Example: "  assent hook " + agent.Name + " launch -- TEXT",
		RunE: func(_ *cobra.Command, args []string) error {
			home, err := a.Home()
			if err != nil {
				return setup.NotLaunched(err)
			}
			return setup.Launch(agent, home, tokenFile, args[0])
		},
	}
	cmd.SetFlagErrorFunc(usageError)
	cmd.Flags().StringVar(&tokenFile, "token-file", "", "a token's `FILE` outside the gate's home, to hide as well")
	return cmd
}
