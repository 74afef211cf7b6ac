//go:build unix

package chat

import (
	"fmt"
	"os/exec"
	"syscall"
)

// watch waits for its input to close, which happens however the gate dies, and then ends its group.
const watch = `trap '' HUP INT TERM; read -r _; rm -f -- "$1"; kill -s TERM 0; sleep 2; kill -s KILL 0`

// runAsGroup runs cmd in a process group that ends with it, or with this process; in that case
// the scratch file is removed too. The watcher leads the group, so its id cannot be reused meanwhile.
func runAsGroup(cmd *exec.Cmd, scratch string) error {
	watcher := exec.Command("/bin/sh", "-c", watch, "assent-turn", scratch)
	watcher.Env, watcher.SysProcAttr = []string{"PATH=/usr/bin:/bin"}, &syscall.SysProcAttr{Setpgid: true}
	_, err := watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return fmt.Errorf("start the turn's watcher: %w", err)
	}
	group := watcher.Process.Pid
	defer func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = watcher.Wait()
	}()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error { return syscall.Kill(-group, syscall.SIGTERM) }
	return cmd.Run()
}
