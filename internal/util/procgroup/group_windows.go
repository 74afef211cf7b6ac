package procgroup

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Run is cmd.Run, for a command made with a context. It reports whether it cut the program short.
// The group is a job, which Windows ends when its handle closes: here, or when this process dies.
func Run(cmd *exec.Cmd, options Options) (cut bool, err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return false, fmt.Errorf("create a job for the program: %w", err)
	}
	defer func() { _ = windows.CloseHandle(job) }()
	if err := limit(job, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err != nil {
		return false, fmt.Errorf("tie the program's job to this process: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	cmd.Cancel = func() error { // Wait returns only after this has
		cut = true
		return windows.TerminateJobObject(job, 1)
	}
	if err := cmd.Start(); err != nil {
		return false, err
	}
	var joining error
	err = cmd.Process.WithHandle(func(process uintptr) { joining = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	if err := errors.Join(err, joining); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return true, fmt.Errorf("add the program to its job: %w", err)
	}
	err = cmd.Wait()
	if options.KeepChildren && !cut {
		_ = limit(job, 0)
	}
	return cut, err
}

func limit(job windows.Handle, flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}
