package hook_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/test/check"
)

// turnEvents has each event of a turn, with the stage and the text that the gate is sent.
func turnEvents() map[string]string {
	return map[string]string{
		"claude-UserPromptSubmit": "turn_start ", "claude-Stop": "turn_end done",
		"claude-StopFailure": "failure Credit balance is too low", "claude-Notification": "waiting Claude needs your permission",
		"codex-UserPromptSubmit": "turn_start ", "codex-Stop": "turn_end done",
		"gemini-BeforeAgent": "turn_start ", "gemini-AfterAgent": "turn_end done",
		"gemini-Notification": "waiting Tool Confirm Shell Command requires execution\ntouch marker",
	}
}

// turnHook is the hook as it is installed for one of turnEvents.
func turnHook(event string, gate hook.Gate) hook.Hook {
	h := hookOf(agentOf(event), gate)
	h.Event, h.Timeout = strings.Split(event, "-")[1], 24*time.Hour
	return h
}

// awaitingReply is a gate whose person is away.
func awaitingReply(wait func(context.Context) (api.Request, error)) *fakeGate {
	gate := pending(wait)
	gate.reply.Request.TurnEnded = true
	return gate
}

func answered(texts ...string) api.Request {
	return api.Request{Status: api.StatusAnswered, DecidedBy: "Ana", Answer: texts}
}

func TestTheGateIsToldHowATurnStands(t *testing.T) {
	for event, want := range turnEvents() {
		e := sent(t, agentOf(event), recorded(t, event))
		if got := fmt.Sprint(e.Stage, " ", e.Text); got != want {
			t.Errorf("%s: got %q, want %q", event, got, want)
		}
		if e.Call.Session == "" || e.Call.Cwd != "/home/user/project" || e.Origin.Program != agentOf(event) {
			t.Errorf("%s: sent %+v", event, e)
		}
	}
}

func TestWhatIsNoNewsOfATurnIsNotSent(t *testing.T) {
	for _, c := range []struct {
		event  string
		oldNew []string
		sent   int
	}{
		{"claude-Notification", []string{"permission_prompt", "idle_prompt"}, 0},
		{"gemini-Notification", []string{"ToolPermission", "Other"}, 0},
		{"codex-UserPromptSubmit", []string{`"cwd"`, `"agent_id": "a1", "cwd"`}, 0},
		{"claude-Notification", []string{`"cwd"`, `"agent_id": "a1", "cwd"`}, 1},
		{"claude-UserPromptSubmit-background", nil, 0},
		{"claude-Stop-background", nil, 0},
		{"claude-Stop-background", []string{`"subagent"`, `"shell"`}, 1},
	} {
		gate := passing()
		output := turnHook(c.event, gate).Answer(t.Context(), strings.NewReader(recorded(t, c.event, c.oldNew...)))
		if output != "" || len(gate.events) != c.sent {
			t.Errorf("%s %q: printed %q, and sent %d events", c.event, c.oldNew, output, len(gate.events))
		}
	}
}

func TestALastMessageIsMaskedBeforeItIsCut(t *testing.T) {
	const limit = 32 << 10
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	long := strings.Repeat("é ", limit/2-10) + secret + strings.Repeat(" x", limit)
	text := sent(t, "claude", recorded(t, "claude-Stop", `"done"`, strconv.Quote(long))).Text
	if length := len([]rune(text)); length > limit || length < limit-100 || strings.Contains(text, "a1B2a1B2") {
		t.Errorf("sent %d characters, which end %q", length, text[max(len(text)-60, 0):])
	}
}

