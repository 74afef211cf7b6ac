package hook_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/util/clock"
)

func TestBadInputIsDeniedWithoutAskingTheGate(t *testing.T) {
	const command = `"command": "touch marker"`
	for _, event := range beforeCall() {
		for _, c := range []struct{ input, words string }{
			{"", "not one JSON object"},
			{"garbage \xff", "not one JSON object"},
			{"[]", "not one JSON object"},
			{"{}", "has no event"},
			{recorded(t, event)[:200], "not one JSON object"},
			{recorded(t, event) + "{}", "not one JSON object"},
			{recorded(t, event, `"hook_event_name": "`, `"hook_event_name": "Newer`), `has no event \"Newer`},
			{recorded(t, event, `"cwd"`, `"tool_name": "Read", "cwd"`), "a key twice"},
			{recorded(t, event, `"cwd"`, `"hook_event_name": "PostToolUse", "hook_event_name": "AfterTool", "cwd"`), "a key twice"},
			{recorded(t, event, command, command+`, "command": "rm -rf data"`), "tool_input|duplicate key"},
			{recorded(t, event, "touch marker", "touch \xff"), "tool_input|invalid UTF-8"},
			{recorded(t, event, command, `"a": `+strings.Repeat("[", 70)+strings.Repeat("]", 70)), "nested too deeply"},
			{recorded(t, event, "touch marker", strings.Repeat("x", api.MaxBody)), "larger than 4 MiB"},
			{recorded(t, event, `"tool_name"`, `"TOOL_NAME"`), "names no tool"},
			{recorded(t, event, `"tool_name"`, `"tool_name": 5, "other"`), "tool_name in the hook's input"},
			{recorded(t, event, `"tool_input"`, `"other"`), "no tool_input"},
		} {
			gate := replying(running(api.ReasonRule))
			output := hookOf(agentOf(event), gate).Answer(t.Context(), strings.NewReader(c.input))
			words, either, _ := strings.Cut(c.words, "|") // an agent that looks into the arguments finds the fault sooner
			if either != "" && strings.Contains(output, either) {
				words = either
			}
			if wantDenial(t, event, output, words); len(gate.events) != 0 {
				t.Errorf("%s: the gate was asked about %.100q", event, c.input)
			}
		}
	}
	input := recorded(t, "gemini-BeforeTool-mcp", "server_name", "other")
	wantDenial(t, "gemini-BeforeTool", hookOf("gemini", passing()).Answer(t.Context(), strings.NewReader(input)), "mcp_context")
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestInputThatCannotBeReadIsDenied(t *testing.T) {
	for words, in := range map[string]io.Reader{
		"larger than 64 MiB":  readerFunc(func(p []byte) (int, error) { return len(p), nil }),
		"cannot be read":      iotest.ErrReader(errors.New("closed")),
		"not one JSON object": readerFunc(func([]byte) (int, error) { panic("in a read") }),
	} {
		wantDenial(t, "gemini-BeforeTool", hookOf("gemini", passing()).Answer(t.Context(), in), words)
	}
}

func troubles() map[string]func() (hook.Gate, error) {
	with := func(gate *fakeGate) func() (hook.Gate, error) { return func() (hook.Gate, error) { return gate, nil } }
	return map[string]func() (hook.Gate, error){
		"no agent.token":           func() (hook.Gate, error) { return nil, errors.New("no agent.token") },
		"internal error":           func() (hook.Gate, error) { panic("secret") },
		"`assent service install`": with(&fakeGate{err: fmt.Errorf("%w: refused", client.ErrUnreachable)}),
		"a person's token":         with(&fakeGate{err: &api.Problem{Code: api.CodeForbidden, Detail: "a person's token"}}),
		"makes no sense":           with(&fakeGate{}),
		"same version":             with(&fakeGate{reply: api.HookReply{Pass: true, Request: &api.Request{Status: api.StatusDenied}}}),
	}
}

func TestTroubleBeforeACallIsADenial(t *testing.T) {
	for event := range guarding() {
		for words, connect := range troubles() {
			h := hookOf(agentOf(event), nil)
			h.Connect = connect
			wantDenial(t, event, h.Answer(t.Context(), strings.NewReader(recorded(t, event))), words)
		}
	}
}

func TestTroubleAfterACallBlocksNothing(t *testing.T) {
	for _, event := range []string{"claude-PostToolUse", "claude-PostToolUseFailure", "codex-PostToolUse", "gemini-AfterTool", "cursor-postToolUse"} {
		whole := recorded(t, event)
		cutOff, _, _ := strings.Cut(whole, "touch marker")
		for words, connect := range troubles() {
			for _, input := range []string{whole, cutOff} {
				h := hookOf(agentOf(event), nil)
				h.Connect = connect
				if output := h.Answer(t.Context(), strings.NewReader(input)); output != silence(agentOf(event)) {
					t.Errorf("%s, %s: got %q", event, words, output)
				}
			}
		}
	}
}

func TestTheRequestExpiresBeforeTheAgentsTimeout(t *testing.T) {
	for _, c := range []struct {
		event         string
		timeout, want time.Duration
	}{
		{"claude-PreToolUse", 0, 537 * time.Second}, {"codex-PermissionRequest", 0, 537 * time.Second},
		{"gemini-BeforeTool", 0, 42 * time.Second}, {"cursor-preToolUse", 0, 19500 * time.Millisecond},
		{"gemini-BeforeTool", 24 * time.Hour, 24*time.Hour - 63*time.Second}, {"gemini-BeforeTool", hook.MinTimeout, 625 * time.Millisecond},
	} {
		gate := passing()
		h := hookOf(agentOf(c.event), gate)
		h.Timeout, h.Project = c.timeout, "shop"
		h.Answer(t.Context(), strings.NewReader(recorded(t, c.event)))
		if call := gate.events[0].Call; time.Duration(call.ExpiresIn) != c.want || call.Project != "shop" {
			t.Errorf("%s with %v: expires in %v, want %v; project %q", c.event, c.timeout, time.Duration(call.ExpiresIn), c.want, call.Project)
		}
	}
}

// frozen is a clock whose timers count only the time awake, as the machine's do.
type frozen struct{ *clock.Fake }

func (frozen) At(time.Time) <-chan time.Time { return nil }

func TestAWaitThatIsCutShortIsWithdrawnAndDenied(t *testing.T) {
	const late, stopped = "do not retry", "was stopped"
	for name, c := range map[string]struct {
		cut   func(fake *clock.Fake, signal func())
		words string
	}{
		"the deadline": {func(fake *clock.Fake, _ func()) { fake.Advance(45 * time.Second) }, late},
		"a sleep":      {func(fake *clock.Fake, _ func()) { fake.Suspend(8 * time.Hour) }, late},
		"a signal":     {func(_ *clock.Fake, signal func()) { signal() }, stopped},
		"no agent":     {func(fake *clock.Fake, _ func()) { fake.Advance(time.Second) }, stopped},
	} {
		for event := range guarding() {
			ctx, signal := context.WithCancel(t.Context())
			fake := clock.NewFake()
			gate := pending(func(ctx context.Context) (api.Request, error) {
				// The timer is a short one, since a long one would not count a sleep.
				if err := fake.AwaitTimer(ctx, fake.Now().Add(250*time.Millisecond)); err != nil {
					t.Error(err)
				}
				c.cut(fake, signal)
				<-ctx.Done()
				return api.Request{}, ctx.Err()
			})
			h := hookOf(agentOf(event), gate)
			h.Clock, h.Timeout, h.Abandoned = fake, time.Minute, func() bool { return name == "no agent" }
			if wantDenial(t, event, h.Answer(ctx, strings.NewReader(recorded(t, event))), c.words); fmt.Sprint(gate.after) != "[claim cancel]" {
				t.Errorf("%s, %s: the gate got %q", name, event, gate.after)
			}
			signal()
		}
	}
}

func TestAClaimThatComesTooLateIsReportedAsFailed(t *testing.T) {
	const event = "gemini-BeforeTool"
	fake := clock.NewFake()
	afterSleep := pending(func(context.Context) (api.Request, error) {
		fake.Suspend(time.Hour)
		return running(api.ReasonPerson), nil
	})
	replyLost := pending(func(context.Context) (api.Request, error) { return api.Request{}, client.ErrUnreachable })
	replyLost.cancel = &api.Problem{Code: api.CodeClaimed, Request: new(running(api.ReasonPerson))}
	for gate, want := range map[*fakeGate]string{afterSleep: "[claim report failed]", replyLost: "[claim cancel report failed]"} {
		h := hookOf("gemini", gate)
		h.Clock = frozen{fake}
		if wantDenial(t, event, h.Answer(t.Context(), strings.NewReader(recorded(t, event))), "blocked"); fmt.Sprint(gate.after) != want {
			t.Errorf("the gate got %q, want %s", gate.after, want)
		}
	}
}

func TestAStalledInputIsDenied(t *testing.T) {
	for timeout, wait := range map[time.Duration]time.Duration{20 * time.Second: 15 * time.Second, 24 * time.Hour: time.Minute} {
		fake := clock.NewFake()
		in, _ := io.Pipe()
		h := hookOf("gemini", passing())
		h.Clock, h.Timeout = fake, timeout
		go func() {
			_ = fake.AwaitTimer(t.Context(), fake.Now().Add(time.Minute))
			fake.Advance(wait)
		}()
		wantDenial(t, "gemini-BeforeTool", h.Answer(t.Context(), in), "did not finish sending")
		_ = in.Close()
	}
}

func TestNothingHoldsUpTheAnswer(t *testing.T) {
	const event = "claude-PermissionRequest"
	fake := clock.NewFake()
	h := hookOf("claude", nil)
	h.Clock, h.Timeout = fake, time.Minute
	h.Connect = func() (hook.Gate, error) {
		_ = fake.AwaitTimer(t.Context(), fake.Now().Add(250*time.Millisecond))
		fake.Advance(45 * time.Second)
		_ = fake.AwaitTimer(t.Context(), fake.Now().Add(3*time.Second))
		fake.Advance(3 * time.Second)
		<-t.Context().Done()
		return nil, errors.New("stuck")
	}
	wantDenial(t, event, h.Answer(t.Context(), strings.NewReader(recorded(t, event))), "do not retry")
}

// With a gate that denies everything, only an event that cannot stop a call may get no denial.
func FuzzAnswer(f *testing.F) {
	f.Add(recorded(f, "gemini-BeforeTool-mcp"))
	f.Add(recorded(f, "gemini-AfterTool"))
	f.Fuzz(func(t *testing.T, input string) {
		output := hookOf("gemini", replying(api.Request{Status: api.StatusDenied})).Answer(t.Context(), strings.NewReader(input))
		harmless := []string{"AfterTool", "SessionEnd", "BeforeAgent", "AfterAgent", "Notification", `\u00`}
		if output == "" && slices.ContainsFunc(harmless, func(name string) bool { return strings.Contains(input, name) }) {
			return
		}
		if wantDenial(t, "gemini-BeforeTool", output, ""); strings.Contains(output, "internal error") {
			t.Error("it panicked")
		}
	})
}
