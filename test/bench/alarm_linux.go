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
