package hook_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/test/check"
)

// fakeGate answers as it is told to, and records what it was sent.
type fakeGate struct {
	reply  api.HookReply
	err    error
	claim  func(context.Context) (api.Request, error)
	cancel error
	// hook and wait, if set, answer in place of reply and claim.
	hook func(api.HookEvent) (api.HookReply, error)
	wait func(id string) (api.Request, error)

	events []api.HookEvent
	after  []string // the calls that followed Hook
}

func (g *fakeGate) Hook(_ context.Context, event api.HookEvent) (api.HookReply, error) {
	g.events = append(g.events, event)
	if g.hook != nil {
		return g.hook(event)
	}
	return g.reply, g.err
}

func (g *fakeGate) Claim(ctx context.Context, _ string, _ json.RawMessage) (api.Request, error) {
	g.after = append(g.after, "claim")
	return g.claim(ctx)
}

func (g *fakeGate) Wait(ctx context.Context, id string) (api.Request, error) {
	if g.wait != nil {
		return g.wait(id)
	}
	return g.claim(ctx)
}

func (g *fakeGate) Cancel(ctx context.Context, _ string) (api.Request, error) {
	if ctx.Err() == nil {
		g.after = append(g.after, "cancel")
	}
	return api.Request{}, g.cancel
}

func (g *fakeGate) Report(ctx context.Context, _ string, report api.Report) (api.Request, error) {
	if ctx.Err() == nil {
		g.after = append(g.after, "report "+string(report.Outcome))
	}
	return api.Request{}, nil
}

func running(reason api.Reason) api.Request {
	return api.Request{ID: "r1", Status: api.StatusApproved, Outcome: api.OutcomeRunning, Reason: reason}
}

func replying(r api.Request) *fakeGate { return &fakeGate{reply: api.HookReply{Request: &r}} }

func passing() *fakeGate { return &fakeGate{reply: api.HookReply{Pass: true}} }

func pending(claim func(context.Context) (api.Request, error)) *fakeGate {
	gate := replying(api.Request{ID: "r1", Status: api.StatusPending})
	gate.claim = claim
	return gate
}

func hookOf(name string, gate hook.Gate) hook.Hook {
	agent, _ := hook.Named(name)
	return hook.Hook{Agent: agent, Clock: clock.NewFake(), Connect: func() (hook.Gate, error) { return gate, nil }}
}

// recorded returns what a real agent sent, with each pair of texts replaced. Cursor's are written
// from its documentation.
func recorded(tb testing.TB, name string, oldNew ...string) string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	check.NoError(tb, err)
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(string(data), oldNew[i]) {
			tb.Fatalf("%s does not hold %q", name, oldNew[i])
		}
	}
	return strings.NewReplacer(oldNew...).Replace(string(data))
}

func agentOf(payload string) string { return strings.Split(payload, "-")[0] }

// guarding has each event that can stop a call, with the exact form of its denial.
func guarding() map[string]string {
	const before = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":%s}}`
	const prompt = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny","message":%s}}}`
	return map[string]string{
		"claude-PreToolUse": before, "claude-PermissionRequest": prompt, "codex-PreToolUse": before, "codex-PermissionRequest": prompt,
		"gemini-BeforeTool": `{"decision":"deny","reason":%s}`,
		"cursor-preToolUse": `{"permission":"deny","user_message":%[1]s,"agent_message":%[1]s}`,
	}
}

func beforeCall() []string {
	return []string{"claude-PreToolUse", "codex-PreToolUse", "gemini-BeforeTool", "cursor-preToolUse"}
}

// wantDenial checks that output is exactly the event's denial, with a reason that holds words.
func wantDenial(tb testing.TB, event, output, words string) {
	tb.Helper()
	var reason json.RawMessage
	at := strings.Index(output, `"Assent`)
	if at < 0 || json.NewDecoder(strings.NewReader(output[at:])).Decode(&reason) != nil ||
		output != fmt.Sprintf(guarding()[event], reason)+"\n" || !strings.Contains(string(reason), words) {
		tb.Errorf("%s: want a denial that says %q, got %.400q", event, words, output)
	}
}

func silence(agent string) string {
	if agent == "cursor" {
		return "{}\n"
	}
	return ""
}
