package hook_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheRootIsNotTheModelsChoice(t *testing.T) {
	const project, cwd = "/home/user/project", `"cwd": "/home/user/project"`
	for event, change := range map[string][]string{
		"claude-PreToolUse": {cwd, `"cwd": "/etc"`}, "codex-PreToolUse": {cwd, `"cwd": "/etc"`},
		"codex-PermissionRequest": {cwd, `"cwd": "/etc"`}, "cursor-preToolUse": {`"cwd"`, `"cwd": "/etc", "other"`},
		"gemini-BeforeTool": {`"command"`, `"dir_path": "/etc", "command"`},
	} {
		gate := passing()
		h := hookOf(agentOf(event), gate)
		h.Dir, h.ProjectDir = "/etc", "/etc"
		switch h.Agent.Name {
		case "claude":
			h.ProjectDir = project
		case "codex":
			h.Dir = project
		}
		h.Answer(t.Context(), strings.NewReader(recorded(t, event, change...)))
		if len(gate.events) != 1 || gate.events[0].Root != project {
			t.Errorf("%s: sent %+v, want the root %s", event, gate.events, project)
		}
	}
}

func TestTheRootIsSpelledAsTheCallSpellsIt(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Skip(err)
	}
	gate := passing()
	h := hookOf("codex", gate)
	h.Dir = link
	h.Answer(t.Context(), strings.NewReader(recorded(t, "codex-PreToolUse", "/home/user/project", filepath.ToSlash(dir)+"/web")))
	if got := gate.events[0].Root; got != dir {
		t.Errorf("the root is %s, want %s", got, dir)
	}
}
