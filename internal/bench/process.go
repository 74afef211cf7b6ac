package main

import (
	"bufio"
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
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	child := exec.Command(self, "-dir", s.dir, "-cpuprofile", s.profile)
	child.Env, child.Stderr = []string{roleVariable + "=" + role}, os.Stderr
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "ASSENT_") { // a bot token would send the cards to Telegram
			child.Env = append(child.Env, variable)
		}
	}
	input, inputErr := child.StdinPipe()
	output, outputErr := child.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, child.Start()); err != nil {
		return "", nil, err
	}
	stop = func() error { return errors.Join(input.Close(), child.Wait()) }
	if url, err = bufio.NewReader(output).ReadString('\n'); err != nil {
		return "", nil, fmt.Errorf("the %s did not start: %w", role, errors.Join(err, stop()))
	}
	return strings.TrimSpace(url), stop, nil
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
