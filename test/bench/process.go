package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// roleVariable makes this program the floor or the relay.
const roleVariable = "ASSENT_BENCH_ROLE"

const (
	floorRole = "floor"
	relayRole = "relay"
)

// process is a running program that is spoken to in lines. Its errors go to a file.
type process struct {
	command *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Reader
	log     string
}

// newCommand keeps the user's own settings for Assent from a program: a bot token would send cards to a real chat.
func newCommand(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Env = []string{}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "ASSENT_") {
			command.Env = append(command.Env, variable)
		}
	}
	return command
}

func startProcess(command *exec.Cmd, dir string) (*process, error) {
	log, err := os.CreateTemp(dir, "log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	command.Stderr = log
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	return &process{command: command, input: input, output: bufio.NewReader(output), log: log.Name()}, command.Start()
}

func (p *process) pid() int { return p.command.Process.Pid }

// exchange sends a line, and returns the next that the program prints.
func (p *process) exchange(line string) (string, error) {
	if _, err := fmt.Fprintln(p.input, line); err != nil {
		return "", p.explain(err)
	}
	return p.readLine()
}

func (p *process) readLine() (string, error) {
	line, err := p.output.ReadString('\n')
	if err != nil {
		return "", p.explain(errors.New("it stopped"))
	}
	return strings.TrimSpace(line), nil
}

// explain adds the program's name and last words to an error.
func (p *process) explain(err error) error {
	log, readErr := os.ReadFile(p.log)
	last := strings.TrimSpace(string(log[max(0, len(log)-1000):]))
	return errors.Join(fmt.Errorf("%s: %w: %s", filepath.Base(p.command.Path), err, last), readErr)
}

// kill ends the program, if it still runs.
func (p *process) kill() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait() // it reports the kill
}

// startRole starts this program in a role, and returns the address at which it listens.
func startRole(ctx context.Context, dir, role string, args ...string) (p *process, address string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, "", err
	}
	command := newCommand(ctx, self, args...)
	command.Env = append(command.Env, roleVariable+"="+role)
	p, err = startProcess(command, dir)
	if err != nil {
		return nil, "", err
	}
	address, err = p.readLine()
	if err != nil {
		p.kill()
		return nil, "", err
	}
	return p, address, nil
}
