//go:build unix

package procgroup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"syscall"
)

// watch waits for its input to close, which happens however the gate dies, and then ends its group.
const watch = `trap '' HUP INT TERM; read -r _; rm -f -- "$1"; kill -s TERM 0; sleep 2; kill -s KILL 0`

// Run is cmd.Run, for a command made with a context. It reports whether it cut the program short.
func Run(cmd *exec.Cmd, options Options) (cut bool, err error) {
	// The watcher leads the group, so its id cannot be reused meanwhile.
	watcher := exec.Command("/bin/sh", "-c", watch, "assent-watcher", options.Scratch)
	watcher.Env, watcher.SysProcAttr = []string{"PATH=/usr/bin:/bin"}, &syscall.SysProcAttr{Setpgid: true}
	_, err = watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	group := 0
	switch {
	case errors.Is(err, fs.ErrNotExist): // A container image with no shell: its processes end with the gate.
	case err != nil:
		return false, fmt.Errorf("start the program's watcher: %w", err)
	default:
		group = watcher.Process.Pid
		defer func() {
			_ = watcher.Process.Kill()
			_ = watcher.Wait()
		}()
	}
	send := func(signal syscall.Signal) error { return syscall.Kill(-cmp.Or(group, cmd.Process.Pid), signal) }
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error { // Run returns only after this has
		cut = true
		if options.Gentle {
			return send(syscall.SIGTERM)
		}
		return send(syscall.SIGKILL)
	}
	err = cmd.Run()
	if cmd.Process != nil && (cut || !options.KeepChildren) {
		_ = send(syscall.SIGKILL)
	}
	return cut, err
}
