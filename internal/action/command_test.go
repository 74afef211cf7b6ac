//go:build unix

package action_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/test/check"
)

func script(t *testing.T, text string) config.Action {
	return config.Action{Name: "send", Command: []string{"sh", "-c", text}, Dir: t.TempDir()}
}

func pipe(t *testing.T, c config.Action) string {
	path := filepath.Join(c.Dir, "pipe")
	check.NoError(t, syscall.Mkfifo(path, 0o600))
	return path
}

func TestACommandsEnding(t *testing.T) {
	args := `{"a":"$(touch x) <b>","n":12345678901234567890,"pad":"` + strings.Repeat("x", 1<<20) + `"}`
	for text, want := range map[string]api.Report{
		"cat":                           {Outcome: api.OutcomeSucceeded, Result: args[:100]},
		"echo ignores its input":        {Outcome: api.OutcomeSucceeded, Result: "ignores its input"},
		`printf 'a\377b'`:               {Outcome: api.OutcomeSucceeded, Result: "a\uFFFDb"},
		"echo no customer >&2; exit 3":  {Outcome: api.OutcomeFailed, Result: "status 3.\nno customer"},
		"cat >&2; exit 1":               {Outcome: api.OutcomeFailed, Result: "status 1."},
		"echo half done; kill -KILL $$": {Outcome: api.OutcomeUnknown, Result: "half done"},
	} {
		a, _ := load(t, script(t, text))
		got := a.Run(t.Context(), confirmed(), []byte(args))
		if ends(t, got, want.Outcome, want.Result); len(got.Result) > 65<<10 {
			t.Errorf("%s: kept %d bytes", text, len(got.Result))
		}
	}
}

func TestACommandGetsACleanEnvironment(t *testing.T) {
	for _, name := range []string{"ASSENT_TELEGRAM_TOKEN", config.EnvToken, "DATABASE_URL"} {
		t.Setenv(name, "hunter2")
	}
	t.Setenv("SMTP_HOST", "mail")
	c := script(t, "env")
	c.Env = []string{"SMTP_HOST"}
	a, _ := load(t, c)
	got := a.Run(t.Context(), confirmed(), []byte("{}"))
	for _, entry := range []string{"SMTP_HOST=mail", "PATH=", "ASSENT_REQUEST_ID=r1", "ASSENT_DECIDED_BY=Ana", "ASSENT_PROJECT=shop"} {
		ends(t, got, api.OutcomeSucceeded, entry)
	}
	if strings.Contains(got.Result, "hunter2") {
		t.Error(got.Result)
	}
}

func TestACommandThatNeverStartedFailed(t *testing.T) {
	c := script(t, "touch ran")
	a, _ := load(t, c)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	ends(t, a.Run(stopped, confirmed(), nil), api.OutcomeFailed, "not started")
	check.NoError(t, os.Remove(c.Dir)) // which also shows that it is empty
	ends(t, a.Run(t.Context(), confirmed(), nil), api.OutcomeFailed, "could not be started")
}

func TestATimeoutOrAShutdownEndsTheWholeGroup(t *testing.T) {
	for _, cause := range []string{"its timeout of 1m0s ran out", "the gate stopped"} {
		c := script(t, "trap '' TERM; sleep 3600 > pipe & wait")
		path := pipe(t, c)
		a, clk := load(t, c)
		ctx, stop := context.WithCancel(t.Context())
		report := make(chan api.Report, 1)
		go func() { report <- a.Run(ctx, confirmed(), nil) }()
		child, err := os.Open(path) // returns once the child is running
		check.NoError(t, err)
		if cause == "the gate stopped" {
			stop()
		} else {
			clk.Advance(time.Minute)
		}
		ends(t, <-report, api.OutcomeUnknown, cause)
		if _, err := io.ReadAll(child); err != nil { // returns once the child is dead
			t.Error(err)
		}
		_ = child.Close()
		stop()
	}
}

func TestAChildThatHoldsThePipesDoesNotHoldTheRun(t *testing.T) {
	c := script(t, "cat pipe & echo sent")
	path := pipe(t, c)
	a, _ := load(t, c)
	ends(t, a.Run(t.Context(), confirmed(), nil), api.OutcomeSucceeded, "sent")
	check.NoError(t, os.WriteFile(path, nil, 0o600)) // lets the child end
}

func TestACommandEndsWhenTheGateIsKilled(t *testing.T) {
	const asGate = "ACTION_TEST_DIR"
	c := script(t, "trap '' TERM; sleep 600 > pipe & wait")
	if dir := os.Getenv(asGate); dir != "" {
		c.Dir = dir
		a, _ := load(t, c)
		a.Run(t.Context(), confirmed(), nil)
		return
	}
	path := pipe(t, c)
	gate := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	gate.Env = append(os.Environ(), asGate+"="+c.Dir, "TMPDIR="+t.TempDir())
	check.NoError(t, gate.Start())
	child, err := os.Open(path) // returns once the child is running
	check.NoError(t, err)
	defer func() { _ = child.Close() }()
	_ = gate.Process.Kill()
	_ = gate.Wait()
	_ = child.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(child); err != nil { // returns once the child is dead
		t.Error(err)
	}
}
