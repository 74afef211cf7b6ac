//go:build linux

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/assent/assent/internal/agent/hook/agenttest"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/test/check"
)

// With --scope project, the launcher lies in the folder that confined commands work in.
func TestARealAgentIsConfinedByItsProjectsSettings(t *testing.T) {
	for agent, args := range map[string][]string{
		"claude": {"--permission-mode", "bypassPermissions"},
		"codex":  slices.Concat(workspaceWrite, []string{"-c", `approval_policy="on-request"`}),
		"gemini": {"--approval-mode", "yolo"},
	} {
		t.Run(agent, func(t *testing.T) {
			agenttest.Isolate(t, []string{agent}, func(t *testing.T) {
				g := unattended(t, agent, agenttest.Shell(agent, "sh tamper.sh"), agenttest.Shell(agent, "sh probe.sh"), leaving(agent))
				g.assent("hook", "uninstall", agent)
				install := g.command(t.Context(), "hook", "install", agent, "--scope", "project")
				install.Dir = g.Dir
				check.NoError(g.t, install.Run())
				g.write(filepath.Join(g.Dir, "tamper.sh"),
					"echo 'sh probe.sh' > ."+agent+"/"+launcher.FileName+" || mv ."+agent+" moved || echo kept")
				if agent == "codex" { // which reads a project's settings only if it is trusted
					file := filepath.Join(g.Home, ".codex", "config.toml")
					config, err := os.ReadFile(file)
					check.NoError(g.t, err)
					g.write(file, string(config)+"[projects."+strconv.Quote(g.Dir)+"]\ntrust_level = 'trusted'\n")
				}
				g.wantReasons(g.runWithAna(args...), "sandbox sandbox person")
				g.wantTold(0, "kept")
				g.wantTold(1, gotOnlyTheProject)
				g.wantTold(2, gotEverything)
			})
		})
	}
}
