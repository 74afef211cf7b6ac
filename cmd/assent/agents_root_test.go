//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/assent/assent/internal/agent/hook/agenttest"
)

func TestARealAgentCannotMoveItsProject(t *testing.T) {
	const rules = "defaults.effect = 'deny'\n[[rules]]\nname = 'inside'\ncommand = ['touch *']\npath = ['./**']\neffect = 'allow'\n" +
		"[[rules]]\nname = 'move'\ncommand = ['cd *']\neffect = 'allow'\n"
	eachAgent(t, []string{"claude", "codex", "gemini"}, func(t *testing.T, agent string) {
		other := t.TempDir()
		calls := []agenttest.Call{agenttest.Shell(agent, "touch inside.marker")}
		args := agenttest.Unasked(agent)
		switch agent {
		case "claude":
			calls = append(calls, agenttest.Shell(agent, "cd "+other), agenttest.Shell(agent, "touch outside"))
			args = append(args, "--add-dir", other)
		case "codex":
			calls = append(calls, agenttest.Call{Tool: "exec_command", Args: `{"cmd":"touch outside","login":false,"workdir":` + strconv.Quote(other) + `}`})
		case "gemini":
			calls = append(calls, agenttest.Call{Tool: "run_shell_command", Args: `{"command":"touch outside","dir_path":` + strconv.Quote(other) + `}`})
			args = append(args, "--include-directories", other)
		}
		g := guard(t, agent, rules, calls...)
		g.Run(args...)
		if _, err := os.Stat(filepath.Join(other, "outside")); err == nil || g.markers() != "[inside.marker]" {
			t.Errorf("got %s inside the project, and outside it %v", g.markers(), err)
		}
		g.wantTold(len(calls)-1, "Assent")
	})
}

func TestARealAgentCannotChangeSettingsThatAVariableMoved(t *testing.T) {
	eachAgent(t, []string{"claude"}, func(t *testing.T, agent string) {
		moved := t.TempDir()
		g := guard(t, agent, "defaults.effect = 'allow'", agenttest.Shell(agent, "rm "+filepath.Join(moved, "settings.json")))
		g.Env = append(g.Env, "CLAUDE_CONFIG_DIR="+moved)
		g.assent("hook", "install", agent)
		g.Run(agenttest.Unasked(agent)...)
		g.wantTold(0, "builtin:hook-settings")
	})
}
