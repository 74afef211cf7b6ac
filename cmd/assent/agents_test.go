//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/hook/agenttest"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
)

// guardedAgent is a real coding agent with the hook installed, and a gate at which Ana decides.
type guardedAgent struct {
	*agenttest.Session
	t        *testing.T
	home     string
	ana      *client.Client
	stopGate func()
	// comment goes with each of Ana's approvals.
	comment string
	// onCard, if set, is called before Ana decides.
	onCard func()
	// telegram is the gate's Bot API. It has a bot only if the test gives it the token.
	telegram *telegramtest.Server
}

func (g *guardedAgent) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "assent", append(args, "--home", g.home)...)
	cmd.Env = g.Env
	return cmd
}

func (g *guardedAgent) assent(args ...string) string {
	g.t.Helper()
	output, err := g.command(g.t.Context(), args...).CombinedOutput()
	if err != nil {
		g.t.Fatalf("assent %q: %v\n%s", args, err, output)
	}
	return string(output)
}

func guard(t *testing.T, agent, settings string, calls ...agenttest.Call) *guardedAgent {
	g := newGuardedAgent(t, agent, settings, calls...)
	g.start(agent)
	return g
}

func newGuardedAgent(t *testing.T, agent, settings string, calls ...agenttest.Call) *guardedAgent {
	g := &guardedAgent{Session: agenttest.New(t, agent, calls...), t: t, home: filepath.Join(t.TempDir(), "Ana's $HOME")}
	g.Env = append(g.Env, "GORACE=atexit_sleep_ms=0")
	check.NoError(g.t, os.Mkdir(filepath.Join(g.Dir, ".git"), 0o700))
	check.NoError(g.t, os.Mkdir(g.home, 0o700))
	g.telegram = check.Must(telegramtest.Start(telegramtest.Options{NoRateLimits: true}))
	t.Cleanup(g.telegram.Close)
	check.NoError(g.t, os.WriteFile(filepath.Join(g.home, "assent.toml"),
		[]byte("inbox.queue = true\ntelegram.api_url = '"+g.telegram.URL()+"'\ndefaults.caller_grace = '5m'\n"+settings), 0o600))
	return g
}

