package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/settings"
	"github.com/assent/assent/internal/agent/hook/setup"
	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/config"
)

func addScopeFlag(cmd *cobra.Command, scope *string) {
	cmd.Flags().StringVar(scope, "scope", "user", "the `SCOPE` of the settings: user for all your projects, or project for the one in this directory")
}

func settingsFile(cmd *cobra.Command, name, scope string) (settings.File, error) {
	agent, known := hook.Named(name)
	switch {
	case !known:
		return settings.File{}, usageError(cmd, fmt.Errorf("there is no hook for %q; name %s", name, agentNames()))
	case scope == "user":
		return settings.ForUser(agent)
	case scope == "project":
		return settings.ForProject(agent, ".")
	}
	return settings.File{}, usageError(cmd, errors.New("--scope must be user or project"))
}

func (a *app) hookInstallCommand() *cobra.Command {
	var (
		flags hookFlags
		scope string
	)
	cmd := &cobra.Command{
		Use: "install AGENT", Short: "Add the hook to an agent's settings", Args: takes("AGENT"),
		Long: "Add the hook to the settings of " + agentNames() + ", keeping all else in the file.\n" +
			"Also set up the sandbox, in which a shell command that no rule singles out runs unasked.\n" +
			"The hook is given this home, and any --url, --token-file and --project. Run it again to change them.",
		Example: "  assent hook install claude\n  assent hook install codex --scope project --project shop",
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := settingsFile(cmd, args[0], scope)
			if err != nil {
				return err
			}
			if err := flags.checkTimeout(); err != nil {
				return usageError(cmd, err)
			}
			return a.installHook(file, flags)
		},
	}
	flags.add(cmd)
	addScopeFlag(cmd, &scope)
	cmd.Flags().DurationVar(&flags.timeout, settings.TimeoutFlag, settings.DefaultTimeout, "the longest `DURATION` that the agent waits for the hook")
	cmd.Flags().BoolVar(&flags.noSandbox, "no-sandbox", false, "confine nothing, and leave what no rule singles out to the agent's own permissions")
	return cmd
}

// maxHookTimeout is within what a JavaScript timer can hold; a longer one fires at once.
const maxHookTimeout = 24 * 24 * time.Hour

func (a *app) installHook(file settings.File, flags hookFlags) error {
	if flags.timeout > maxHookTimeout {
		return fmt.Errorf("--%s must be at most %s, or the agent may not wait at all", settings.TimeoutFlag, maxHookTimeout)
	}
	program, err := local.LastingProgram()
	if err != nil {
		return err
	}
	home, err := a.Home()
	if err != nil {
		return err
	}
	confine := file.Agent.CanConfine() && !flags.noSandbox
	changed, err := setup.Install(file, program, home, flags.forSetup(), confine)
	if err != nil {
		return err
	}
	if changed {
		a.tell("Installed the hook for %s in %s. It applies from the agent's next start.", file.Agent.Title, file.Path)
	} else {
		a.tell("The hook for %s is already in %s.", file.Agent.Title, file.Path)
	}
	if confine {
		a.adviseOnSandbox(file, home)
	}
	a.adviseOnHook(file, flags)
	return nil
}

// adviseOnHook says what still stands between an installed hook and a guarded agent.
func (a *app) adviseOnHook(file settings.File, flags hookFlags) {
	if status, err := file.Inspect(); err == nil && status.Fault != "" {
		a.tell("Warning: it will not run, because %s.", status.Fault)
	}
	switch file.Agent.Name {
	case "codex":
		a.tell("Codex skips a hook, with no warning, until you trust it: start codex, type /hooks, and trust each of Assent's.")
	case "gemini":
		a.tell("Gemini still shows its own prompts, which no hook can answer. With --approval-mode yolo, only the gate asks.")
	case "cursor":
		a.tell("This hook follows Cursor's documentation, and has not been tested against Cursor itself.")
	}
	if _, err := a.hookClient(flags.agentFlags); err != nil {
		a.tell("Warning: every call is denied for now: %v", err)
	}
	a.tell("While the gate is down, every call is denied. `assent service install` starts it at login, and `assent doctor` shows when the hook last fired.")
}

func (a *app) hookUninstallCommand() *cobra.Command {
	var scope string
	cmd := &cobra.Command{
		Use: "uninstall AGENT", Short: "Take the hook out of an agent's settings", Args: takes("AGENT"),
		Example: "  assent hook uninstall claude",
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := settingsFile(cmd, args[0], scope)
			if err != nil {
				return err
			}
			return a.uninstallHook(file)
		},
	}
	addScopeFlag(cmd, &scope)
	return cmd
}

func (a *app) uninstallHook(file settings.File) error {
	changed, err := file.Uninstall()
	if changed {
		a.tell("Removed the hook for %s from %s. Restart the agent, if it is running.", file.Agent.Title, file.Path)
	} else if err == nil {
		a.tell("There is no hook for %s in %s.", file.Agent.Title, file.Path)
	}
	if err != nil {
		return err
	}
	home, err := a.Home()
	if err != nil {
		return err
	}
	return file.RemoveCreated(string(home))
}

func (a *app) adviseOnSandbox(file settings.File, home config.Home) {
	if err := sandbox.Check(string(home)); err != nil {
		a.tell("Warning: %s.", setup.WithoutSandbox(err))
		return
	}
	a.tell("The sandbox works: %s.", setup.WithSandbox(file.Agent))
}
