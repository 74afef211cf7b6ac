package console

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

func passedSignals() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

// SentByTerminal is always true: a console sends its events to every process attached to it.
func SentByTerminal(os.Signal) bool { return true }

// AcceptEscapes makes a console act on escape sequences.
func AcceptEscapes(console *os.File) error {
	var mode uint32
	if err := windows.GetConsoleMode(windows.Handle(console.Fd()), &mode); err != nil {
		return err
	}
	return windows.SetConsoleMode(windows.Handle(console.Fd()), mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
}
