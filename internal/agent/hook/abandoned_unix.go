//go:build unix

package hook

import (
	"os"

	"golang.org/x/sys/unix"
)

// Abandoned returns a check for Hook.Abandoned. A shell stands between the agent and its hook, so
// a signal can miss the hook: the sign is then a new parent, or an output that nobody reads.
func Abandoned(output *os.File) func() bool {
	parent, descriptor := os.Getppid(), int32(output.Fd())
	return func() bool {
		state := []unix.PollFd{{Fd: descriptor}}
		_, err := unix.Poll(state, 0)
		return os.Getppid() != parent || err == nil && state[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
	}
}
