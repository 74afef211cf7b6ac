package cli

import "golang.org/x/sys/unix"

// hideProcess closes this process's environment and memory, which hold the bot token, to other
// programs of the same user. It leaves no core dump either.
func hideProcess() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
