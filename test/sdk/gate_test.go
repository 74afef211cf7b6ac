//go:build unix

package sdk_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

const callbackSecret = "whsec_c2NlbmFyaW9zLXNoYXJlLXRoaXMtdGVzdC1zZWNyZXQ="

const settings = `listen = %q
inbox.queue = true

[callbacks.app]
url = %q
secret_file = "app.secret"
agent = ["shop-*"]

[[rules]]
name = "small"
tool = "refund"
when = "args.amount == 1"
effect = "allow"

[[rules]]
name = "huge"
tool = "refund"
when = "args.amount == 1000000"
effect = "deny"
`

// gate is a running `assent serve`, with the person ana, her agent shop-bot, and a receiver for its callbacks.
type gate struct {
	t                     *testing.T
	ctx                   context.Context
	assent, home, address string
	url, agentToken       string
	ana                   *client.Client
	receiver              *receiver
	runs                  string // the folder in which apps save theirs
	server                *exec.Cmd
}

func serve(t *testing.T, assent string) *gate {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute) // only so that a hang names its test
	t.Cleanup(cancel)
	address, err := testenv.FreeAddress()
	check.NoError(t, err)
	g := &gate{t: t, ctx: ctx, assent: assent, home: t.TempDir(), address: address, url: "http://" + address, receiver: newReceiver(t)}
	g.runs = t.TempDir()
	check.NoError(t, os.WriteFile(filepath.Join(g.home, "app.secret"), []byte(callbackSecret), 0o600))
	check.NoError(t, os.WriteFile(filepath.Join(g.home, "assent.toml"), fmt.Appendf(nil, settings, address, g.receiver.url), 0o600))
	g.cli("people", "add", "ana")
	g.ana, err = client.New(g.url, g.cli("tokens", "create", "--person", "ana"))
	check.NoError(t, err)
	g.agentToken = g.cli("tokens", "create", "--agent", "shop-bot", "--owner", "ana")
	g.up()
	t.Cleanup(func() { g.down(syscall.SIGKILL) })
	return g
}

func (g *gate) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(g.ctx, g.assent, args...)
	command.Env = []string{"ASSENT_HOME=" + g.home}
	return command
}

func (g *gate) cli(args ...string) string {
	g.t.Helper()
	var complaint strings.Builder
	command := g.command(args...)
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		g.t.Fatalf("assent %v: %v\n%s", args, err, &complaint)
	}
	return strings.TrimSpace(string(output))
}

func (g *gate) up() {
	g.t.Helper()
	g.server = g.command("serve")
	log, err := g.server.StderrPipe()
	check.NoError(g.t, err)
	check.NoError(g.t, g.server.Start())
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "msg=listening") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
		said.WriteString(lines.Text() + "\n")
	}
	g.t.Fatalf("the gate did not start:\n%s", &said)
}

func (g *gate) down(signal syscall.Signal) {
	_ = g.server.Process.Signal(signal) // it may have stopped already
	_ = g.server.Wait()
}

// restartUnderAWait keeps the gate down until its caller has tried it in vain.
func (g *gate) restartUnderAWait(signal syscall.Signal) {
	g.t.Helper()
	g.down(signal)
	listener, err := new(net.ListenConfig).Listen(g.ctx, "tcp", g.address)
	check.NoError(g.t, err)
	defer context.AfterFunc(g.ctx, func() { _ = listener.Close() })()
	try, err := listener.Accept()
	check.NoError(g.t, err)
	check.NoError(g.t, errors.Join(listener.Close(), try.Close()))
	g.up()
}

// decide tries again for as long as the gate says that the caller has not reconnected.
func (g *gate) decide(id string, verdict api.Verdict) {
	g.t.Helper()
	var err error
	check.Await(g.t, "the caller's return", func() bool {
		_, err = g.ana.Decide(g.ctx, id, verdict)
		problem, refused := errors.AsType[*api.Problem](err)
		return !refused || problem.Code != api.CodeCallerAway
	})
	check.NoError(g.t, err)
}

func (g *gate) approve(id string) {
	g.t.Helper()
	g.decide(id, api.Verdict{Decision: api.ApproveOnce})
}

func (g *gate) approveEdited(id, edit string) {
	g.t.Helper()
	g.decide(id, api.Verdict{Decision: api.ApproveOnce, Edit: new(json.RawMessage(edit))})
}

func (g *gate) deny(id, words string) {
	g.t.Helper()
	g.decide(id, api.Verdict{Decision: api.Deny, Comment: words})
}

// requests lists every request, newest first.
func (g *gate) requests() (all []api.Request) {
	g.t.Helper()
	for r, err := range g.ana.Requests(g.ctx, client.RequestQuery{}) {
		check.NoError(g.t, err)
		all = append(all, r)
	}
	return all
}

// only returns the gate's one request, which must stand so.
func (g *gate) only(status api.Status, outcome api.Outcome) api.Request {
	g.t.Helper()
	all := g.requests()
	if len(all) != 1 || all[0].Status != status || all[0].Outcome != outcome {
		g.t.Fatalf("want one request, %s %s; the gate has %s", status, outcome, check.Must(json.Marshal(all)))
	}
	return all[0]
}

// asked waits for the request for a refund of this amount, and returns its id.
func (g *gate) asked(amount int) string {
	g.t.Helper()
	want := fmt.Sprintf(`{"amount":%d}`, amount)
	for event, err := range g.ana.Events(g.ctx, client.EventQuery{After: 1}) { // the first is her enrolment
		check.NoError(g.t, err)
		if event.Request != nil && sorted(event.Request.Args) == want {
			return event.Request.ID
		}
	}
	g.t.Fatalf("nobody asked about %s", want)
	return ""
}
