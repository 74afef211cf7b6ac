package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// roleVariable makes this program one of the two servers.
const roleVariable = "ASSENT_BENCH_ROLE"

const (
	gateRole  = "gate"
	floorRole = "floor"
)

// spawn starts a server, which prints its URL when it is ready, and stops when its input closes.
func spawn(role string, s settings) (url string, stop func() error, err error) {
	p, err := startProcess(role, s)
	return p.url, p.stop, err
}

type process struct {
	url  string
	pid  int
	stop func() error
}

func startProcess(role string, s settings) (p process, err error) {
	self, err := os.Executable()
	if err != nil {
		return p, err
	}
	child := exec.Command(cmp.Or(s.program, self), "-dir", s.dir, "-cpuprofile", s.profile)
	child.Env, child.Stderr = []string{roleVariable + "=" + role}, os.Stderr
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "ASSENT_") { // a bot token would send the cards to Telegram
			child.Env = append(child.Env, variable)
		}
	}
	input, inputErr := child.StdinPipe()
	output, outputErr := child.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, child.Start()); err != nil {
		return p, err
	}
	p.pid, p.stop = child.Process.Pid, func() error { return errors.Join(input.Close(), child.Wait()) }
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return p, fmt.Errorf("the %s did not start: %w", role, errors.Join(err, p.stop()))
	}
	p.url = strings.TrimSpace(line)
	return p, nil
}

// serve is the other end of spawn.
func serve(ctx context.Context, role string, s settings) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	ready := func(url string) { fmt.Println(url) }
	if role == gateRole {
		return serveGate(ctx, s, ready)
	}
	return serveFloor(ctx, s, ready)
}
