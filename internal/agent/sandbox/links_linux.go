package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// A link such as .claude or .env could be deleted or replaced, unless it is a mount point.
// Bubblewrap follows links and cannot mount on one, so `assent sandbox pin` does that first.

// pinLinksFirst has a command start through `assent sandbox pin`, if there are links.
func pinLinksFirst(cmd *exec.Cmd, links []string) error {
	if len(links) == 0 {
		return nil
	}
	program, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find the assent program: %w", err)
	}
	cmd.Args = slices.Concat([]string{program, "sandbox", "pin"}, sortedSet(links), []string{"--"}, cmd.Args)
	cmd.Path = program
	return nil
}

// PinLinks is the work of `assent sandbox pin`. It starts itself again in namespaces in which it may
// mount, pins the links there, and then becomes the program in argv. It returns that program's status.
func PinLinks(links, argv []string) (int, error) {
	const inNamespace = "ASSENT_PINNING"
	if os.Getenv(inNamespace) == "" {
		return runInNamespace(inNamespace + "=1")
	}
	for _, link := range links {
		err := mountOnItself(link)
		if err != nil {
			return 0, fmt.Errorf("cannot keep the link %s in place: %w", link, err)
		}
	}
	runtime.LockOSThread() // capabilities are a thread's
	err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
	if err != nil {
		return 0, fmt.Errorf("drop capabilities: %w", err)
	}
	return 0, unix.Exec(argv[0], argv, nil)
}

// runInNamespace runs this program again, in new user and mount namespaces, with the same descriptors.
func runInNamespace(variable string) (int, error) {
	again := exec.Cmd{
		Path: "/proc/self/exe", Args: os.Args, Env: []string{variable}, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
			AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN},
		},
	}
	inherited := inheritedDescriptors()
	err := again.Start()
	if err != nil {
		return 0, fmt.Errorf("cannot make a user namespace in which to keep links in place: %w", err)
	}
	for _, fd := range inherited {
		_ = unix.Close(fd) // the launcher waits for some of them to close
	}
	_ = again.Wait()
	return shellStatus(again.ProcessState), nil
}

func mountOnItself(link string) error {
	tree, err := unix.OpenTree(unix.AT_FDCWD, link, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return os.NewSyscallError("open_tree", err)
	}
	// With these set already, bubblewrap has no reason to mount it again, which would follow the link.
	limits := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV}
	err = unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &limits)
	if err != nil {
		return os.NewSyscallError("mount_setattr", err)
	}
	return os.NewSyscallError("move_mount", unix.MoveMount(tree, "", unix.AT_FDCWD, link, unix.MOVE_MOUNT_F_EMPTY_PATH))
}
