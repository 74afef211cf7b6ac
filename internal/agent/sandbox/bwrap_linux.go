package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/assent/assent/internal/agent/disk"
)

const howToInstall = "install it with `sudo apt install bubblewrap`, or your system's like of that"

func findBwrap() (string, error) {
	bwrap, passedOver := findSystemProgram("bwrap")
	switch {
	case bwrap != "":
		return bwrap, nil
	case passedOver != "":
		return "", fmt.Errorf("bubblewrap is not installed by the system, and an agent could have written %s; %s", passedOver, howToInstall)
	}
	return "", errors.New("bubblewrap (bwrap) is not installed, or not on PATH; " + howToInstall)
}

// findSystemProgram looks for a program on PATH. It accepts one only from the system's own folders, since
// PATH often has folders that the agent can write, such as node_modules/.bin.
func findSystemProgram(name string) (found, passedOver string) {
	for _, folder := range filepath.SplitList(cmp.Or(os.Getenv("PATH"), "/usr/bin")) {
		path := filepath.Join(folder, name)
		info, err := os.Stat(path)
		isCandidate := err == nil && filepath.IsAbs(path)
		if !isCandidate {
			continue
		}
		path = disk.RealPath(path)
		userCanChange := info.Mode().Perm()&0o022 != 0 || (isOwn(info) && os.Getuid() != 0)
		if isSystemFile(path) && !userCanChange {
			return path, ""
		}
		passedOver = path
	}
	return "", passedOver
}

// invocation builds a call of bubblewrap. It keeps its first error for command to return.
type invocation struct {
	options []string
	files   []*os.File // become descriptors 3 and up
	owned   []*os.File
	links   []string // to be kept in place
	err     error
}

func (b *invocation) add(options ...string) { b.options = append(b.options, options...) }

// pass hands an open file on, and returns its number in bubblewrap.
func (b *invocation) pass(file *os.File) string {
	const first = 3
	b.files = append(b.files, file)
	return strconv.Itoa(first + len(b.files) - 1)
}

// passOwned is pass for a file that was just opened, and that close is to close.
func (b *invocation) passOwned(file *os.File, err error) string {
	if err != nil {
		b.fail(err)
		return ""
	}
	b.owned = append(b.owned, file)
	return b.pass(file)
}

func (b *invocation) fail(err error) { b.err = cmp.Or(b.err, err) }

func (b *invocation) close() {
	closeAll(b.owned)
	b.owned = nil
}

// bind mounts source at destination. It goes by descriptor, so a path that has become a link mounts nothing else.
func (b *invocation) bind(option, source, destination string) {
	b.add(option, b.passOwned(openWithoutLinks(source, unix.O_PATH)), destination)
}

// isolate adds the namespaces and limits of all that is confined.
func (b *invocation) isolate(nesting nesting) {
	b.add("--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL")
	b.add("--uid", strconv.Itoa(os.Getuid()), "--gid", strconv.Itoa(os.Getgid()))
	filter, err := systemCallFilter(nesting)
	b.fail(err)
	b.add("--seccomp", b.passOwned(memoryFile(string(filter))))
}

// hideFolder covers a folder with one that cannot be entered, which Git does not take for deleted files.
func (b *invocation) hideFolder(folder string) {
	b.add("--perms", "0", "--tmpfs", folder, "--remount-ro", folder)
}

// setEnvironment gives the variables to the command alone. Bubblewrap runs outside, where one such as
// LD_LIBRARY_PATH would have it load the project's code.
func (b *invocation) setEnvironment(environment []string) {
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		if name != "" {
			b.add("--setenv", name, value)
		}
	}
}

// command returns the call of bubblewrap that runs argv. The options go in a file, since anyone can read a command line.
func (b *invocation) command(bwrap string, argv ...string) (*exec.Cmd, error) {
	options := b.passOwned(memoryFile(strings.Join(b.options, "\x00") + "\x00"))
	if b.err != nil {
		return nil, b.err
	}
	cmd := &exec.Cmd{Path: bwrap, Args: append([]string{bwrap, "--args", options, "--"}, argv...), Env: []string{}, ExtraFiles: b.files}
	return cmd, pinLinksFirst(cmd, b.links)
}

func openWithoutLinks(path string, flags uint64) (*os.File, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: flags | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// inRealFolder hands a function a name for a path that stays in the path's folder, even if a running
// command swaps that folder for a link. It fails if there is a link on the way already.
func inRealFolder(path string, use func(name string) error) error {
	folder, err := openWithoutLinks(filepath.Dir(path), unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	return use(descriptorPath(folder) + "/" + filepath.Base(path))
}

func memoryFile(content string) (*os.File, error) {
	fd, err := unix.MemfdCreate("assent", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create a file in memory: %w", err)
	}
	file := os.NewFile(uintptr(fd), "memory")
	_, err = file.WriteAt([]byte(content), 0)
	return file, err
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // none holds anything unwritten
	}
}
