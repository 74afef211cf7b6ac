package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/internal/agent/hook/settings"
	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/config"
)

// hookSandbox is the sandbox that a hook's flags give it, or nil.
func hookSandbox(home config.Home, flags hookFlags) *hook.Sandbox {
	if flags.launcher == "" {
		return nil
	}
	userHome, _ := os.UserHomeDir()
	return &hook.Sandbox{
		Launcher: flags.launcher, Tickets: launcher.TicketsIn(string(home)),
		ShellPrefix: os.Getenv(launcher.PrefixVariable), AgentPath: os.Getenv("PATH"),
		CodexHome: cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(userHome, ".codex")),
		Check: func(root string) error {
			if err := sandbox.Check(string(home)); err != nil {
				return err
			}
			if err := launcher.Check(flags.launcher); err != nil {
				return fmt.Errorf("%w; run `assent hook install` again", err)
			}
			return sandbox.CheckRoot(root, userHome)
		},
	}
}

// launchFlags picks, from the hook's flags and their values, those that name what the sandbox must hide.
func launchFlags(hookFlags []string) (flags []string) {
	for pair := range slices.Chunk(hookFlags, 2) {
		if pair[0] == "--home" || pair[0] == "--token-file" {
			flags = append(flags, pair...)
		}
	}
	return flags
}

// checkNoOtherPrefix refuses to override a shell prefix that the user gives Claude in the environment.
func checkNoOtherPrefix(file settings.File) error {
	prefix := os.Getenv(launcher.PrefixVariable)
	if file.Agent.Name != "claude" || file.NoLauncher || prefix == "" || filepath.Base(prefix) == launcher.FileName {
		return nil
	}
	return fmt.Errorf("your environment sets %s, which Assent's sandbox needs; unset it, or install with --no-sandbox", launcher.PrefixVariable)
}

func (a *app) adviseOnSandbox(file settings.File, home config.Home) {
	if err := sandbox.Check(string(home)); err != nil {
		a.tell("Warning: %s.", withoutSandbox(err))
		return
	}
	a.tell("The sandbox works: %s.", withSandbox(file.Agent))
}

func withSandbox(agent hook.Agent) string {
	const works = "a shell command that the rules leave to it runs unasked, and confined"
	if agent.Name == "codex" {
		return works + ", with `-s workspace-write` or `-s danger-full-access`. In Codex's read-only mode it asks"
	}
	return works
}

func withoutSandbox(cause error) string {
	return fmt.Sprintf("a shell command that would run in the sandbox asks instead: %v", cause)
}
