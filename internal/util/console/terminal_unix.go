//go:build unix

package console

import (
	"os"

	"golang.org/x/sys/unix"
)

func passedSignals() []os.Signal {
	return []os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2}
}

// SentByTerminal reports whether a child has had this signal already. A terminal sends Ctrl-C and
// Ctrl-\ to its whole foreground group, and a second one makes many programs skip their clean-up.
func SentByTerminal(s os.Signal) bool {
	if s != unix.SIGINT && s != unix.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == unix.Getpgrp()
}

// AcceptEscapes has nothing to do: these terminals always do.
func AcceptEscapes(*os.File) error { return nil }