// start starts the gate and installs the hook. The default port is free in the test's own namespace.
func (g *guardedAgent) start(agent string) {
	t := g.t
	gate := g.command(context.Background(), "serve")
	log, err := gate.StderrPipe()
	check.NoError(g.t, err)
	check.NoError(g.t, gate.Start())
	g.stopGate = sync.OnceFunc(func() { _ = gate.Process.Kill(); _ = gate.Wait() })
	t.Cleanup(g.stopGate)
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), "msg=listening"); t.Log(lines.Text()) {
		if !lines.Scan() {
			t.Fatal("the gate did not start")
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()

	g.assent("people", "add", "Ana", "--telegram", "111")
	token, err := g.command(t.Context(), "tokens", "create", "--person", "Ana").Output()
	check.NoError(g.t, err)
	g.ana, err = client.New("http://127.0.0.1:7420", string(token))
	check.NoError(g.t, err)
	g.assent("hook", "install", agent)
}

// runWithAna runs the agent while Ana approves what says "approved", denies what says "denied",
// and ignores the rest. It returns the requests, oldest first.
func (g *guardedAgent) runWithAna(args ...string) []api.Request {
	ctx, stop := context.WithCancel(g.t.Context())
	var deciding sync.WaitGroup
	defer deciding.Wait()
	defer stop()
	subscribed := make(chan struct{})
	ready := sync.OnceFunc(func() { close(subscribed) })
	deciding.Go(func() {
		defer ready()
		seen := map[string]bool{}
		for event, err := range g.ana.Events(ctx, client.EventQuery{OnState: func(bool) { ready() }}) {
			if err != nil && ctx.Err() == nil {
				g.t.Error(err)
			}
			if r := event.Request; r != nil && r.Status == api.StatusPending && !seen[r.ID] {
				seen[r.ID] = true
				g.decide(ctx, r)
			}
		}
	})
	<-subscribed
	g.Run(args...)
	return g.requests()
}

// requests lists the gate's requests, oldest first.
func (g *guardedAgent) requests() (requests []api.Request) {
	for r, err := range g.ana.Requests(g.t.Context(), client.RequestQuery{}) {
		check.NoError(g.t, err)
		requests = append(requests, r)
	}
	slices.Reverse(requests)
	return requests
}

func (g *guardedAgent) decide(ctx context.Context, r *api.Request) {
	if g.markers() != "[]" && strings.Contains(string(r.Args), "approved") {
		g.t.Error("the call ran before it was approved")
	}
	if g.onCard != nil {
		g.onCard()
	}
	var verdict api.Verdict
	switch {
	case strings.Contains(string(r.Args), "denied"):
		verdict = api.Verdict{Decision: api.Deny, Comment: "use staging"}
	case strings.Contains(string(r.Args), "approved"):
		verdict = api.Verdict{Decision: api.ApproveOnce, Comment: g.comment}
	default:
		return
	}
	if _, err := g.ana.Decide(ctx, r.ID, verdict); err != nil {
		g.t.Error(err)
	}
}

// markers lists the files that the agent's calls made.
func (g *guardedAgent) markers() string {
	paths, _ := filepath.Glob(filepath.Join(g.Dir, "*.marker"))
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return fmt.Sprint(paths)
}

func (g *guardedAgent) want(markers string, requests []api.Request, endings ...string) {
	g.t.Helper()
	var got []string
	for _, r := range requests {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", r.Project, r.Status, r.Reason, r.Outcome)))
	}
	if g.markers() != markers || !slices.Equal(got, endings) {
		g.t.Errorf("got %s and %q, want %s and %q", g.markers(), got, markers, endings)
	}
}

func (g *guardedAgent) wantTold(call int, words string) {
	g.t.Helper()
	if told := g.Model.Results()[call]; !strings.Contains(told, words) {
		g.t.Errorf("of call %d the model was told %s, want %q", call, told, words)
	}
}

func (g *guardedAgent) wantHeardOnce(words string) {
	g.t.Helper()
	if times := g.Model.Heard(words); times != 1 {
		g.t.Errorf("the model was told %q %d times", words, times)
	}
}

func eachAgent(t *testing.T, agents []string, test func(t *testing.T, agent string)) {
	for _, agent := range agents {
		t.Run(agent, func(t *testing.T) {
			agenttest.Isolate(t, []string{agent}, func(t *testing.T) { test(t, agent) })
		})
	}
}

// ran is the ending of an approved shell call. Only Claude says how one ended.
func ran(agent string) string {
	if agent == "claude" {
		return "shop approved person succeeded"
	}
	return "shop approved person unknown"
}

func TestARealAgentRunsOnlyWhatIsApproved(t *testing.T) {
	const rules = "[[rules]]\nname = 'brief'\ncommand = ['touch ignored*']\neffect = 'ask'\nexpires = '2s'\n"
	eachAgent(t, []string{"claude", "codex", "gemini"}, func(t *testing.T, agent string) {
		touch := func(name string) agenttest.Call { return agenttest.Shell(agent, "touch "+name+".marker") }
		g := guard(t, agent, rules, touch("approved"), touch("denied"), touch("ignored"), touch("denied"))
		g.comment = "then tell Ben"
		requests := g.runWithAna(agenttest.Unasked(agent)...)
		g.want("[approved.marker]", requests, ran(agent), "shop denied person", "shop expired timeout", "shop denied repeat")
		g.wantHeardOnce(g.comment)
		g.wantTold(1, "use staging")
		g.wantTold(2, "other work")
		g.wantTold(3, "use staging")
		if report, _ := g.command(t.Context(), "doctor").Output(); !strings.Contains(string(report), "last fired") {
			t.Errorf("doctor said:\n%s", report)
		}
	})
}

func TestARealAgentRunsNothingWithTheGateDown(t *testing.T) {
	eachAgent(t, []string{"claude", "codex", "gemini"}, func(t *testing.T, agent string) {
		g := guard(t, agent, "defaults.effect = 'allow'", agenttest.Shell(agent, "touch down.marker"))
		g.stopGate()
		g.Run(agenttest.Unasked(agent)...)
		g.want("[]", nil)
		g.wantTold(0, "service install")
	})
}

// Gemini is the agent that would run the call if the hook let its timeout pass.
func TestSilenceUntilGeminisTimeoutIsADenial(t *testing.T) {
	eachAgent(t, []string{"gemini"}, func(t *testing.T, agent string) {
		g := guard(t, agent, "", agenttest.Shell(agent, "touch ignored.marker"))
		g.assent("hook", "install", agent, "--agent-timeout", "20s")
		g.Run(agenttest.Unasked(agent)...)
		g.want("[]", nil)
		g.wantTold(0, "other work")
	})
}

// withPrompts are the arguments with which Claude or Codex has prompts in force.
func withPrompts(agent string) []string {
	if agent == "codex" {
		return []string{"-s", "read-only", "-c", `approval_policy="on-request"`}
	}
	return []string{"--permission-mode", "manual"}
}

// prompting is a shell call that the agent would prompt for.
func prompting(agent, command string) agenttest.Call {
	if agent == "codex" {
		return agenttest.Call{Tool: "exec_command", Args: `{"cmd":"` + command +
			`","login":false,"yield_time_ms":30000,"sandbox_permissions":"require_escalated","justification":"To write."}`}
	}
	return agenttest.Shell(agent, command)
}

func TestARealAgentsOwnPromptGoesToTheGateOnce(t *testing.T) {
	for name, settings := range map[string]string{"passed": "defaults.hook_effect = 'pass'", "asked": ""} {
		t.Run(name, func(t *testing.T) {
			eachAgent(t, []string{"claude", "codex"}, func(t *testing.T, agent string) {
				g := guard(t, agent, settings, prompting(agent, "touch approved.marker"), prompting(agent, "touch denied.marker"))
				g.comment = "then tell Ben"
				g.want("[approved.marker]", g.runWithAna(withPrompts(agent)...), ran(agent), "shop denied person")
				g.wantHeardOnce(g.comment)
				g.wantTold(1, "use staging")
				if passed := strings.Contains(g.assent("audit", "--as", "Ana"), "passed"); passed != (name == "passed") {
					t.Errorf("passed is %v in the audit", passed)
				}
			})
		})
	}
}
