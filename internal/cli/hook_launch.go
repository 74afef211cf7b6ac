package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
)

// launchCommand is what an agent's launcher runs. It confines a command unless its ticket says otherwise.
func (a *app) launchCommand(agent hook.Agent) *cobra.Command {
	var tokenFile string
	cmd := &cobra.Command{
		Use: "launch -- TEXT", Hidden: true, Short: "Start one of the agent's shell commands", Args: takes("TEXT"),
		Example: "  assent hook " + agent.Name + " launch -- TEXT",
		RunE: func(_ *cobra.Command, args []string) error {
			home, err := config.FindHome(a.homeFlag)
			if err != nil {
				return notLaunched(err)
			}
			tickets := launcher.TicketsIn(string(home))
			if agent.Name == "claude" {
				return a.launchForClaude(tickets, tokenFile, args[0])
			}
			return a.launchRewritten(tickets, tokenFile, args[0])
		},
	}
	cmd.SetFlagErrorFunc(usageError)
	cmd.Flags().StringVar(&tokenFile, "token-file", "", "a token's `FILE` outside the gate's home, to hide as well")
	return cmd
}

// launchRewritten runs nothing without a ticket, since Codex starts it outside its own sandbox.
func (a *app) launchRewritten(tickets launcher.Tickets, tokenFile, argument string) error {
	ticket, found := tickets.Take(argument)
	if !found {
		return notLaunched(errors.New("the hook left no ticket for this command; send the command itself, and not a call of the launcher"))
	}
	argv := []string{"bash", "-c", launcher.CommandOf(argument)}
	if ticket.Outside {
		return becomeShell(argv)
	}
	return a.launchConfined(ticket, tokenFile, argv)
}

// launchForClaude also gets commands that no hook has seen, such as a skill's, and confines those.
func (a *app) launchForClaude(tickets launcher.Tickets, tokenFile, text string) error {
	dir, err := os.Getwd()
	if err != nil {
		return notLaunched(fmt.Errorf("cannot find the current directory: %w", err))
	}
	script, session := launcher.ReadClaudeScript(text), os.Getenv("CLAUDE_CODE_SESSION_ID")
	shell := cmp.Or(os.Getenv("SHELL"), "bash") // Claude sets it to the one that the script is for
	ticket, found := tickets.Take(launcher.ClaudeKey(session, dir, script.Command))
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
	return a.launchConfined(ticket, tokenFile, []string{shell, "-c", text})
}

func (a *app) launchConfined(ticket launcher.Ticket, tokenFile string, argv []string) error {
	result, err := a.runConfined(ticket.Root, tokenFile, programFolders(ticket.Root, ticket.AgentPath), argv)
	if err != nil {
		return notLaunched(fmt.Errorf("%w. To ask a person to run it outside the sandbox, give it the first line `%s`", err, launcher.LeaveLine))
	}
	for _, note := range result.Notes {
		warn("%s", redact.Line(note))
	}
	if result.Status == 0 {
		return nil
	}
	_, _ = fmt.Fprintf(os.Stderr, "\n%s\n", launcher.Note) // the status matters more than the note
	return exitError{status: result.Status}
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
		if err != nil || inProject == "." {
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
		return notLaunched(err)
	}
	return notLaunched(syscall.Exec(program, argv, os.Environ()))
}

func notLaunched(cause error) error {
	return exitError{exitUnavailable, fmt.Errorf("the command was not run: %w", cause)}
}
