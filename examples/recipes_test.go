//go:build unix

// Package examples_test runs each recipe as a user would, against the real binary.
package examples_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/sdk/sdktest"
	"github.com/assent/assent/test/testenv"
)

func TestRecipes(t *testing.T) {
	bin := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", bin, "../cmd/assent", "./goclient").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Run("curl", func(t *testing.T) {
		needs(t, "curl", "jq")
		refunds(t, bin, 77, "curl/refund.sh", "40")
	})
	t.Run("teams", func(t *testing.T) {
		needs(t, "bash", "curl", "jq")
		playTeams(t, bin)
	})
	t.Run("go", func(t *testing.T) { refunds(t, bin, 77, filepath.Join(bin, "goclient"), "-amount", "40") })
	t.Run("go, edited", func(t *testing.T) {
		g := serve(t, bin, "")
		finish := g.start(filepath.Join(bin, "goclient"), "-amount", "900")
		_, err := g.people["ana"].Decide(g.ctx, g.asked().ID, api.Verdict{Decision: api.ApproveOnce, Edit: new(json.RawMessage(`{"amount": 90}`))})
		check.NoError(t, err)
		output, status := finish()
		check.Equal(t, output, "Refunded 90\n")
		check.Equal(t, status, 0)
	})
	t.Run("langgraph", func(t *testing.T) {
		agent := []string{"node", filepath.Join(installLangGraph(t), "agent.js"), "Refund 40"}
		refunds(t, bin, 0, agent...)

		g := serve(t, bin, "")
		finish := g.start(agent...)
		id := g.asked().ID
		g.stop()
		g.listen()
		g.approveOnceBack(id, `{"amount": 4}`)
		output, status := finish()
		if status != 0 || strings.Count(output, "Refunded") != 1 || !strings.Contains(output, "Refunded 4\n") {
			t.Errorf("edited after a restart, it exited with %d:\n%s", status, output)
		}
	})
	t.Run("deploy", func(t *testing.T) {
		g := serve(t, bin, string(read(t, "deploy/assent.toml")))
		finish := g.start("deploy/job.sh", "v1")
		id := g.asked().ID
		if r := g.decide("ana", id, api.ApproveOnce); r.Status != api.StatusPending {
			t.Fatalf("one vote made it %s", r.Status)
		}
		g.decide("ben", id, api.Deny)
		if output, status := finish(); status != 77 || strings.Contains(output, "Deployed v1\n") {
			t.Errorf("denied, it exited with %d:\n%s", status, output)
		}

		finish = g.start("deploy/job.sh", "v2")
		id = g.asked().ID
		g.decide("ana", id, api.ApproveOnce)
		g.decide("ben", id, api.ApproveOnce)
		if output, status := finish(); status != 0 || strings.Count(output, "Deployed v2\n") != 1 {
			t.Errorf("approved, it exited with %d:\n%s", status, output)
		}
	})
}

// installLangGraph copies the recipe into a project that has the SDK, and the frameworks that it is developed with.
func installLangGraph(t *testing.T) (project string) {
	t.Helper()
	tested := manifestOf(t, "../sdk/typescript").DevDependencies
	for name, version := range manifestOf(t, "langgraph").Dependencies {
		if name != "assent" && version != tested[name] {
			t.Errorf("the recipe asks for %s %s, but is tested with %q", name, version, tested[name])
		}
	}
	project = sdktest.TypeScript(t)
	for _, name := range []string{"agent.js", "model.js"} {
		check.NoError(t, os.WriteFile(filepath.Join(project, name), read(t, filepath.Join("langgraph", name)), 0o600))
	}
	return project
}

func needs(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, program)
		}
	}
}

// refunds checks that a program refunds once after an approval, and not after a denial or with the gate down.
func refunds(t *testing.T, bin string, deniedStatus int, argv ...string) {
	t.Helper()
	g := serve(t, bin, "")
	finish := g.start(argv...)
	id := g.asked().ID
	g.decide("ana", id, api.ApproveOnce)
	output, status := finish()
	r, err := g.people["ana"].Get(g.ctx, id)
	check.NoError(t, err)
	if status != 0 || strings.Count(output, "Refunded 40") != 1 || r.Outcome != api.OutcomeSucceeded || string(r.Args) != `{"amount":40}` {
		t.Errorf("approved, it exited with %d, and left %s as %q:\n%s", status, r.Args, r.Outcome, output)
	}

	finish = g.start(argv...)
	g.decide("ana", g.asked().ID, api.Deny)
	if output, status := finish(); status != deniedStatus || strings.Contains(output, "Refunded") || !strings.Contains(output, "Denied by ana") {
		t.Errorf("denied, it exited with %d:\n%s", status, output)
	}

	g.stop()
	if output, _ := g.start(argv...)(); strings.Contains(output, "Refunded") {
		t.Errorf("with the gate down:\n%s", output)
	}
}

