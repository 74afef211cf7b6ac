package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
)

// child is a command whose executable has been found.
type child struct {
	path  string
	argv  []string
	input input
}

// ending is how a child ended: as a shell's exit status, and in words.
type ending struct {
	status int
	result string
}

// findChild fails as a shell would, so that nobody is asked about a command that cannot start.
func findChild(argv []string) (child, error) {
	path, err := exec.LookPath(argv[0])
	name, _ := redact.Text(argv[0])
	switch {
	case err == nil:
		return child{path: path, argv: argv}, nil
	case !errors.Is(err, exec.ErrNotFound) && !errors.Is(err, fs.ErrNotExist):
		return child{}, exitError{exitNotExecutable,
			fmt.Errorf("%s: %w; give the path of a file that you may execute. Nobody was asked", name, errors.Unwrap(err))}
	case strings.ContainsAny(name, " |;&="):
		return child{}, exitError{exitNotFound,
			fmt.Errorf("%s: command not found; for shell syntax, use `assent run -- sh -c '…'`. Nobody was asked", name)}
	}
	return child{}, exitError{exitNotFound, fmt.Errorf("%s: command not found; check its name and PATH. Nobody was asked", name)}
}

// run gives the child the input that its approval covers and this process's own output streams,
// and passes signals on until it ends.
func (c child) run(signals <-chan os.Signal, byGrant bool) ending {
	feed, err := c.input.feed(byGrant)
	if err != nil {
		result := "could not start: " + err.Error()
		warn("%s", redact.Line(result))
		return ending{exitUnavailable, result}
	}
	cmd := exec.Cmd{Path: c.path, Args: c.argv, Stdout: os.Stdout, Stderr: os.Stderr}
	if feed.file != nil {
		cmd.Stdin = feed.file
	}
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.EqualFold(name, config.EnvBotToken)
	})
	if err := cmd.Start(); err != nil {
		result := "could not start: " + err.Error()
		warn("%s", redact.Line(result))
		if errors.Is(err, fs.ErrNotExist) {
			return ending{exitNotFound, result}
		}
		return ending{exitNotExecutable, result}
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for {
		select {
		case s := <-signals:
			if !sentByTerminal(s) {
				_ = cmd.Process.Signal(s) // fails only if it has just ended
			}
		case <-feed.uncovered:
			return stopForUncoveredInput(&cmd, exited)
		case err := <-exited:
			if cmd.ProcessState == nil {
				return ending{exitFailure, err.Error()}
			}
			if wait, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
				status := exitSignal + int(wait.Signal())
				return ending{status, fmt.Sprintf("exit status %d (signal: %s)", status, wait.Signal())}
			}
			return ending{cmd.ProcessState.ExitCode(), cmd.ProcessState.String()}
		}
	}
}

// stopForUncoveredInput ends a command that would otherwise wait for input that it may not have.
func stopForUncoveredInput(cmd *exec.Cmd, exited <-chan error) ending {
	_ = cmd.Process.Kill() // fails only if it has just ended
	result := "stopped, because input arrived that its grant does not cover"
	if err := <-exited; err == nil {
		result = "ended without the input that arrived, which its grant does not cover"
	}
	warn("%s; save the input to a file and redirect that, so that it can be shown", result)
	return ending{exitRefused, result}
}
