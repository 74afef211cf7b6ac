//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/assent/assent/internal/agent/hook/agenttest"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

// The hyphen matters: Codex spells it otherwise.
const fileServer = "shop-files"

// addProxy follows docs/mcp.md, with the server installed beforehand in place of npx.
func (g *guardedAgent) addProxy(flags ...string) {
	program, err := exec.LookPath("assent")
	check.NoError(g.t, err)
	server := filepath.Join(testenv.NPM(g.t, "mcp"), "node_modules", ".bin", "mcp-server-filesystem")
	home := filepath.Join(g.t.TempDir(), "home") // Gemini would expand the variable in the real one's name
	check.NoError(g.t, os.Symlink(g.home, home))
	g.AddServer(fileServer, program, slices.Concat([]string{"mcp", "proxy", "--home", home, "--name", fileServer}, flags, []string{"--", server, g.Dir})...)
}

func writeMarker(agent, name string) agenttest.Call {
	return agenttest.MCP(agent, fileServer, "write_file", `{"path":"`+name+`.marker","content":"hi"}`)
}

func eachAgentWithAServer(t *testing.T, test func(t *testing.T, agent string)) {
	for _, agent := range []string{"claude", "codex", "gemini"} {
		t.Run(agent, func(t *testing.T) {
			agenttest.Isolate(t, []string{agent, "mcp"}, func(t *testing.T) { test(t, agent) })
		})
	}
}

func TestARealAgentWorksThroughTheProxy(t *testing.T) {
	eachAgentWithAServer(t, func(t *testing.T, agent string) {
		g := guard(t, agent, "[[rules]]\nname = 'read-files'\nwhen = 'annotations.readOnlyHint == true'\neffect = 'allow'\n",
			writeMarker(agent, "approved"), writeMarker(agent, "denied"), agenttest.MCP(agent, fileServer, "read_text_file", `{"path":"note"}`))
		g.assent("hook", "uninstall", agent)
		g.addProxy("--project", "shop")
		check.NoError(g.t, os.WriteFile(filepath.Join(g.Dir, "note"), []byte("from the shop"), 0o600))
		g.comment = "then tell Ben"
		requests := g.runWithAna(map[string][]string{
			"claude": {"--permission-mode", "manual", "--allowedTools", "mcp__" + fileServer},
			"codex":  {"-c", "mcp_servers." + fileServer + `.default_tools_approval_mode="approve"`},
			"gemini": agenttest.Unasked(agent),
		}[agent]...)
		g.want("[approved.marker]", requests, "shop approved person succeeded", "shop denied person", "shop approved rule succeeded")
		g.wantTold(0, "Successfully wrote")
		g.wantHeardOnce(g.comment)
		g.wantTold(1, "use staging")
		g.wantTold(2, "from the shop")
	})
}

func TestARealAgentWithTheHookAndTheProxyAsksOnce(t *testing.T) {
	eachAgentWithAServer(t, func(t *testing.T, agent string) {
		g := guard(t, agent, "", writeMarker(agent, "approved"), writeMarker(agent, "denied"))
		g.addProxy()
		g.comment = "then tell Ben"
		args := withPrompts(agent)
		if agent == "gemini" {
			args = agenttest.Unasked(agent)
		}
		g.want("[approved.marker]", g.runWithAna(args...), "shop approved person succeeded", "shop denied person")
		g.wantHeardOnce(g.comment)
	})
}
