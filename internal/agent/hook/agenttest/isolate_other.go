//go:build !linux

package agenttest

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("only Linux has them")

func startIsolated(*exec.Cmd) error { return errNotLinux }
func raiseLoopback() error          { return errNotLinux }
func endWithChildren(*exec.Cmd)     {}
func overlayEtc(string) error       { return errNotLinux }
