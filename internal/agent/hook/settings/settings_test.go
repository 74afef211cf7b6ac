//go:build unix

package settings_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/settings"
	"github.com/assent/assent/test/check"
)

func usual() settings.Command {
	return settings.Command{Program: "/bin/assent", Flags: []string{"--home", "/h"}, Timeout: settings.DefaultTimeout}
}

func fileWith(t *testing.T, name, text string) settings.File {
	t.Helper()
	agent, _ := hook.Named(name)
	f := settings.File{Agent: agent, Path: filepath.Join(t.TempDir(), "settings.json")}
	check.NoError(t, os.WriteFile(f.Path, []byte(text), 0o600))
	return f
}

func textOf(f settings.File) string { return string(check.Must(os.ReadFile(f.Path))) }

type handler struct {
	Type, Command, OnFailure string
	Timeout                  int
	FailClosed               bool
	Hooks                    []handler
}

// lastHandlers returns the last handler of each event.
func lastHandlers(t *testing.T, f settings.File) map[string]handler {
	t.Helper()
	var read struct{ Hooks map[string][]handler }
	check.NoError(t, json.Unmarshal([]byte(textOf(f)), &read))
	last := map[string]handler{}
	for event, list := range read.Hooks {
		if last[event] = list[len(list)-1]; last[event].Hooks != nil {
			last[event] = last[event].Hooks[0]
		}
	}
	return last
}

func TestEachAgentGetsADayAndItsFailClosedOption(t *testing.T) {
	for _, c := range []struct {
		agent, before, after, onFailure string
		events, timeout                 int
	}{
		{"claude", "PermissionRequest", "PostToolUseFailure", "block", 9, 86400},
		{"codex", "PreToolUse", "PostToolUse", "block", 6, 86400},
		{"gemini", "BeforeTool", "AfterTool", "", 6, 86400000},
		{"cursor", "preToolUse", "postToolUse", "", 3, 86400},
	} {
		agent, _ := hook.Named(c.agent)
		f := check.Must(settings.ForProject(agent, t.TempDir()))
		check.Must(f.Install(usual()))
		handlers, isCursor := lastHandlers(t, f), c.agent == "cursor"
		before, after := handlers[c.before], handlers[c.after]
		if len(handlers) != c.events || before.Timeout != c.timeout || before.OnFailure != c.onFailure || before.FailClosed != isCursor ||
			after.OnFailure != "" || after.FailClosed || strings.Contains(textOf(f), `"version": 1`) != isCursor ||
			!strings.HasPrefix(before.Command, "/bin/assent hook "+c.agent+" --home /h --agent-timeout 24h0m0s ") {
			t.Errorf("%s: got %s", c.agent, textOf(f))
		}
		want := settings.Status{Program: "/bin/assent", Home: "/h"}
		if !isCursor {
			want.ReplyWait = 24*time.Hour - time.Minute
		}
		if status := check.Must(f.Inspect()); status != want {
			t.Errorf("%s: got %+v", c.agent, status)
		}
	}
}

func TestOnlyTheEndOfATurnIsGivenTimeToWaitAndNoEventOfATurnBlocks(t *testing.T) {
	for agent, timeouts := range map[string]map[string]int{
		"claude": {"UserPromptSubmit": 30, "Stop": 86400, "StopFailure": 30, "Notification": 30},
		"codex":  {"UserPromptSubmit": 30, "Stop": 86400},
		"gemini": {"BeforeAgent": 30000, "AfterAgent": 86400000, "Notification": 30000},
	} {
		f := fileWith(t, agent, "")
		check.Must(f.Install(usual()))
		for event, timeout := range timeouts {
			h := lastHandlers(t, f)[event]
			namesEvent := strings.HasPrefix(h.Command, "/bin/assent hook "+agent+" --event "+event+" --home /h ")
			if h.Timeout != timeout || h.OnFailure != "" || !namesEvent || !strings.HasSuffix(h.Command, " || true") {
				t.Errorf("%s, %s: got %+v", agent, event, h)
			}
		}
	}
}

// With more, Codex prints a warning at each start.
func TestCodexGetsThreeSecondsToEndASession(t *testing.T) {
	f := fileWith(t, "codex", "")
	check.Must(f.Install(usual()))
	if h := lastHandlers(t, f)["SessionEnd"]; h.Timeout != 3 || !strings.Contains(h.Command, "--agent-timeout 3s ") {
		t.Errorf("got %+v", h)
	}
}

