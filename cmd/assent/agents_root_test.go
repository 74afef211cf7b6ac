//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/assent/assent/internal/hook/agenttest"
	"github.com/assent/assent/internal/testenv"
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

// The set-up is the one in docs/mcp.md, with the server installed beforehand in place of npx.
func TestARealAgentWorksThroughTheProxy(t *testing.T) {
	agenttest.Isolate(t, []string{"claude", "mcp"}, func(t *testing.T) {
		write := func(name string) agenttest.Call {
			return agenttest.Call{Tool: "mcp__files__write_file", Args: `{"path":"` + name + `.marker","content":"hi"}`}
		}
		g := guard(t, "claude", "[[rules]]\nname = 'read-files'\nwhen = 'annotations.readOnlyHint == true'\neffect = 'allow'\n",
			write("approved"), write("denied"), agenttest.Call{Tool: "mcp__files__read_text_file", Args: `{"path":"note"}`})
		g.assent("hook", "uninstall", "claude")
		program, err := exec.LookPath("assent")
		g.must(err)
		server := filepath.Join(testenv.NPM(t, "mcp"), "node_modules", ".bin", "mcp-server-filesystem")
		args := []string{"mcp", "proxy", "--home", g.home, "--project", "shop", "--name", "files", "--", server, g.Dir}
		for i, arg := range args {
			args[i] = strconv.Quote(arg)
		}
		g.must(os.WriteFile(filepath.Join(g.Dir, "note"), []byte("from the shop"), 0o600))
		g.must(os.WriteFile(filepath.Join(g.Dir, ".mcp.json"),
			[]byte(`{"mcpServers": {"files": {"command": `+strconv.Quote(program)+`, "args": [`+strings.Join(args, ",")+`]}}}`), 0o600))
		requests := g.runWithAna("--permission-mode", "manual", "--allowedTools", "mcp__files")
		g.want("[approved.marker]", requests, "shop approved person succeeded", "shop denied person", "shop approved rule succeeded")
		g.wantTold(1, "use staging")
		g.wantTold(2, "from the shop")
	})
}
