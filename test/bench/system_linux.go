package main

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// alarm is a timer of the kernel's. Go's own can be a millisecond late, which is the whole of the delay.
type alarm struct {
	*os.File
	descriptor int // File.Fd would make reads block a thread
}

func newAlarm() (alarm, error) {
	descriptor, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return alarm{}, err
	}
	return alarm{os.NewFile(uintptr(descriptor), "alarm"), descriptor}, nil
}

// sleepUntil panics if the timer fails, since the relay would otherwise go on with no delay.
func (a alarm) sleepUntil(due time.Time) {
	left := time.Until(due)
	if left <= 0 {
		return
	}
	if err := unix.TimerfdSettime(a.descriptor, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(left.Nanoseconds())}, nil); err != nil {
		panic(err)
	}
	var expiries [8]byte
	if _, err := a.Read(expiries[:]); err != nil {
		panic(err)
	}
}

// uncache has a program read from the disk at its next start, as after a reboot. How a file came into Linux's
// cache changes how much of it counts as resident, by as much as 15 MiB.
func uncache(program string) error {
	file, err := os.Open(program)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := file.Sync(); err != nil {
		return err
	}
	return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
}
