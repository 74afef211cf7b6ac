//go:build unix

package action

import (
	"os"
	"os/exec"
	"syscall"
)

// leadGroup also keeps a Ctrl-C at the gate's terminal from reaching the program.
func leadGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }
