package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// tick is the unit of processor time in /proc.
const tick = 10 * time.Millisecond

// status is a process as Linux's /proc has it.
type status struct {
	parent int
	busy   time.Duration // processor time, with that of its children that have ended
}

func statusOf(pid int) (status, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return status{}, err
	}
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var parent, user, system, childUser, childSystem int
	_, err = fmt.Sscan(afterName[1]+" "+strings.Join(afterName[11:15], " "), &parent, &user, &system, &childUser, &childSystem)
	return status{parent: parent, busy: time.Duration(user+system+childUser+childSystem) * tick}, err
}

// busyTime is the processor time that some processes have taken so far.
func busyTime(processes ...*process) (total time.Duration, err error) {
	for _, p := range processes {
		s, err := statusOf(p.pid())
		if err != nil {
			return 0, err
		}
		total += s.busy
	}
	return total, nil
}

// familyBusyTime is the processor time that a process and its children have taken so far.
func familyBusyTime(parent int) (total time.Duration, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, notAProcess := strconv.Atoi(entry.Name())
		if notAProcess != nil {
			continue
		}
		s, ended := statusOf(pid)
		if ended == nil && (pid == parent || s.parent == parent) {
			total += s.busy
		}
	}
	return total, err
}

// The kinds of memory, by their names in /proc.
const (
	resident     = "VmRSS:"
	ownResident  = "RssAnon:" // without the pages of the program's file, which Linux shares and can drop
	peakResident = "VmHWM:"
)

// memoryMiB adds up one kind of memory over some processes.
func memoryMiB(kind string, processes ...*process) (total float64, err error) {
	for _, p := range processes {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid()))
		if err != nil {
			return 0, err
		}
		_, figure, running := strings.Cut(string(text), kind)
		if !running {
			return 0, p.explain(errors.New("it stopped"))
		}
		var kib float64
		if _, err := fmt.Sscan(figure, &kib); err != nil {
			return 0, err
		}
		total += kib / 1024
	}
	return total, nil
}
