package sandbox

import "os"

// Command is a program to run confined.
type Command struct {
	Argv                  []string
	Dir                   string
	Env                   []string // credentials are taken out
	Stdin, Stdout, Stderr *os.File
	// Signals are passed on to the program.
	Signals <-chan os.Signal
}

// Result is how a confined command ended.
type Result struct {
	// Status is as a shell gives it: 128 and the signal's number for a command that a signal ended.
	Status int
	// Notes say what the sandbox did with files that the command wrote.
	Notes []string
}
