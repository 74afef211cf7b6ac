//go:build unix && !linux

package main

import (
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assent/assent/test/testenv"
)

func diskCommands() commands {
	return commands{"diskfull": func(ts *testscript.TestScript, _ bool, _ []string) {
		testenv.Missing(worldOf(ts).tb, "Linux's prlimit")
	}}
}
