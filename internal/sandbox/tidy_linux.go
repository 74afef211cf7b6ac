package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// cleanup is what is left to do when a sandbox's last process has ended.
type cleanup struct {
	Placeholders []placeholder
	Absent       []string // read-only paths with nothing there to mount
	NoRepository []string // where a .git would be new
	State        string
}

func (p *Plan) cleanup() cleanup {
	c := cleanup{Placeholders: p.placeholders, State: p.state}
	var held []string
	for _, placeholder := range p.placeholders {
		held = append(held, placeholder.Path)
	}
	for _, path := range p.ReadOnly {
		if !within(held, path) && !exists(path) {
			c.Absent = append(c.Absent, path)
		}
	}
	for _, top := range p.tops {
		if gitDir := filepath.Join(top, ".git"); !exists(gitDir) {
			c.NoRepository = append(c.NoRepository, gitDir)
		}
	}
	return c
}

// setAside takes out of use what has appeared where nothing may be created, and says what it did.
func (c cleanup) setAside() (notes []string) {
	paths := slices.Clone(c.Absent)
	for _, gitDir := range c.NoRepository {
		if exists(gitDir) && !isPlainRepository(gitDir) {
			paths = append(paths, gitDir)
		}
	}
	for _, path := range paths {
		_, err := os.Lstat(path)
		if errors.Is(err, os.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
			continue
		}
		if _, links := follow(filepath.Dir(path)); len(links) > 0 {
			path = links[0] // what lies beyond a link is not the command's to have moved
		}
		moved, err := c.moveAway(path)
		if err != nil {
			notes = append(notes, fmt.Sprintf("%s would run later, outside the sandbox, and could not be moved away (%v); look at it before you go on", path, err))
			continue
		}
		notes = append(notes, fmt.Sprintf("%s would run later, so a confined command may not create it; it was moved to %s", path, moved))
	}
	return notes
}

// moveAway moves a file into the gate's home, or else, on another file system, renames it in place.
func (c cleanup) moveAway(path string) (string, error) {
	// The command may have closed the folders, to keep the file from being moved.
	for _, folder := range []string{filepath.Dir(filepath.Dir(path)), filepath.Dir(path), path} {
		info, err := os.Lstat(folder)
		if err == nil && info.IsDir() && info.Mode().Perm()&0o700 != 0o700 {
			_ = os.Chmod(folder, info.Mode()|0o700)
		}
	}
	suffix := ".set-aside-" + time.Now().UTC().Format("20060102-150405.000000")
	moved := filepath.Join(c.State, strings.TrimPrefix(filepath.Base(path), ".")+suffix)
	err := os.Rename(path, moved)
	if err != nil {
		moved = path + suffix
		err = os.Rename(path, moved)
	}
	return moved, err
}

// isPlainRepository reports whether a new repository runs nothing, as `git init` leaves it.
func isPlainRepository(gitDir string) bool {
	hooks, err := os.ReadDir(filepath.Join(gitDir, "hooks"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return false
	}
	for _, hook := range hooks {
		if !strings.HasSuffix(hook.Name(), ".sample") {
			return false
		}
	}
	commonDir := filepath.Join(gitDir, "commondir")
	if !isFolder(gitDir) || len(linksIn(gitDir, 0)) > 0 || (exists(commonDir) && readSmall(commonDir) != ".\n") {
		return false
	}
	config := readSmall(filepath.Join(gitDir, "config"))
	harmless := strings.Fields(`core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase
		core.symlinks core.autocrlf extensions.objectformat extensions.refstorage user.name user.email commit.gpgsign
		remote.url remote.fetch branch.remote branch.merge`)
	return config != "" && !strings.ContainsAny(config, "\\\r") && !slices.ContainsFunc(gitSettings(config), func(s gitSetting) bool {
		return !slices.Contains(harmless, s.section+"."+s.key)
	})
}

// The watcher is a shell, which costs little, in a session of its own. If the launcher goes away
// without dismissing it, it becomes `assent sandbox tidy`. It holds the placeholders' locks meanwhile.
const watcherScript = `read -r line; exec "$0" sandbox tidy`

// The watcher's descriptors. The locks follow them.
const (
	watchedProcess = 3 + iota
	watchedCleanup
	firstWatchedLock
)

type watcher struct {
	process  *exec.Cmd
	lifeline io.Closer
}

// startWatcher takes a process descriptor of the sandbox's first process, which ends last.
func startWatcher(first *os.File, c cleanup, locks []*os.File) (watcher, error) {
	program, err := os.Executable()
	if err != nil {
		return watcher{}, err
	}
	encoded, err := json.Marshal(c)
	if err != nil {
		return watcher{}, err
	}
	orders, err := memoryFile(string(encoded))
	if err != nil {
		return watcher{}, err
	}
	defer func() { _ = orders.Close() }()
	process := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"assent-watcher", "-c", watcherScript, program}, Dir: "/", Env: []string{},
		ExtraFiles: append([]*os.File{first, orders}, locks...), SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	lifeline, err := process.StdinPipe()
	if err != nil {
		return watcher{}, err
	}
	return watcher{process, lifeline}, process.Start()
}

func (w watcher) dismiss() {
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
	c.setAside()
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
