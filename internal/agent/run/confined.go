package run

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

// Confinement says what a command in the sandbox works on. Its paths may be relative.
type Confinement struct {
	Home config.Home
	Root string
	// TokenFile names a token outside the home, which is hidden too.
	TokenFile string
	ReadOnly  []string
}

// Confined runs a command in the sandbox, in the current directory, and returns its exit status.
// It prints the sandbox's notes.
func Confined(within Confinement, argv []string) (status int, err error) {
	signals, stop := signalsToPassOn()
	defer stop()
	c, err := config.Load(within.Home)
	if err != nil {
		return 0, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return 0, fmt.Errorf("cannot find the current directory: %w", err)
	}
	userHome, err := os.UserHomeDir()
	if err != nil {
		return 0, fmt.Errorf("cannot find your home, whose credentials are to be hidden: %w", err)
	}
	absolute := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	options := sandbox.Options{
		Root: absolute(within.Root), GateHome: string(c.Home), UserHome: userHome,
		Private: append(c.PrivateFiles(), absolute(within.TokenFile)), Write: c.Sandbox.Write, Hide: c.Sandbox.Hide,
	}
	for _, path := range within.ReadOnly {
		options.ReadOnly = append(options.ReadOnly, absolute(path))
	}
	err = sandbox.Check(options.GateHome)
	if err != nil {
		return 0, err
	}
	plan, err := sandbox.NewPlan(options)
	if err != nil {
		return 0, err
	}
	result, err := sandbox.Run(plan, sandbox.Command{
		Argv: argv, Dir: dir, Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Signals: signals,
	})
	if err != nil {
		return 0, err
	}
	for _, note := range result.Notes {
		console.Warn("%s", redact.Line(note))
	}
	return result.Status, nil
}

// signalsToPassOn subscribes to the command's signals, but for those that a terminal sends it as well.
func signalsToPassOn() (signals <-chan os.Signal, stop func()) {
	received := console.ChildSignals()
	passed := make(chan os.Signal, cap(received))
	go func() {
		for s := range received {
			if !console.SentByTerminal(s) {
				passed <- s
			}
		}
	}()
	return passed, func() {
		signal.Stop(received)
		close(received)
	}
}
