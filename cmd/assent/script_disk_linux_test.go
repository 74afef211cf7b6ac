package main

import (
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

func diskCommands() commands {
	return commands{
		// [!] diskfull NAME makes every write of a process to a file fail, or work again.
		"diskfull": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, len(args) == 1, "diskfull NAME")
			var limit unix.Rlimit
			ts.Check(unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
			if !neg {
				limit.Cur = 0
			}
			ts.Check(unix.Prlimit(processOf(ts, args[0]).cmd.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
		},
	}
}
