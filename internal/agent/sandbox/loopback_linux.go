package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
	"golang.org/x/sys/unix"
)

// A project's commands that run at the same time share one loopback, so that a call can reach the
// server that an earlier one left running. Each running sandbox has a record in the gate's home.

// loopback is the network namespace of a running sandbox, with the user namespace that owns it.
type loopback struct {
	nsenter        string
	network, owner *os.File
}

func (p *Plan) runningDir() string { return filepath.Join(p.state, "running") }

// recordRunning offers a sandbox's loopback to later commands, and returns the record's path. If it
// fails, they get their own.
func (p *Plan) recordRunning(firstProcess int) string {
	id := strconv.Itoa(firstProcess)
	network, _ := os.Readlink("/proc/" + id + "/ns/net")
	record := filepath.Join(p.runningDir(), id)
	_ = os.Mkdir(p.runningDir(), 0o700)
	_ = os.Symlink(processIdentity(id, network), record) // a link is written in one step
	return record
}

// processIdentity tells a process from any other that has had its number, or that of its network namespace.
func processIdentity(id, network string) string {
	const startTime = 19 // among the fields that follow the name
	stat := readSmall("/proc/" + id + "/stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= startTime {
		return ""
	}
	return kernelSetting("kernel/random/boot_id") + " " + fields[startTime] + " " + network
}

// findLoopback returns the loopback of a running command of the project, or nil if none can be joined.
func (p *Plan) findLoopback() *loopback {
	for _, entry := range disk.Entries(p.runningDir()) {
		record := filepath.Join(p.runningDir(), entry.Name())
		network := openRecordedNetwork(record)
		if network == nil {
			_ = os.Remove(record)
			continue
		}
		nsenter, _ := findSystemProgram("nsenter")
		if nsenter == "" || p.canWrite(nsenter) {
			_ = network.Close()
			return nil
		}
		owner, err := unix.IoctlRetInt(int(network.Fd()), unix.NS_GET_USERNS)
		if err == nil {
			return &loopback{nsenter, network, os.NewFile(uintptr(owner), "user namespace")}
		}
		_ = network.Close()
	}
	return nil
}

// openRecordedNetwork opens the network namespace that a record names. It is nil if that sandbox has ended.
func openRecordedNetwork(record string) *os.File {
	id := filepath.Base(record)
	recorded, err := os.Readlink(record)
	if err != nil {
		return nil
	}
	network, err := os.Open("/proc/" + id + "/ns/net")
	if err != nil {
		return nil
	}
	opened, _ := os.Readlink(descriptorPath(network))
	own, _ := os.Readlink("/proc/self/ns/net")
	if opened == own || recorded != processIdentity(id, opened) {
		_ = network.Close()
		return nil
	}
	return network
}

// descriptorPath lets a child open one of this process's files without inheriting it.
func descriptorPath(file *os.File) string {
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd())
}

// enterFirst has a command start in the namespaces. They must stay open until it has.
func (l *loopback) enterFirst(cmd *exec.Cmd) {
	entry := []string{l.nsenter, "--preserve-credentials", "--user=" + descriptorPath(l.owner), "--net=" + descriptorPath(l.network), "--"}
	cmd.Path, cmd.Args = l.nsenter, append(entry, cmd.Args...)
}