func TestInspectFindsWhatWouldLoseAReply(t *testing.T) {
	for _, c := range []struct {
		old, edited, lacks string
		wait               time.Duration
	}{
		{`"Stop"`, `"Other"`, "Stop", 0},
		{`"Notification"`, `"Other"`, "Notification", 24*time.Hour - time.Minute},
		{"24h0m0s || true", "10m || true", "", 9 * time.Minute},
		{`true","timeout":86400`, `true","timeout":60`, "", time.Minute},
	} {
		f := fileWith(t, "claude", `{"a":1}`)
		check.Must(f.Install(usual()))
		check.NoError(t, os.WriteFile(f.Path, []byte(strings.ReplaceAll(textOf(f), c.old, c.edited)), 0o600))
		if status := check.Must(f.Inspect()); status.Lacks != c.lacks || status.ReplyWait != c.wait || status.Fault != "" {
			t.Errorf("with %s: got %+v", c.edited, status)
		}
	}
}

const others = `{
    "zeta": 12345678901234567890.10,
    "hooks": {
        "BeforeTool": [
            {"matcher": "x", "hooks": [{"command": "other hook gemini"}, {"command": "lint && assent hook gemini"}]}
        ],
        "Stop": []
    },
    "alpha": "\u00e9 <é>"
}
`

func TestInstallIsIdempotentAndUninstallRestoresEveryByte(t *testing.T) {
	for name, c := range map[string]struct{ text, holds string }{
		"others' hooks": {others, "]},\n            {\n                \"matcher\": \".*\",\n"},
		"CRLF":          {strings.ReplaceAll(others, "\n", "\r\n"), "],\r\n        \"AfterTool\": [\r\n"},
		"tabs":          {"{\n\t\"a\": 1\n}", "1,\n\t\"hooks\": {\n\t\t\"BeforeTool\": [\n\t\t\t{\n"},
		"one line":      {`{"a":1}`, `{"a":1,"hooks":{"BeforeTool":[{"matcher"`},
		"nothing":       {"{}\n", "{\n  \"hooks\": {\n    \"BeforeTool\""},
		"comments":      {"// mine\n{\n  /* a */\n  \"a\": 1 // one\n}\n", "\"a\": 1, // one\n  \"hooks\""},
		"only comments": {"{\n  // none yet\n}\n", "// none yet\n  \"hooks\""},
	} {
		f := fileWith(t, "gemini", c.text)
		first, installed := check.Must(f.Install(usual())), textOf(f)
		if again := check.Must(f.Install(usual())); !first || again || textOf(f) != installed || !strings.Contains(installed, c.holds) {
			t.Errorf("%s: changed %v, then %v:\n%s", name, first, again, installed)
		}
		if strings.Contains(c.text, "\r") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
			t.Errorf("%s: the line ends are mixed", name)
		}
		if first, again := check.Must(f.Uninstall()), check.Must(f.Uninstall()); !first || again || textOf(f) != c.text {
			t.Errorf("%s: changed %v, then %v:\n%s", name, first, again, textOf(f))
		}
		if status := check.Must(f.Inspect()); status != (settings.Status{}) {
			t.Errorf("%s: got %+v", name, status)
		}
	}
}

func TestEarlierAndHandWrittenHooksAreReplaced(t *testing.T) {
	f := fileWith(t, "claude", `{"hooks": {
  "PreCompact": [{"hooks": [{"command": "\"$HOME/bin/assent\" hook claude"}]}],
  "PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "assent --home /old hook claude"}, {"command": "lint"}]}]}}`)
	check.Must(f.Install(settings.Command{Program: "/old/renamed", Timeout: time.Hour}))
	check.Must(f.Install(usual()))
	if text := textOf(f); strings.Count(text, "hook claude") != 9 || strings.Contains(text, "old") || strings.Contains(text, "PreCompact") || !strings.Contains(text, `"lint"`) {
		t.Error(text)
	}
}

func TestAFileThatTheAgentCouldNotReadIsLeftAlone(t *testing.T) {
	for text, cause := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":       "line 3",
		"{\n\"a\": [1,\n]}":            "line 2 has a comma",
		"{} // mine\n":                 "comments",
		`{"hooks": {}, "hooks": {}}`:   "duplicate key",
		"{\"a\": \"caf\xe9\"}":         "UTF-8",
		`[]`:                           "JSON object",
		`{"hooks": []}`:                `"hooks" is not an object`,
		`{"hooks": {"PostToolUse":1}}`: `"hooks.PostToolUse" is not a list`,
		strings.Repeat("[", 1<<20):     "nested too deeply",
		strings.Repeat(" ", 17<<20):    "larger than 16 MiB",
	} {
		f := fileWith(t, "claude", text)
		if _, err := f.Install(usual()); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), f.Path) || textOf(f) != text {
			t.Errorf("%.40q: got %v, want %q", text, err, cause)
		}
	}
}

func TestAByteOrderMarkIsDropped(t *testing.T) {
	clean := fileWith(t, "codex", others)
	check.Must(clean.Install(usual()))
	for _, text := range []string{"\uFEFF" + others, check.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(others))} {
		f := fileWith(t, "codex", text)
		if check.Must(f.Uninstall()) || textOf(f) != text {
			t.Error("a file with no hook was rewritten")
		}
		if check.Must(f.Install(usual())); textOf(f) != textOf(clean) {
			t.Errorf("got %q", textOf(f))
		}
	}
}

