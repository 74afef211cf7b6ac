package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// The watcher is a shell, which costs little, in a session of its own. If the launcher goes away
// without stopping it, it becomes `assent sandbox tidy`. It holds the placeholders' locks meanwhile.
const watcherScript = `read -r line; exec "$0" sandbox tidy`

// The watcher's descriptors. The locks follow them.
const (
	watchedProcess = 3 + iota
	watchedCleanup
	firstWatchedLock
)

type watcher struct {
	process *exec.Cmd
	input   io.Closer
}

// startWatcher starts the process that cleans up if this one goes first. first is the sandbox's first process, which ends last.
func startWatcher(first *os.File, c cleanup, locks []*os.File) (watcher, error) {
	program, err := os.Executable()
	if err != nil {
		return watcher{}, fmt.Errorf("find the assent program: %w", err)
	}
	encoded, err := json.Marshal(c)
	if err != nil {
		return watcher{}, fmt.Errorf("encode what to clean up: %w", err)
	}
	cleanupFile, err := memoryFile(string(encoded))
	if err != nil {
		return watcher{}, err
	}
	defer func() { _ = cleanupFile.Close() }()
	process := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"assent-watcher", "-c", watcherScript, program}, Dir: "/", Env: []string{},
		ExtraFiles: append([]*os.File{first, cleanupFile}, locks...), SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	input, err := process.StdinPipe()
	if err != nil {
		return watcher{}, fmt.Errorf("create a pipe: %w", err)
	}
	return watcher{process, input}, process.Start()
}

func (w watcher) stop() {
	_ = w.process.Process.Kill()
	_ = w.process.Wait()
}

// Tidy is the work of `assent sandbox tidy`: it waits for a sandbox that has outlived its launcher,
// and cleans up after it.
func Tidy() error {
	var c cleanup
	err := json.NewDecoder(os.NewFile(watchedCleanup, "cleanup")).Decode(&c)
	if err != nil {
		return fmt.Errorf("this command is only for the sandbox's own use: %w", err)
	}
	if !awaitExit(watchedProcess, -1) {
		return errors.New("cannot wait for the sandbox to end")
	}
	c.leaveNotes(c.setAside())
	for i := range c.Placeholders {
		_ = unix.Flock(firstWatchedLock+i, unix.LOCK_UN)
	}
	removePlaceholders(c.Placeholders)
	return nil
}

// awaitExit reports whether a process ended within some milliseconds, or without limit if they are negative.
func awaitExit(process uintptr, milliseconds int) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(process), Events: unix.POLLIN}}, milliseconds)
		if !errors.Is(err, unix.EINTR) {
			return err == nil && ready == 1
		}
	}
}
