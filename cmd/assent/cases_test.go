//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

// hookCase is a line of testdata/cases.jsonl: a call, and what the starter rules must make of it.
type hookCase struct {
	caseCall
	Kind string
	// Check is "effect", with the hook's answer in Expect (a|b for either), or else "hidden" or
	// "visible", with text that must not, or must, be on the card. Hidden text is not stored either.
	Check, Expect string
	Setup         string    // shell to run first, in the project
	AfterAlways   *caseCall `json:"after_always"` // a call on which "Always" is pressed first, if it is on offer

	Agent, Mode, Event, Cwd, Root string
	Payload                       map[string]any // more of the hook's input
}

type caseCall struct {
	Tool string
	Args json.RawMessage
}

// TestCases runs each case through the real hook, with no sandbox, and reads its card in Telegram.
func TestCases(t *testing.T) {
	text, err := os.ReadFile("testdata/cases.jsonl")
	check.NoError(t, err)
	for i, line := range slices.Collect(strings.Lines(string(text))) {
		var named hookCase
		if err := json.Unmarshal([]byte(line), &named); err != nil {
			t.Fatalf("line %d: %v", i+1, err)
		}
		t.Run(fmt.Sprintf("%d-%s", i+1, named.Kind), func(t *testing.T) {
			t.Parallel()
			runCase(t, line)
		})
	}
}

func runCase(t *testing.T, line string) {
	s := newCaseScene(t)
	var c hookCase
	check.NoError(s.t, json.Unmarshal([]byte(strings.NewReplacer("{project}", s.project, "{home}", s.home, "{key}", "q8Zr2LmX9vB4nK7wT3cY6hJd",
		"{password}", "Xk9mQ2vLp7wz", "{hex}", "9f86d081884c7d659a2feaa0c55ad015").Replace(line)), &c))
	if c.Check != "effect" { // where nothing passes, every call has a card
		c.Mode = cmp.Or(c.Mode, "bypassPermissions")
	}
	s.run("git init -q -b main && " + cmp.Or(c.Setup, "true"))
	if c.AfterAlways != nil {
		s.call(c, *c.AfterAlways, "Always")
	}
	effect, card := s.call(c, c.caseCall, "Deny")
	switch {
	case c.Check == "effect" && !slices.Contains(strings.Split(c.Expect, "|"), effect):
		t.Errorf("%s %s: got %s, want %s\n%s", c.Tool, c.Args, effect, c.Expect, card)
	case c.Check != "effect" && effect != "ask":
		t.Errorf("%s %s: got %s, and no card", c.Tool, c.Args, effect)
	case c.Check != "effect" && strings.Contains(card, c.Expect) != (c.Check == "visible"):
		t.Errorf("%q must be %s on the card:\n%s", c.Expect, c.Check, card)
	case c.Check == "hidden" && s.stores(c.Expect):
		t.Errorf("%q is stored", c.Expect)
	}
}

type caseScene struct {
	t                       *testing.T
	home, project, gateHome string
	env                     []string
	telegram                *telegramtest.Server
	ana                     telegramtest.User
	seen                    int64 // the id of the last card
}