func TestALinkAndAModeAreKept(t *testing.T) {
	target := fileWith(t, "claude", "")
	link := settings.File{Agent: target.Agent, Path: filepath.Join(t.TempDir(), "link.json")}
	check.NoError(t, os.Chmod(target.Path, 0o664))
	check.NoError(t, os.Symlink(target.Path, link.Path))
	check.Must(link.Install(usual()))
	beside := check.Must(os.ReadDir(filepath.Dir(target.Path)))
	if check.Must(os.Readlink(link.Path)) != target.Path || check.Must(os.Stat(target.Path)).Mode() != 0o664 || check.Must(target.Inspect()).Program == "" || len(beside) != 1 {
		t.Errorf("got %v, holding %s", beside, textOf(target))
	}
	check.NoError(t, os.Remove(target.Path))
	if _, err := link.Install(usual()); err == nil || !strings.Contains(err.Error(), "leads nowhere") {
		t.Errorf("got %v", err)
	}
}

func TestTheCommandSurvivesAShellAndFailsClosed(t *testing.T) {
	dir := filepath.Join(t.TempDir(), `it's $HOME "a" ;b`)
	program, project := filepath.Join(dir, "assent"), "$(touch x) ${A} `y` \\ *\n"
	check.NoError(t, os.Mkdir(dir, 0o700))
	check.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\nprintf '%s|' \"$@\"\n"), 0o700))
	f := fileWith(t, "gemini", "")
	check.Must(f.Install(settings.Command{Program: program, Flags: []string{"--project", project}, Timeout: time.Hour}))
	if text := textOf(f); strings.Contains(text, "$HOME") || strings.Contains(text, "${") || check.Must(f.Inspect()).Program != program {
		t.Errorf("an agent would expand a variable in %s", text)
	}
	run := func(event string) (string, int) {
		shell := exec.CommandContext(t.Context(), "sh", "-c", lastHandlers(t, f)[event].Command)
		shell.Dir = dir
		output, _ := shell.CombinedOutput()
		return string(output), shell.ProcessState.ExitCode()
	}
	if output, status := run("BeforeTool"); output != "hook|gemini|--project|"+project+"|--agent-timeout|1h0m0s|" || status != 0 {
		t.Errorf("got %q, and status %d", output, status)
	}
	for _, damage := range []func() error{
		func() error { return os.WriteFile(program, []byte("#!/bin/sh\nkill -9 $$\n"), 0o700) },
		func() error { return os.Remove(program) },
	} {
		check.NoError(t, damage())
		output, before := run("BeforeTool")
		if _, after := run("AfterTool"); before != 2 || after != 0 || !strings.Contains(output, "Assent blocked this call") {
			t.Errorf("got %q; status %d before the call, and %d after", output, before, after)
		}
	}
}

func TestInspectFindsWhatWouldLetACallThrough(t *testing.T) {
	for _, c := range []struct{ agent, old, edited, fault string }{
		{"claude", `"PermissionRequest"`, `"Other"`, "no hook for PermissionRequest"},
		{"claude", `"a"`, `"disableAllHooks"`, "disableAllHooks"},
		{"gemini", `"a": true`, `"hooksConfig": {"enabled": false}`, "hooksConfig.enabled"},
		{"claude", `".*"`, `"Bash"`, "matcher"},
		{"cursor", `"command"`, `"matcher": "Shell", "command"`, "matcher"},
		{"gemini", "86400000", "86400", "shorter"},
		{"codex", `"timeout"`, `"other"`, "shorter"},
	} {
		f := fileWith(t, c.agent, `{"a": true}`)
		check.Must(f.Install(usual()))
		check.NoError(t, os.WriteFile(f.Path, []byte(strings.ReplaceAll(textOf(f), c.old, c.edited)), 0o600))
		if status := check.Must(f.Inspect()); !strings.Contains(status.Fault, c.fault) {
			t.Errorf("got %+v, want %q", status, c.fault)
		}
	}
}

func TestWhereTheUsersSettingsAre(t *testing.T) {
	t.Setenv("HOME", "/u")
	for value, want := range map[string]string{
		"":   "/u/.claude/settings.json /u/.codex/hooks.json /u/.gemini/settings.json /u/.cursor/hooks.json ",
		"/e": "/e/settings.json /e/hooks.json /e/.gemini/settings.json /u/.cursor/hooks.json ",
	} {
		for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"} {
			t.Setenv(name, value)
		}
		var got string
		for _, agent := range hook.Agents() {
			got += check.Must(settings.ForUser(agent)).Path + " "
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
