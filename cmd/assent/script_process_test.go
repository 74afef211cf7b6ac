//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

// process is a program that runs beside a script, in a session of its own.
type process struct {
	cmd   *exec.Cmd
	input io.Writer
	ended chan struct{} // closed once it has exited, and its output is all in

	mu       sync.Mutex
	output   []byte // both streams
	consumed int    // how much of it earlier waits have passed
	grown    chan struct{}
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.output = append(p.output, data...)
	close(p.grown)
	p.grown = make(chan struct{})
	return len(data), nil
}

func (p *process) text() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.output)
}

// await returns the groups of the next match in the output, or nil if there will be none.
func (p *process) await(ctx context.Context, wanted *regexp.Regexp) []string {
	for over := false; ; {
		p.mu.Lock()
		rest, grown := string(p.output[p.consumed:]), p.grown
		p.mu.Unlock()
		if at := wanted.FindStringIndex(rest); at != nil {
			p.consumed += at[1]
			return wanted.FindStringSubmatch(rest)[1:]
		} else if over {
			return nil
		}
		select {
		case <-grown:
		case <-p.ended:
			over = true
		case <-ctx.Done():
			over = true
		}
	}
}

func processCommands() commands {
	return commands{
		// start [-pty] NAME PROGRAM [ARG…] starts a process, on an 80×24 terminal with -pty.
		"start": func(ts *testscript.TestScript, neg bool, args []string) {
			onTerminal := len(args) > 0 && args[0] == "-pty"
			if onTerminal {
				args = args[1:]
			}
			usage(ts, !neg && len(args) >= 2, "start [-pty] NAME PROGRAM [ARG…]")
			start(ts, args[0], args[1:], onTerminal)
		},
		// serve starts the gate as the process "gate", and waits until it listens.
		"serve": func(ts *testscript.TestScript, _ bool, _ []string) {
			start(ts, "gate", []string{"assent", "serve"}, false)
			await(ts, "gate", "msg=listening", nil)
		},
		// await NAME PATTERN [VARIABLE…] waits for more output that matches, and keeps its groups.
		"await": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) >= 2, "await NAME PATTERN [VARIABLE…]")
			await(ts, args[0], args[1], args[2:])
		},
		// output NAME makes all that a process has written so far the script's stdout.
		"output": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 1, "output NAME")
			_, _ = fmt.Fprint(ts.Stdout(), processOf(ts, args[0]).text())
		},
		// type NAME TEXT writes to a process's input. The text takes Go's escapes.
		"type": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 2, "type NAME TEXT")
			text, err := strconv.Unquote(`"` + args[1] + `"`)
			ts.Check(err)
			_, err = io.WriteString(processOf(ts, args[0]).input, text)
			ts.Check(err)
		},
		// signal NAME SIGNAL signals that one process.
		"signal": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 2, "signal NAME SIGNAL")
			ts.Check(processOf(ts, args[0]).cmd.Process.Signal(unix.SignalNum("SIG" + args[1])))
		},
		// finish NAME STATUS waits for an exit status, -1 if killed, and then acts as output does.
		"finish": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 2, "finish NAME STATUS")
			finish(ts, args[0], number(ts, args[1]))
		},
		// until PATTERN PROGRAM [ARG…] runs a program again and again, until its stdout matches.
		"until": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) >= 2, "until PATTERN PROGRAM [ARG…]")
			for ctx, wanted := waiting(ts), pattern(ts, args[0]); ctx.Err() == nil; {
				if _ = ts.Exec(args[1], args[2:]...); wanted.MatchString(ts.ReadFile("stdout")) {
					return
				}
			}
			ts.Fatalf("stdout never matched %#q", args[0])
		},
		// exits STATUS PROGRAM [ARG…] is start and finish in one.
		"exits": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) >= 2, "exits STATUS PROGRAM [ARG…]")
			start(ts, "last", args[1:], false)
			finish(ts, "last", number(ts, args[0]))
		},
	}
}

func processOf(ts *testscript.TestScript, name string) *process {
	p := worldOf(ts).processes[name]
	if p == nil {
		ts.Fatalf("no process is named %s", name)
	}
	return p
}

// environment is the script's own, which testscript shows only to a program that it runs.
func environment(ts *testscript.TestScript) []string {
	ts.Check(ts.Exec("sh", "-c", `env > "$TMPDIR/environment"`))
	return regexp.MustCompile(`(?m)^\w+=.*$`).FindAllString(ts.ReadFile(ts.Getenv("TMPDIR")+"/environment"), -1)
}

func start(ts *testscript.TestScript, name string, argv []string, onTerminal bool) {
	p := &process{cmd: exec.Command(argv[0], argv[1:]...), ended: make(chan struct{}), grown: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env = ts.MkAbs("."), environment(ts)
	drain := func() {}
	if onTerminal {
		terminal, err := pty.StartWithSize(p.cmd, &pty.Winsize{Cols: 80, Rows: 24})
		ts.Check(err)
		p.input, drain = terminal, func() {
			_, _ = io.Copy(p, terminal) // ends with an error when the last program leaves the terminal
		}
		ts.Defer(func() { _ = terminal.Close() })
	} else {
		input, err := p.cmd.StdinPipe()
		ts.Check(err)
		p.input, p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = input, p, p, &syscall.SysProcAttr{Setsid: true}
		ts.Check(p.cmd.Start())
	}
	go func() {
		defer close(p.ended)
		drain()
		_ = p.cmd.Wait() // finish checks the status
	}()
	worldOf(ts).processes[name] = p
	ts.Defer(func() {
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			select {
			case <-p.ended:
				return
			default:
			}
			_ = syscall.Kill(-p.cmd.Process.Pid, signal)
			select {
			case <-p.ended:
			case <-time.After(10 * time.Second):
			}
		}
	})
}

func await(ts *testscript.TestScript, name, wanted string, variables []string) {
	p := processOf(ts, name)
	groups := p.await(waiting(ts), pattern(ts, wanted))
	if groups == nil {
		ts.Fatalf("%s wrote nothing more that matches %#q; in all it wrote:\n%s", name, wanted, p.text())
	}
	for i, variable := range variables {
		ts.Setenv(variable, groups[i])
	}
}

func finish(ts *testscript.TestScript, name string, status int64) {
	p := processOf(ts, name)
	select {
	case <-p.ended:
	case <-waiting(ts).Done():
		ts.Fatalf("%s is still running; it wrote:\n%s", name, p.text())
	}
	if got := p.cmd.ProcessState.ExitCode(); int64(got) != status {
		ts.Fatalf("%s exited with %d; it wrote:\n%s", name, got, p.text())
	}
	_, _ = fmt.Fprint(ts.Stdout(), p.text())
}
