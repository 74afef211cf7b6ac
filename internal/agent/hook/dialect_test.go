package hook_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/test/check"
)

// sent returns the one event that the gate gets for an input.
func sent(t *testing.T, agent, input string) api.HookEvent {
	t.Helper()
	gate := passing()
	if output := hookOf(agent, gate).Answer(t.Context(), strings.NewReader(input)); output != silence(agent) || len(gate.events) != 1 {
		t.Fatalf("got %.300q, and %d events", output, len(gate.events))
	}
	return gate.events[0]
}

func TestTheGateIsToldTheRealCall(t *testing.T) {
	const command, mode = `"command": "touch marker"`, `"permission_mode": "default"`
	for _, c := range []struct {
		payload string
		edit    []string
		want    string // stage, tool, cwd, call id, prompts
	}{
		{"claude-PreToolUse", nil, "call Bash /home/user/project toolu_mock01 true"},
		{"claude-PreToolUse-write", nil, "call Write /home/user/project toolu_mock01 true"},
		{"claude-PreToolUse-mcp", nil, "call mcp__demo__send_note /home/user/project toolu_mock01 true"},
		{"claude-PermissionRequest", nil, "prompt Bash /home/user/project  true"},
		{"claude-PreToolUse", []string{mode, `"permission_mode": "acceptEdits"`}, "call Bash /home/user/project toolu_mock01 true"},
		{"claude-PreToolUse", []string{mode, `"permission_mode": "bypassPermissions"`}, "call Bash /home/user/project toolu_mock01 false"},
		{"claude-PreToolUse", []string{mode, `"permission_mode": "dontAsk"`}, "call Bash /home/user/project toolu_mock01 false"},
		{"claude-PreToolUse", []string{mode, `"permission_mode": "auto"`}, "call Bash /home/user/project toolu_mock01 true"},
		{"claude-PreToolUse", []string{mode, `"PERMISSION_MODE": "default"`}, "call Bash /home/user/project toolu_mock01 false"},
		{"claude-PreToolUse", []string{"{\n  \"session_id", "\uFEFF{\r\n\"session_id"}, "call Bash /home/user/project toolu_mock01 true"},
		{"codex-PreToolUse", nil, "call Bash /home/user/project call_mock01 true"},
		{"codex-PreToolUse", []string{mode, `"permission_mode": "bypassPermissions"`}, "call Bash /home/user/project call_mock01 false"},
		{"codex-PreToolUse-patch", nil, "call apply_patch /home/user/project call_mock01 true"},
		{"codex-PreToolUse-mcp", nil, "call mcp__demo__send_note /home/user/project call_mock01 true"},
		{"codex-PermissionRequest-mcp", nil, "prompt mcp__demo__send_note /home/user/project  true"},
		{"gemini-BeforeTool", nil, "call run_shell_command /home/user/project  false"},
		{"gemini-BeforeTool", []string{command, command + `, "dir_path": "../other"`}, "call run_shell_command /home/user/project  false"},
		{"gemini-BeforeTool", []string{command, command + `, "dir_path": "/etc/"`}, "call run_shell_command /home/user/project  false"},
		{"gemini-BeforeTool", []string{command, `"dir_path": "/etc"`, "run_shell_command", "glob"}, "call glob /home/user/project  false"},
		{"gemini-BeforeTool-write", nil, "call write_file /home/user/project  false"},
		{"gemini-BeforeTool-mcp", nil, "call mcp__demo__send_note /home/user/project  false"},
		{"gemini-AfterTool-mcp", nil, "result mcp__demo__send_note /home/user/project  false"},
		{"cursor-preToolUse", []string{command, command + `, "working_directory": "web"`}, "call Shell /home/user/project t1 false"},
		{"cursor-preToolUse", []string{`"cwd"`, `"other"`}, "call Shell /home/user/project t1 false"},
	} {
		input := recorded(t, c.payload, c.edit...)
		e := sent(t, agentOf(c.payload), input)
		if got := fmt.Sprintf("%s %s %s %s %v", e.Stage, e.Call.Tool, e.Call.Cwd, e.CallID, e.Prompts); got != c.want {
			t.Errorf("%s %q: got %q, want %q", c.payload, c.edit, got, c.want)
		}
		var original struct {
			Args json.RawMessage `json:"tool_input"`
		}
		if err := json.Unmarshal([]byte(strings.TrimPrefix(input, "\uFEFF")), &original); err != nil ||
			string(e.Call.Args) != string(original.Args) || e.Call.Session == "" {
			t.Errorf("%s: sent %s in the session %q (%v)", c.payload, e.Call.Args, e.Call.Session, err)
		}
	}
}

