package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

// rig is a gate on loopback with the starter rules, Claude's hook, and a person who approves every card.
type rig struct {
	options
	env     []string // of every program that it runs
	hook    string   // the hook's command line, as installed
	person  *client.Client
	events  chan api.Event
	failure chan error
	stop    func()
	settled map[string]bool // the requests of earlier calls
}

func startRig(ctx context.Context, o options, scratch, home string) (*rig, error) {
	gateHome := filepath.Join(home, ".config", "assent")
	r := &rig{options: o, settled: map[string]bool{}, env: []string{"HOME=" + home, "ASSENT_HOME=" + gateHome, "PATH=" + os.Getenv("PATH")}}
	if r.program == "" {
		r.program = filepath.Join(scratch, "bin", "assent")
		output, err := exec.CommandContext(ctx, "go", "build", "-o", r.program, "./cmd/assent").CombinedOutput()
		if err != nil {
			return nil, fmt.Errorf("build assent (run this from the repository's root): %w\n%s", err, output)
		}
	}
	address, err := configure(gateHome)
	if err != nil {
		return nil, fmt.Errorf("configure the gate: %w", err)
	}
	_, err = r.assent(ctx, "policy", "init")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	gate, err := r.serve(ctx)
	if err != nil {
		cancel()
		return nil, err
	}
	r.stop = func() {
		cancel()
		_ = gate.Wait() // it was killed
	}
	err = errors.Join(r.installHook(ctx, home), r.enrol(ctx, "http://"+address))
	if err != nil {
		r.stop()
		return nil, err
	}
	return r, nil
}

// configure gives the gate a free port, and returns its address.
func configure(gateHome string) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	address := listener.Addr().String()
	settings := fmt.Sprintf("listen = %q\ntelegram.api_url = \"http://127.0.0.1:1\"\n", address)
	return address, errors.Join(listener.Close(), os.MkdirAll(gateHome, 0o700), os.WriteFile(filepath.Join(gateHome, "assent.toml"), []byte(settings), 0o600))
}

func (r *rig) assent(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, r.program, args...)
	var problems bytes.Buffer
	cmd.Env, cmd.Stderr = r.env, &problems
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("assent %s: %w\n%s", strings.Join(args, " "), err, &problems)
	}
	return string(output), nil
}

// serve returns once the gate listens.
func (r *rig) serve(ctx context.Context) (*exec.Cmd, error) {
	gate := exec.CommandContext(ctx, r.program, "serve")
	gate.Env = r.env
	log, err := gate.StderrPipe()
	if err != nil {
		return nil, err
	}
	err = gate.Start()
	if err != nil {
		return nil, fmt.Errorf("start the gate: %w", err)
	}
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); said.WriteString(lines.Text() + "\n") {
		if strings.Contains(lines.Text(), "msg=listening") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return gate, nil
		}
	}
	return nil, fmt.Errorf("the gate did not start: %w\n%s", gate.Wait(), &said)
}

// installHook takes the hook's command, and the variables that go with it, from Claude's settings.
func (r *rig) installHook(ctx context.Context, home string) error {
	_, err := r.assent(ctx, "hook", "install", "claude", "--no-sandbox="+strconv.FormatBool(r.noSandbox))
	if err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(home, ".claude", "settings.json"))
	if err != nil {
		return err
	}
	var settings struct {
		Env   map[string]string
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	err = json.Unmarshal(text, &settings)
	if err != nil {
		return fmt.Errorf("read the installed hook: %w", err)
	}
	r.hook = settings.Hooks["PreToolUse"][0].Hooks[0].Command
	for name, value := range settings.Env {
		r.env = append(r.env, name+"="+value)
	}
	return nil
}

// enrol adds the person, and returns once they are watching.
func (r *rig) enrol(ctx context.Context, url string) error {
	_, err := r.assent(ctx, "people", "add", "Ana")
	if err != nil {
		return err
	}
	token, err := r.assent(ctx, "tokens", "create", "--person", "Ana")
	if err != nil {
		return err
	}
	r.person, err = client.New(url, token)
	if err != nil {
		return err
	}
	r.events, r.failure = make(chan api.Event), make(chan error, 1)
	watching := make(chan bool, 1)
	go r.watch(ctx, watching)
	select {
	case <-watching:
		return nil
	case err := <-r.failure:
		return err
	}
}

// watch passes on the events of requests.
func (r *rig) watch(ctx context.Context, watching chan<- bool) {
	onState := func(connected bool) {
		select {
		case watching <- connected:
		default:
		}
	}
	for event, err := range r.person.Events(ctx, client.EventQuery{OnState: onState}) {
		if err != nil {
			r.failure <- fmt.Errorf("watch the gate: %w", err)
			return
		}
		if event.Request != nil {
			select {
			case r.events <- event:
			case <-ctx.Done():
			}
		}
	}
}

// replay runs the hook on one call, and approves the card that it raises, if any.
func (r *rig) replay(ctx context.Context, c call) (result, error) {
	input, err := json.Marshal(map[string]any{
		"hook_event_name": "PreToolUse", "permission_mode": "bypassPermissions", "session_id": c.Session, "cwd": c.Cwd,
		"tool_name": c.Tool, "tool_input": c.Args, "tool_use_id": "call-" + strconv.Itoa(c.line),
	})
	if err != nil {
		return result{}, err
	}
	hook := exec.CommandContext(ctx, "sh", "-c", r.hook)
	var answer bytes.Buffer
	hook.Env = append([]string{"CLAUDE_PROJECT_DIR=" + c.Root}, r.env...)
	hook.Dir, hook.Stdin, hook.Stdout, hook.Stderr = c.Cwd, bytes.NewReader(input), &answer, &answer
	ended := make(chan error, 1)
	go func() { ended <- hook.Run() }()

	var outcome result
	for running := true; running || outcome.request.ID == ""; {
		select {
		case event := <-r.events:
			err = r.follow(ctx, event.Request, &outcome)
		case err = <-r.failure:
		case err = <-ended:
			running = false
			if err != nil || strings.Contains(answer.String(), "Assent blocked this call") {
				err = errors.Join(err, fmt.Errorf("the hook failed: %s", &answer))
			}
		}
		if err != nil {
			return result{}, err
		}
	}
	return outcome, nil
}

// follow takes the next state of a request, and records it in the outcome if it is the current call's.
func (r *rig) follow(ctx context.Context, request *api.Request, outcome *result) error {
	switch {
	case r.settled[request.ID]:
	case request.Sandbox.Fault != "":
		return errors.New("the sandbox does not work here, so replay with -no-sandbox: " + request.Sandbox.Fault)
	case request.Status != api.StatusPending:
		outcome.request, r.settled[request.ID] = *request, true
	case !outcome.carded:
		outcome.carded, outcome.forSession = true, request.ForSession
		return r.approve(ctx, request)
	}
	return nil
}

func (r *rig) approve(ctx context.Context, request *api.Request) error {
	verdict := api.Verdict{Decision: api.ApproveOnce}
	if r.session && request.ForSession != "" {
		verdict.Decision = api.ApproveSession
	}
	_, err := r.person.Decide(ctx, request.ID, verdict)
	return err
}
