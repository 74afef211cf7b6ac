// Package setup ties the hook to this machine. It installs the hook, gives it its surroundings when
// it fires, and launches the shell commands that it let through.
package setup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/internal/agent/hook/settings"
	"github.com/assent/assent/internal/agent/look"
	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/util/clock"
)

// Flags are those of the hook, which the installer passes on.
type Flags struct {
	URL, TokenFile, Project string
	Timeout                 time.Duration
	// Launcher is the file through which shell commands enter the sandbox. The installer chooses it.
	Launcher string
	// Event is given only to the hooks of a turn.
	Event string
}

// NewHook returns the hook for the call that this process was started for. home is empty if none was found.
func NewHook(agent hook.Agent, home config.Home, flags Flags, connect func() (hook.Gate, error)) hook.Hook {
	dir, err := os.Getwd()
	if err != nil && agent.Name == "codex" {
		connect = func() (hook.Gate, error) {
			return nil, fmt.Errorf("the directory that Codex was started in cannot be found; start it again: %w", err)
		}
	}
	return hook.Hook{
		Agent: agent, Timeout: flags.Timeout, Event: flags.Event, Project: flags.Project, Connect: connect,
		Machine: thisMachine(home), Clock: clock.System(), Abandoned: hook.Abandoned(os.Stdout),
		Dir: dir, ProjectDir: os.Getenv("CLAUDE_PROJECT_DIR"), Protected: hookFiles(home, flags), Sandbox: hookSandbox(home, flags),
		Getenv: os.Getenv, AgentProcess: hook.AgentProcess, StreakDir: streakDir(home),
		CursorHasHook: func(roots []string) bool { return cursorHasHook(home, roots) },
	}
}

func streakDir(home config.Home) string {
	if home == "" {
		return ""
	}
	return filepath.Join(string(home), "turns")
}

// hookSandbox is the sandbox that a hook's flags give it, or nil.
func hookSandbox(home config.Home, flags Flags) *hook.Sandbox {
	if flags.Launcher == "" {
		return nil
	}
	userHome, _ := os.UserHomeDir()
	return &hook.Sandbox{
		Launcher: flags.Launcher, Tickets: launcher.TicketsIn(string(home)),
		ShellPrefix: os.Getenv(launcher.PrefixVariable), AgentPath: os.Getenv("PATH"),
		CodexHome: cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(userHome, ".codex")),
		Check: func(root string) error {
			if err := sandbox.Check(string(home)); err != nil {
				return err
			}
			if err := launcher.Check(flags.Launcher); err != nil {
				return fmt.Errorf("%w; run `assent hook install` again", err)
			}
			return sandbox.CheckRoot(root, userHome)
		},
	}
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
		return err == nil && status.Fault == "" && disk.SameFile(status.Program, self) && disk.SameFile(status.Home, string(home))
	}
	cursor, _ := hook.Named("cursor")
	if guards(settings.ForUser(cursor)) {
		return true
	}
	return len(roots) == 1 && guards(settings.ForProject(cursor, roots[0]))
}

// hookFiles lists what a call could change to get round the hook. The gate may be another user's, or
// on another machine, and so know none of them, nor what "~" means here.
func hookFiles(home config.Home, flags Flags) (files []string) {
	program, _ := os.Executable()
	userHome, _ := os.UserHomeDir()
	for _, name := range append(settings.Moved(), program, string(home), flags.TokenFile, flags.Launcher) {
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
