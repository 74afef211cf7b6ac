package action

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// leadGroup also keeps a Ctrl-C at the gate's console from reaching the program.
func leadGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// killGroup ends the whole tree. Should that fail, os/exec still kills the leader.
func killGroup(leader *os.Process) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run()
}
