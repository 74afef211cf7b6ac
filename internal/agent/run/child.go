package run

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
	"github.com/assent/assent/internal/util/console"
	"github.com/assent/assent/internal/util/exit"
)

// Child is a command whose executable has been found.
type Child struct {
	path string
	argv []string
}

// ending is how a child ended: as a shell's exit status, and in words.
type ending struct {
	status int
	result string
}

// Find looks up a command's executable. It fails as a shell would, so that nobody is asked about a command that cannot start.
func Find(argv []string) (Child, error) {
	path, err := exec.LookPath(argv[0])
	name, _ := redact.Text(argv[0])
	switch {
	case err == nil:
		return Child{path: path, argv: argv}, nil
	case !errors.Is(err, exec.ErrNotFound) && !errors.Is(err, fs.ErrNotExist):
		return Child{}, exit.With(exit.NotExecutable,
			fmt.Errorf("%s: %w; give the path of a file that you may execute. Nobody was asked", name, errors.Unwrap(err)))
	case strings.ContainsAny(name, " |;&="):
		return Child{}, exit.With(exit.NotFound,
			fmt.Errorf("%s: command not found; for shell syntax, use `assent run -- sh -c '…'`. Nobody was asked", name))
	}
	return Child{}, exit.With(exit.NotFound, fmt.Errorf("%s: command not found; check its name and PATH. Nobody was asked", name))
}

// Command prepares the child to start, with this process's standard error and environment. The
// environment lacks the chat services' tokens, and any further variables that are named.
func (c Child) Command(withheld ...string) *exec.Cmd {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return config.IsTokenVariable(name) || slices.ContainsFunc(withheld, func(secret string) bool { return strings.EqualFold(name, secret) })
	})
	return &exec.Cmd{Path: c.path, Args: c.argv, Env: env, Stderr: os.Stderr}
}

// run gives the child the input that its approval covers and this process's own output streams,
// and passes signals on until it ends.
func (c Child) run(in input, signals <-chan os.Signal, byGrant bool) ending {
	feed, err := in.feed(byGrant)
	if err != nil {
		return notStarted(exit.Unavailable, err)
	}
	cmd := c.Command()
	cmd.Stdout = os.Stdout
	if feed.file != nil {
		cmd.Stdin = feed.file
	}
	err = cmd.Start()
	if errors.Is(err, fs.ErrNotExist) {
		return notStarted(exit.NotFound, err)
	}
	if err != nil {
		return notStarted(exit.NotExecutable, err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for {
		select {
		case s := <-signals:
			if !console.SentByTerminal(s) {
				_ = cmd.Process.Signal(s) // fails only if it has just ended
			}
		case <-feed.uncovered:
			return stopForUncoveredInput(cmd, exited)
		case err := <-exited:
			if cmd.ProcessState == nil {
				return ending{exit.Failure, err.Error()}
			}
			if wait, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
				status := exit.Signal + int(wait.Signal())
				return ending{status, fmt.Sprintf("exit status %d (signal: %s)", status, wait.Signal())}
			}
			return ending{cmd.ProcessState.ExitCode(), cmd.ProcessState.String()}
		}
	}
}

// notStarted prints why a child could not start, and returns that as its ending.
func notStarted(status int, cause error) ending {
	result := "could not start: " + cause.Error()
	console.Warn("%s", redact.Line(result))
	return ending{status, result}
}

// stopForUncoveredInput ends a command that would otherwise wait for input that it may not have.
func stopForUncoveredInput(cmd *exec.Cmd, exited <-chan error) ending {
	_ = cmd.Process.Kill() // fails only if it has just ended
	result := "stopped, because input arrived that its grant does not cover"
	if err := <-exited; err == nil {
		result = "ended without the input that arrived, which its grant does not cover"
	}
	console.Warn("%s; save the input to a file and redirect that, so that it can be shown", result)
	return ending{exit.Refused, result}
}