func TestOnlyAPersonAGrantOrARuleGetsAnExplicitAllow(t *testing.T) {
	const prompt = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}` + "\n"
	for event, allowed := range map[string]string{
		"claude-PreToolUse":        `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}` + "\n",
		"claude-PermissionRequest": prompt, "codex-PreToolUse": "", "codex-PermissionRequest": prompt,
		"gemini-BeforeTool": `{"decision":"allow"}` + "\n", "cursor-preToolUse": `{"permission":"allow"}` + "\n",
	} {
		quiet := silence(agentOf(event))
		for reason, want := range map[api.Reason]string{
			api.ReasonPerson: allowed, api.ReasonGrant: allowed, api.ReasonRule: allowed, api.ReasonDefault: quiet, "newer": quiet,
		} {
			atOnce, later := replying(running(reason)), pending(func(context.Context) (api.Request, error) { return running(reason), nil })
			for _, gate := range []*fakeGate{atOnce, later} {
				if got := hookOf(agentOf(event), gate).Answer(t.Context(), strings.NewReader(recorded(t, event))); got != want {
					t.Errorf("%s, by %s: got %q, want %q", event, reason, got, want)
				}
			}
			if len(atOnce.after) != 0 || fmt.Sprint(later.after) != "[claim]" {
				t.Errorf("%s: further calls were %q and %q", event, atOnce.after, later.after)
			}
		}
	}
}

func TestEveryOtherEndingIsADenialInTheGatesWords(t *testing.T) {
	for event := range guarding() {
		for _, r := range []api.Request{
			{Status: api.StatusDenied}, {Status: api.StatusExpired}, {Status: api.StatusCancelled}, {Status: api.StatusUndeliverable},
			{Status: "newer", Outcome: api.OutcomeRunning},
			{Status: api.StatusApproved, Outcome: api.OutcomeNotRun}, {Status: api.StatusApproved, Outcome: api.OutcomeSucceeded},
		} {
			r.Reason, r.Message = api.ReasonPerson, "Ana says \"no\".\nUse staging."
			later := pending(func(context.Context) (api.Request, error) { return r, &client.NotApprovedError{Request: r} })
			for _, gate := range []*fakeGate{replying(r), later} {
				output := hookOf(agentOf(event), gate).Answer(t.Context(), strings.NewReader(recorded(t, event)))
				wantDenial(t, event, output, `Ana says \"no\".\nUse staging.`)
			}
		}
	}
}

func TestAQuestionThatWasLeftToTheKeyboardStaysThere(t *testing.T) {
	gate := replying(running(api.ReasonPerson))
	input := recorded(t, "claude-PermissionRequest", `"Bash"`, `"AskUserQuestion"`)
	if output := hookOf("claude", gate).Answer(t.Context(), strings.NewReader(input)); output != "" || len(gate.events) != 0 {
		t.Errorf("got %q after %d events", output, len(gate.events))
	}
}