// gate is a running `assent serve`, with ana and ben in the group ops, and an agent named ci.
type gate struct {
	t      *testing.T
	ctx    context.Context
	assent string
	env    []string
	people map[string]*client.Client
	stop   func()
}

func serve(t *testing.T, bin, rules string) *gate {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	address, err := testenv.FreeAddress()
	check.NoError(t, err)
	home, url := t.TempDir(), "http://"+address
	check.NoError(t, os.WriteFile(filepath.Join(home, "assent.toml"), []byte("listen = '"+address+"'\ninbox.queue = true\n"+rules), 0o600))
	g := &gate{t: t, ctx: ctx, assent: filepath.Join(bin, "assent"), people: map[string]*client.Client{}}
	g.env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "ASSENT_HOME=" + home, "ASSENT_URL=" + url}
	assent := func(args ...string) *exec.Cmd {
		return g.command(append([]string{g.assent}, args...))
	}
	token := func(kind, name string) string {
		output, err := assent("tokens", "create", kind, name).Output()
		check.NoError(t, err)
		return strings.TrimSpace(string(output))
	}
	for _, name := range []string{"ana", "ben"} {
		check.NoError(t, assent("people", "add", name, "--group", "ops").Run())
		g.people[name], err = client.New(url, token("--person", name))
		check.NoError(t, err)
	}
	g.env = append(g.env, "ASSENT_TOKEN="+token("--agent", "ci"))
	g.listen()
	return g
}

// listen starts the gate, or starts it again after stop.
func (g *gate) listen() {
	t := g.t
	server := g.command([]string{g.assent, "serve"})
	log, err := server.StderrPipe()
	check.NoError(t, err)
	check.NoError(t, server.Start())
	g.stop = func() {
		_ = server.Process.Kill() // it may have stopped already
		_ = server.Wait()
	}
	t.Cleanup(g.stop)
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), "msg=listening"); {
		if last := lines.Text(); !lines.Scan() {
			t.Fatalf("the gate did not start: %s", last)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
}

func (g *gate) command(argv []string) *exec.Cmd {
	cmd := exec.CommandContext(g.ctx, argv[0], argv[1:]...)
	cmd.Env = g.env
	return cmd
}

func (g *gate) start(argv ...string) (finish func() (output string, status int)) {
	var output strings.Builder
	cmd := g.command(argv)
	cmd.Stdout, cmd.Stderr = &output, &output
	check.NoError(g.t, cmd.Start())
	return func() (string, int) {
		_ = cmd.Wait() // the status says it
		return output.String(), cmd.ProcessState.ExitCode()
	}
}

// asked waits for a pending request. It lists once it has subscribed, so none falls between.
func (g *gate) asked() (pending api.Request) {
	ctx, found := context.WithCancel(g.ctx)
	defer found()
	look := func(bool) {
		for r, err := range g.people["ana"].Requests(ctx, client.RequestQuery{Status: api.StatusPending}) {
			if err == nil {
				pending = r
				found()
			}
		}
	}
	for _, err := range g.people["ana"].Events(ctx, client.EventQuery{OnState: look}) {
		if err == nil {
			look(true)
		}
	}
	if pending.ID == "" {
		g.t.Fatal("nothing was asked")
	}
	return pending
}

func (g *gate) decide(person, id string, decision api.Decision) api.Request {
	r, err := g.people[person].Decide(g.ctx, id, api.Verdict{Decision: decision})
	check.NoError(g.t, err)
	return r
}

// approveOnceBack approves an edit of a request as soon as its caller has reconnected, which no event announces.
func (g *gate) approveOnceBack(id, edit string) {
	var err error
	check.Await(g.t, "the agent's return", func() bool {
		_, err = g.people["ana"].Decide(g.ctx, id, api.Verdict{Decision: api.ApproveOnce, Edit: new(json.RawMessage(edit))})
		refusal, isRefused := errors.AsType[*api.Problem](err)
		return !isRefused || refusal.Code != api.CodeCallerAway
	})
	check.NoError(g.t, err)
}

type manifest struct{ Dependencies, DevDependencies map[string]string }

func manifestOf(t *testing.T, dir string) (m manifest) {
	t.Helper()
	check.NoError(t, json.Unmarshal(read(t, filepath.Join(dir, "package.json")), &m))
	return m
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check.NoError(t, err)
	return content
}
