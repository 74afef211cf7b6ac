//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("the sandbox needs Linux, where it uses bubblewrap; on this system, work in a Linux virtual machine or in WSL 2 to have one")

// Check says that there is no sandbox on this system.
func Check(string) error { return errNotLinux }

// Probe says that there is no sandbox on this system.
func Probe(string) error { return errNotLinux }

// Run runs nothing on this system.
func Run(Plan, Command) (Result, error) { return Result{}, errNotLinux }

// Tidy has nothing to do on this system.
func Tidy() error { return errNotLinux }

// Confine confines nothing on this system.
func (Turn) Confine(*exec.Cmd) (func(), error) { return nil, errNotLinux }

// PinLinks has nothing to do on this system.
func PinLinks(_, _ []string) (int, error) { return 0, errNotLinux }