func newCaseScene(t *testing.T) *caseScene {
	s := &caseScene{t: t, home: t.TempDir()}
	s.project, s.gateHome = filepath.Join(s.home, "src", "shop"), filepath.Join(s.home, "gate")
	address, err := testenv.FreeAddress()
	check.NoError(s.t, err)
	s.telegram, err = telegramtest.Start(telegramtest.Options{NoRateLimits: true})
	check.NoError(s.t, err)
	t.Cleanup(s.telegram.Close)
	s.ana = s.telegram.NewUser(111, "Ana", "ana")
	s.telegram.Private(s.ana)
	s.env = []string{
		"HOME=" + s.home, "ASSENT_HOME=" + s.gateHome, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0",
		"GIT_AUTHOR_NAME=Ana", "GIT_AUTHOR_EMAIL=ana@example.com", "GIT_COMMITTER_NAME=Ana", "GIT_COMMITTER_EMAIL=ana@example.com",
	}
	check.NoError(s.t, os.MkdirAll(s.project, 0o700))
	check.NoError(s.t, os.MkdirAll(s.gateHome, 0o700))
	check.NoError(s.t, os.WriteFile(filepath.Join(s.gateHome, "assent.toml"), fmt.Appendf(nil,
		"listen = %q\ntelegram.api_url = %q\nstarter.enabled = true\ndefaults.hook_effect = 'sandbox'\n", address, s.telegram.URL()), 0o600))

	gate := exec.Command("assent", "serve")
	gate.Env = append(slices.Clone(s.env), "ASSENT_TELEGRAM_TOKEN="+s.telegram.Token())
	log, err := gate.StderrPipe()
	check.NoError(s.t, err)
	check.NoError(s.t, gate.Start())
	t.Cleanup(func() { _ = gate.Process.Kill(); _ = gate.Wait() })
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), "msg=listening"); t.Log(lines.Text()) {
		if !lines.Scan() {
			t.Fatal("the gate did not start")
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	s.run("assent people add Ana --telegram 111")
	return s
}

func (s *caseScene) run(script string) {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env = s.project, s.env
	if output, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// call returns the hook's answer, or "ask" and the card, on which it presses a button or else Approve.
func (s *caseScene) call(c hookCase, call caseCall, button string) (effect, card string) {
	agent, root := cmp.Or(c.Agent, "claude"), cmp.Or(c.Root, s.project)
	input := map[string]any{
		"hook_event_name": cmp.Or(c.Event, map[string]string{"gemini": "BeforeTool"}[agent], "PreToolUse"), "session_id": "s1",
		"permission_mode": cmp.Or(c.Mode, "default"), "cwd": cmp.Or(c.Cwd, s.project), "tool_name": call.Tool, "tool_input": call.Args,
	}
	maps.Copy(input, c.Payload)
	encoded, err := json.Marshal(input)
	check.NoError(s.t, err)
	hook := exec.CommandContext(s.t.Context(), "assent", "hook", agent)
	var answer bytes.Buffer
	hook.Dir, hook.Env = s.project, append(slices.Clone(s.env), "CLAUDE_PROJECT_DIR="+root)
	hook.Stdin, hook.Stdout, hook.Stderr = bytes.NewReader(encoded), &answer, s.t.Output()
	check.NoError(s.t, hook.Start())
	running, ended := context.WithCancelCause(s.t.Context())
	go func() { ended(hook.Wait()) }()

	message, err := s.telegram.Private(s.ana).WaitMessage(running, func(m telegramtest.Message) bool { return m.ID > s.seen && len(m.Buttons) > 0 })
	if err == nil {
		s.seen = message.ID
		s.press(message, button)
		<-running.Done()
		return "ask", message.Text
	}
	for _, effect := range []string{"deny", "allow"} {
		if strings.Contains(answer.String(), `"`+effect+`"`) {
			return effect, answer.String()
		}
	}
	return cmp.Or(strings.TrimSpace(answer.String()), "pass"), ""
}

func (s *caseScene) press(card telegramtest.Message, start string) {
	buttons := slices.Concat(card.Buttons...)
	at := slices.IndexFunc(buttons, func(b telegramtest.Button) bool { return strings.Contains(b.Text, start) })
	tap, err := s.telegram.Tap(s.ana, card, buttons[max(at, 0)].Text)
	check.NoError(s.t, err)
	_, err = tap.Wait(s.t.Context())
	check.NoError(s.t, err)
}

func (s *caseScene) stores(text string) bool {
	files, err := filepath.Glob(filepath.Join(s.gateHome, "assent.db*"))
	check.NoError(s.t, err)
	return slices.ContainsFunc(files, func(name string) bool {
		stored, err := os.ReadFile(name)
		check.NoError(s.t, err)
		return bytes.Contains(stored, []byte(text))
	})
}
