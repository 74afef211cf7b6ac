package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Process is how an agent was started.
type Process struct {
	Args []string
	// Terminal says that its input and its output are both a terminal.
	Terminal bool
}

// hasFlag reports whether the process was given one of these flags, with or without a value.
func (p Process) hasFlag(names ...string) bool {
	return slices.ContainsFunc(p.Args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(names, name)
	})
}

// AgentProcess finds the nearest process above this one that is not a shell. It reads /proc, so it
// finds nothing on a system other than Linux.
func AgentProcess() (agent Process, found bool) {
	shells := []string{"sh", "bash", "dash", "zsh"}
	for pid := os.Getppid(); pid > 0; pid = parentOf(pid) {
		line, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		if err != nil {
			break
		}
		args := strings.Split(string(line), "\x00")
		if !slices.Contains(shells, filepath.Base(args[0])) {
			return Process{Args: args, Terminal: isTerminal(pid, 0) && isTerminal(pid, 1)}, true
		}
	}
	return Process{}, false
}

// parentOf returns a process's parent, or 0.
func parentOf(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\nPPid:")
	number, _, _ := strings.Cut(rest, "\n")
	parent, _ := strconv.Atoi(strings.TrimSpace(number))
	return parent
}

func isTerminal(pid, descriptor int) bool {
	file, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, descriptor))
	return strings.HasPrefix(file, "/dev/pts/") || strings.HasPrefix(file, "/dev/tty")
}
