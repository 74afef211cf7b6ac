package setup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/internal/agent/run"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/util/exit"
)

// Launch starts the shell command that an agent gave its launcher. It confines the command unless
// the hook's ticket says otherwise. tokenFile, if set, is hidden from it too.
func Launch(agent hook.Agent, home config.Home, tokenFile, text string) error {
	tickets := launcher.TicketsIn(string(home))
	within := run.Confinement{Home: home, TokenFile: tokenFile}
	if agent.Name == "claude" {
		return launchForClaude(tickets, within, text)
	}
	return launchRewritten(tickets, within, text)
}

// launchRewritten runs nothing without a ticket, since Codex starts it outside its own sandbox.
func launchRewritten(tickets launcher.Tickets, within run.Confinement, argument string) error {
	ticket, found := tickets.Take(argument)
	if !found {
		return NotLaunched(errors.New("the hook left no ticket for this command; send the command itself, and not a call of the launcher"))
	}
	argv := []string{"bash", "-c", launcher.CommandOf(argument)}
	if ticket.Outside {
		return becomeShell(argv)
	}
	return launchConfined(ticket, within, argv)
}

// launchForClaude also gets commands that no hook has seen, such as a skill's, and confines those.
func launchForClaude(tickets launcher.Tickets, within run.Confinement, text string) error {
	dir, err := os.Getwd()
	if err != nil {
		return NotLaunched(fmt.Errorf("cannot find the current directory: %w", err))
	}
	script, session := launcher.ReadClaudeScript(text), os.Getenv("CLAUDE_CODE_SESSION_ID")
	shell := cmp.Or(os.Getenv("SHELL"), "bash") // Claude sets it to the one that the script is for
	ticket, found := tickets.Take(launcher.ClaudeKey(session, dir, script.Command))
	if ticket.Barred {
		return NotLaunched(errors.New("a person edited it, and Claude Code started the original all the same. Neither has run; send the edited command"))
	}
	if ticket.Outside && script.Command != "" {
		return becomeShell([]string{shell, "-c", text})
	}
	if !found {
		ticket, _ = tickets.Read(launcher.SessionKey(session))
	}
	if script.CwdFile != "" {
		report, err := os.OpenFile(script.CwdFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil { // without it, only the command's `cd` is lost
			os.Stdin, text = report, script.ReportingOnStdin()
		}
	}
	ticket.Root = cmp.Or(ticket.Root, dir)
	return launchConfined(ticket, within, []string{shell, "-c", text})
}

func launchConfined(ticket launcher.Ticket, within run.Confinement, argv []string) error {
	within.Root = ticket.Root
	within.ReadOnly = programFolders(ticket.Root, ticket.AgentPath)
	status, err := run.Confined(within, argv)
	if err != nil {
		return NotLaunched(fmt.Errorf("%w. To ask a person to run it outside the sandbox, give it the first line `%s`", err, launcher.LeaveLine))
	}
	if status == 0 {
		return nil
	}
	_, _ = fmt.Fprintf(os.Stderr, "\n%s\n", launcher.Note) // the status matters more than the note
	return exit.With(status, nil)
}

// programFolders are the folders on the agent's PATH and on this one, which must stay read-only: an agent finds its shell and
// Git there, and runs them outside. Those that are missing from the project are created, since only
// what exists can be made read-only. The project itself is left out.
func programFolders(root, agentPath string) (folders []string) {
	for _, folder := range slices.Concat(filepath.SplitList(agentPath), filepath.SplitList(os.Getenv("PATH"))) {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(root, folder)
		}
		inProject, err := filepath.Rel(disk.RealPath(root), disk.RealPath(folder))
		if err != nil {
			continue
		}
		if inProject == "." {
			continue
		}
		if filepath.IsLocal(inProject) {
			createWithin(root, inProject)
		}
		folders = append(folders, folder)
	}
	return folders
}

// createWithin follows no link out of root. It ignores a failure, as when a file is in the way.
func createWithin(root, folder string) {
	project, err := os.OpenRoot(root)
	if err != nil {
		return
	}
	_ = project.MkdirAll(folder, 0o777)
	_ = project.Close()
}

// becomeShell replaces this process, so that signals and the exit status are the command's own.
func becomeShell(argv []string) error {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return NotLaunched(err)
	}
	return NotLaunched(syscall.Exec(program, argv, os.Environ()))
}

// NotLaunched is the error for a command that the launcher could not start.
func NotLaunched(cause error) error {
	return exit.With(exit.Unavailable, fmt.Errorf("the command was not run: %w", cause))
}
