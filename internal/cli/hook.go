package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/settings"
	"github.com/assent/assent/internal/agent/look"
	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/util/clock"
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
	// launcher is the hook's --sandbox, and noSandbox the installer's --no-sandbox.
	launcher  string
	noSandbox bool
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
			"Any failure is a denial with a reason. `assent hook install " + agent.Name + "` sets it up.",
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
	if agent.CanConfine() {
		cmd.Flags().StringVar(&flags.launcher, settings.SandboxFlag, "", "the launcher `FILE` through which shell commands enter the sandbox")
		cmd.AddCommand(a.launchCommand(agent))
	}
	return cmd
}

func (a *app) answerHook(ctx context.Context, agent hook.Agent, flags hookFlags, misuse error) error {
	home, err := config.FindHome(a.homeFlag)
	if err == nil {
		agent.MarkFired(string(home))
	}
	dir, dirErr := os.Getwd()
	output := hook.Hook{
		Agent: agent, Timeout: flags.timeout, Project: flags.project,
		Machine: thisMachine(home), Clock: clock.System(), Abandoned: hook.Abandoned(os.Stdout), Spell: a.spell,
		Dir: dir, ProjectDir: os.Getenv("CLAUDE_PROJECT_DIR"), Protected: hookFiles(home, flags), Sandbox: hookSandbox(home, flags),
		CursorHasHook: func(roots []string) bool { return cursorHasHook(home, roots) },
		Connect: func() (hook.Gate, error) {
			if misuse != nil {
				return nil, misuse
			}
			if dirErr != nil && agent.Name == "codex" {
				return nil, fmt.Errorf("the directory that Codex was started in cannot be found; start it again: %w", dirErr)
			}
			return a.hookClient(flags.agentFlags)
		},
	}.Answer(ctx, os.Stdin)
	if output == "" {
		return nil
	}
	if _, err := os.Stdout.WriteString(output); err != nil {
		return exitError{exitBlock, fmt.Errorf("blocked this call, because the hook could not answer: %w", err)}
	}
	return nil
}

// thisMachine shares the sandbox's index of a project's secret files.
func thisMachine(home config.Home) look.Machine {
	if home == "" {
		return look.ThisMachine("")
	}
	return look.ThisMachine(sandbox.IndexDir(string(home)))
}

// cursorHasHook reports whether Cursor's own settings run this program, with this home, for every call.
// Of a workspace with several folders, it is not known whose settings Cursor reads.
func cursorHasHook(home config.Home, roots []string) bool {
	self, err := os.Executable()
	if err != nil {
		return false
	}
	guards := func(file settings.File, err error) bool {
		if err != nil {
			return false
		}
		status, err := file.Inspect()
		return err == nil && status.Fault == "" && sameFile(status.Program, self) && sameFile(status.Home, string(home))
	}
	cursor, _ := hook.Named("cursor")
	if guards(settings.ForUser(cursor)) {
		return true
	}
	return len(roots) == 1 && guards(settings.ForProject(cursor, roots[0]))
}

// hookFiles lists what a call could change to get round the hook. The gate may be another user's, or
// on another machine, and so know none of them, nor what "~" means here.
func hookFiles(home config.Home, flags hookFlags) (files []string) {
	program, _ := os.Executable()
	userHome, _ := os.UserHomeDir()
	for _, name := range append(settings.Moved(), program, string(home), flags.tokenFile, flags.launcher) {
		if !filepath.IsAbs(name) {
			continue
		}
		files = append(files, name)
		if relative, err := filepath.Rel(userHome, name); err == nil && filepath.IsLocal(relative) {
			files = append(files, "~/"+filepath.ToSlash(relative))
		}
	}
	return files
}

func (a *app) hookClient(flags agentFlags) (*client.Client, error) {
	url, urlErr := a.gateURL(flags.url)
	token, tokenErr := a.agentToken(flags.tokenFile)
	if err := errors.Join(urlErr, tokenErr); err != nil {
		return nil, err
	}
	return a.newClient(url, token, client.WithPatience(hookPatience))
}