func TestOnlyGeminisLastMessageIsSent(t *testing.T) {
	transcript := filepath.Join(t.TempDir(), "transcript")
	for last, want := range map[string]string{"All done.": "All done.", "Of another turn.": "I will look. All done."} {
		check.NoError(t, os.WriteFile(transcript, []byte(`{"type":"gemini","content":"I will look."}`+"\n"+`{"type":"gemini","content":"`+last+`"}`+"\n"), 0o600))
		input := recorded(t, "gemini-AfterAgent", `"done"`, `"I will look. All done."`, `"transcript_path"`, `"transcript_path":`+strconv.Quote(transcript)+`,"a"`)
		if got := sent(t, "gemini", input).Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheGateIsToldWhetherThereIsAKeyboard(t *testing.T) {
	transcript := filepath.Join(t.TempDir(), "transcript")
	for _, c := range []struct {
		event, attended, source string
		process                 hook.Process
		headless                bool
	}{
		{event: "claude-Stop", attended: "0", headless: true},
		{event: "claude-Stop", attended: "1"},
		{event: "codex-Stop", source: "exec", headless: true},
		{event: "codex-Stop", source: "cli"},
		{event: "gemini-AfterAgent", process: hook.Process{Args: []string{"gemini", "--prompt=go"}, Terminal: true}, headless: true},
		{event: "gemini-AfterAgent", process: hook.Process{Args: []string{"gemini"}}, headless: true},
		{event: "gemini-AfterAgent", process: hook.Process{Args: []string{"gemini"}, Terminal: true}},
		{event: "gemini-AfterAgent", process: hook.Process{Args: []string{"gemini", "--acp"}}},
	} {
		check.NoError(t, os.WriteFile(transcript, []byte(`{"type":"session_meta","payload":{"source":"`+c.source+`"}}`+"\n{}\n"), 0o600))
		gate := passing()
		h := turnHook(c.event, gate)
		h.Getenv = func(name string) string { return map[string]string{"CLAUDE_CODE_SESSION_ATTENDED": c.attended}[name] }
		h.AgentProcess = func() (hook.Process, bool) { return c.process, true }
		h.Answer(t.Context(), strings.NewReader(recorded(t, c.event, `"transcript_path"`, `"transcript_path":`+strconv.Quote(transcript)+`,"a"`)))
		if gate.events[0].Headless != c.headless {
			t.Errorf("%+v: headless is %v", c, !c.headless)
		}
	}
}

func TestAReplyIsTheNextInstructionOnlyAtTheEndOfATurn(t *testing.T) {
	words := map[string]string{"claude-Stop": "block", "codex-Stop": "block", "gemini-AfterAgent": "deny"}
	for event := range turnEvents() {
		gate := awaitingReply(func(context.Context) (api.Request, error) { return answered(`Now "push".`), nil })
		output := turnHook(event, gate).Answer(t.Context(), strings.NewReader(recorded(t, event)))
		word, waits := words[event]
		instructs := strings.HasPrefix(output, `{"decision":"`+word+`","reason":"Your user, Ana,`) && strings.HasSuffix(output, `\n\nNow \"push\"."}`+"\n")
		if waits && !instructs || !waits && output != "" {
			t.Errorf("%s: got %q", event, output)
		}
		if got := time.Duration(gate.events[0].Call.ExpiresIn); got != 24*time.Hour-63*time.Second {
			t.Errorf("%s: the wait may take %v", event, got)
		}
	}
}

func TestWithNoReplyTheAgentStops(t *testing.T) {
	for _, status := range []api.Status{api.StatusExpired, api.StatusDenied, api.StatusCancelled, api.StatusApproved, "newer"} {
		gate := awaitingReply(func(context.Context) (api.Request, error) {
			return api.Request{Status: status, Answer: []string{"go"}}, nil
		})
		if output := turnHook("codex-Stop", gate).Answer(t.Context(), strings.NewReader(recorded(t, "codex-Stop"))); output != "" {
			t.Errorf("after %s, got %q", status, output)
		}
	}
	// Escape, at the keyboard, ends the hook.
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	gate := awaitingReply(func(ctx context.Context) (api.Request, error) {
		interrupt()
		return api.Request{}, ctx.Err()
	})
	if output := turnHook("claude-Stop", gate).Answer(ctx, strings.NewReader(recorded(t, "claude-Stop"))); output != "" || fmt.Sprint(gate.after) != "[cancel]" {
		t.Errorf("got %q, and the gate was told %q", output, gate.after)
	}
}

func TestNoTroubleAndNoInputBlocksATurn(t *testing.T) {
	for event := range turnEvents() {
		whole := recorded(t, event)
		unknown := recorded(t, event, `"hook_event_name": "`, `"hook_event_name": "Newer`)
		for _, input := range []string{whole, whole[:50], whole[:len(whole)-5], whole + "{}", unknown, "", "garbage \xff", "[]", "{}"} {
			for words, connect := range troubles() {
				h := turnHook(event, nil)
				h.Connect = connect
				if output := h.Answer(t.Context(), strings.NewReader(input)); output != "" {
					t.Errorf("%s, %s, %.60q: got %q", event, words, input, output)
				}
			}
		}
	}
}

func TestACallIsGuardedWhateverEventTheHookExpected(t *testing.T) {
	h := turnHook("claude-Stop", &fakeGate{err: client.ErrUnreachable})
	wantDenial(t, "claude-PreToolUse", h.Answer(t.Context(), strings.NewReader(recorded(t, "claude-PreToolUse"))), "blocked")
}

func TestNothingThatStallsHoldsUpATurn(t *testing.T) {
	for event, news := range turnEvents() {
		bound := 5 * time.Second
		if strings.HasPrefix(news, "turn_start") {
			bound = 2 * time.Second
		}
		for _, stalled := range []string{"input", "token", "gate"} {
			fake := clock.NewFake()
			stall := func() error {
				_ = fake.AwaitTimer(t.Context(), fake.Now().Add(bound))
				fake.Advance(bound)
				<-t.Context().Done()
				return errors.New("stuck")
			}
			h := turnHook(event, &fakeGate{hook: func(api.HookEvent) (api.HookReply, error) { return api.HookReply{}, stall() }})
			h.Clock = fake
			in := io.Reader(strings.NewReader(recorded(t, event)))
			switch stalled {
			case "input":
				in = readerFunc(func([]byte) (int, error) { return 0, stall() })
			case "token":
				h.Connect = func() (hook.Gate, error) { return nil, stall() }
			}
			if output := h.Answer(t.Context(), in); output != "" {
				t.Errorf("%s, with a stalled %s: got %q", event, stalled, output)
			}
		}
	}
}

func TestCursorsTurnsAreNeverBlockedByClaudesHook(t *testing.T) {
	for _, name := range []string{"beforeSubmitPrompt", "stop", "sessionEnd"} {
		gate := passing()
		input := `{"cursor_version":"3.18.0","hook_event_name":"` + name + `"}`
		if output := hookOf("claude", gate).Answer(t.Context(), strings.NewReader(input)); output != "{}\n" || len(gate.events) != 0 {
			t.Errorf("%s: got %q after %d events", name, output, len(gate.events))
		}
	}
}

func TestAReplyIsOfferedOnlyIfTheAgentWouldTakeIt(t *testing.T) {
	sentOn := []string{`"stop_hook_active": false`, `"stop_hook_active": true`}
	for _, c := range []struct {
		event, setting string
		replies        int
	}{{"claude-Stop", "", 8}, {"claude-Stop", "2", 2}, {"claude-Stop", "0", 101}, {"gemini-AfterAgent", "2", 99}, {"codex-Stop", "", 101}} {
		dir := t.TempDir()
		takesReply := func(oldNew ...string) bool {
			gate := passing()
			h := turnHook(c.event, gate)
			h.StreakDir, h.Getenv = dir, func(string) string { return c.setting }
			h.Answer(t.Context(), strings.NewReader(recorded(t, c.event, oldNew...)))
			return gate.events[0].NoReply == ""
		}
		for range 2 { // an instruction from the keyboard starts the count again
			replies := 0
			for offered := takesReply(); offered && replies <= 100; offered = takesReply(sentOn...) {
				replies++
			}
			if replies != c.replies {
				t.Errorf("%+v: %d were offered", c, replies)
			}
		}
	}
	// With nowhere to keep a count, only the first is sure to arrive.
	check.Equal(t, sent(t, "claude", recorded(t, "claude-Stop")).NoReply, "")
	check.Contains(t, sent(t, "claude", recorded(t, "claude-Stop", sentOn...)).NoReply, "cannot write")
}

func TestOnlyAnEscapeAfterGeminisLastMessageEndsItsWait(t *testing.T) {
	const (
		escape = `{"type":"info","content":"Request cancelled."}` + "\n"
		turn   = `{"type":"user","content":[{"text":"go"}]}` + "\n" + `{"type":"gemini","content":"Request cancelled."}` + "\n"
		update = `{"$set":{"lastUpdated":"now"}}` + "\n"
	)
	for lines, ends := range map[string]bool{turn + escape + update: true, escape + turn + update: false} {
		transcript := filepath.Join(t.TempDir(), "transcript")
		check.NoError(t, os.WriteFile(transcript, []byte(lines), 0o600))
		fake := clock.NewFake()
		gate := awaitingReply(func(ctx context.Context) (api.Request, error) {
			const tick, watchers = 250 * time.Millisecond, 2 // of the deadline, and of the transcript
			_ = fake.AwaitTimers(ctx, fake.Now().Add(tick), watchers)
			fake.Advance(tick)
			_ = fake.AwaitTimers(ctx, fake.Now().Add(tick), watchers) // unless the wait has ended
			return answered("Go on."), ctx.Err()
		})
		h := turnHook("gemini-AfterAgent", gate)
		h.Clock = fake
		input := recorded(t, "gemini-AfterAgent", `"transcript_path"`, `"transcript_path":`+strconv.Quote(transcript)+`,"a"`)
		output := h.Answer(t.Context(), strings.NewReader(input))
		if withdrawn := fmt.Sprint(gate.after) == "[cancel]"; withdrawn != ends || (output == "") != ends {
			t.Errorf("after %s got %q, and the gate was told %q", lines, output, gate.after)
		}
	}
}