func TestOutcomesSayNoMoreThanTheAgentDid(t *testing.T) {
	const stdout, command = `"stdout": ""`, `"command": "touch marker"`
	for _, c := range []struct {
		payload string
		edit    []string
		want    string
	}{
		{"claude-PostToolUse", nil, "succeeded "},
		{"claude-PostToolUse-write", nil, "succeeded "},
		{"claude-PostToolUse-mcp", nil, "succeeded "},
		{"claude-PostToolUse", []string{stdout, `"stdout": "cut \ud83d ` + strings.Repeat("x", 2*api.MaxBody) + `"`}, "succeeded "},
		{"claude-PostToolUse", []string{command, command + `, "run_in_background": true`}, "unknown It went on in the background."},
		{"claude-PostToolUse", []string{`"interrupted": false`, `"interrupted": true`}, "failed It was interrupted."},
		{"claude-PostToolUse", []string{`"duration_ms"`, `,`}, "unknown It ran. What the agent said of it could not be read."},
		{"claude-PostToolUseFailure", []string{"Exit code 3", `Exit code 3\nthe output`}, "failed Exit code 3"},
		{"claude-PostToolUseFailure", []string{"Exit code 3", "Bad key " + strings.Repeat("k", 300)}, "failed Bad key …"},
		{"codex-PostToolUse", nil, "unknown It ran. Codex does not say how it ended."},
		{"codex-PostToolUse-fail", []string{`"tool_response": ""`, `"tool_response": "Exit code: 0\n"`}, "unknown It ran. Codex does not say how it ended."},
		{"codex-PostToolUse-patch", nil, "succeeded "},
		{"codex-PostToolUse-patch", []string{"Exit code: 0", "Exit code: 1"}, "failed Exit code: 1"},
		{"codex-PostToolUse-mcp", nil, "succeeded "},
		{"codex-PostToolUse-mcp", []string{`"content"`, `"isError": true, "content"`}, "failed The tool reported an error."},
		{"gemini-AfterTool", nil, "unknown It ran. Gemini does not say how it ended."},
		{"gemini-AfterTool-fail", nil, "unknown It ran. Gemini does not say how it ended."},
		{"gemini-AfterTool-write", nil, "succeeded "},
		{"gemini-AfterTool-mcp", []string{`"returnDisplay"`, `"error": {"message": "No such note"}, "returnDisplay"`}, "failed No such note"},
		{"cursor-postToolUse", nil, "unknown It ran. Cursor does not say how it ended."},
		{"cursor-postToolUse", []string{"Shell", "Read"}, "succeeded "},
		{"cursor-postToolUseFailure", nil, "failed Command timed out"},
	} {
		e := sent(t, agentOf(c.payload), recorded(t, c.payload, c.edit...))
		if got := string(e.Report.Outcome) + " " + e.Report.Result; got != c.want || e.Stage != api.HookResult || len(e.Call.Args) == 0 {
			t.Errorf("%s %.60q: got %q at stage %s, want %q", c.payload, c.edit, got, e.Stage, c.want)
		}
	}
}

func TestAResultWithHugeArgumentsIsLinkedByItsID(t *testing.T) {
	e := sent(t, "claude", recorded(t, "claude-PostToolUse", "touch marker", strings.Repeat("x", api.MaxBody-1000)))
	if e.CallID != "toolu_mock01" || len(e.Call.Args) != 0 {
		t.Errorf("got the id %q and %d bytes of arguments", e.CallID, len(e.Call.Args))
	}
}

func TestTheFolderIsTheRepositorys(t *testing.T) {
	root := t.TempDir()
	for _, dir := range []string{"my shop/.git", "my shop/web/src", "my shop/vendored", "loose"} {
		check.NoError(t, os.MkdirAll(filepath.Join(root, dir), 0o700))
	}
	check.NoError(t, os.WriteFile(filepath.Join(root, "my shop/vendored/.git"), []byte("gitdir: elsewhere"), 0o600))
	for dir, want := range map[string]string{"my shop": "my shop", "my shop/web/src": "my shop", "my shop/vendored": "my shop", "loose": ""} {
		cwd := filepath.ToSlash(filepath.Join(root, dir))
		if got := sent(t, "codex", recorded(t, "codex-PreToolUse", "/home/user/project", cwd)).Folder; got != want {
			t.Errorf("in %s: got %q, want %q", dir, got, want)
		}
	}
}

func TestLastFired(t *testing.T) {
	home, agents := t.TempDir(), hook.Agents()
	agents[0].MarkFired(home)
	old := time.Now().Add(-time.Hour)
	check.NoError(t, os.Chtimes(filepath.Join(home, "hook-claude.fired"), old, old))
	agents[0].MarkFired(home)
	if fired, other := agents[0].LastFired(home), agents[1].LastFired(home); !fired.After(old.Add(time.Minute)) || !other.IsZero() {
		t.Errorf("got %v, and %v for an agent that never ran", fired, other)
	}
}
