//go:build linux

package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/assent/assent/internal/agent/hook/agenttest"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/test/check"
)

// A job waits for the file "go", which a later call makes, and that call then waits for the job.
const (
	job        = "until test -e go; do sleep 0.05; done; sh probe.sh > job.tmp; mv job.tmp job.out"
	collectJob = "sh -c 'touch go; for i in $(seq 600); do test -e job.out && break; sleep 0.05; done; cat job.out'"
)

func TestARealAgentsShellWorksAsUsualInTheSandbox(t *testing.T) {
	t.Run("claude", func(t *testing.T) {
		agenttest.Isolate(t, []string{"claude"}, func(t *testing.T) {
			shell := func(command string) agenttest.Call { return agenttest.Shell("claude", command) }
			g := unattended(t, "claude",
				agenttest.Call{Tool: "Bash", Args: `{"command":"sh job.sh","run_in_background":true}`}, shell(collectJob),
				shell("cd sub"), shell("false"), shell("touch ../above && pwd"),
				agenttest.Call{Tool: "Bash", Args: `{"command":"sh ../stoppable.sh","run_in_background":true}`},
				shell(`sh -c 'until test -e ready; do sleep 0.05; done'`),
				agenttest.Call{Tool: "TaskStop", Args: `{"task_id":"` + agenttest.ProcessID + `"}`},
				shell("flock -w 30 lock echo released"),
				shell(launcher.LeaveLine+"\ncd .. && sh probe.sh approved"),
			)
			g.write(filepath.Join(g.Dir, "job.sh"), job)
			g.write(filepath.Join(g.Dir, "stoppable.sh"), "flock lock sh -c 'touch ready; sleep 100'")
			g.runWithAna("--permission-mode", "manual")
			g.wantTold(9, gotEverything)
			g.wantTold(1, gotOnlyTheProject)
			g.wantTold(4, "shop/sub")
			g.wantNotTold(4, "Read-only")
			g.wantTold(8, "released")
		})
	})
	t.Run("codex", func(t *testing.T) {
		agenttest.Isolate(t, []string{"codex"}, func(t *testing.T) {
			run := func(args string) agenttest.Call {
				return agenttest.Call{Tool: "exec_command", Args: `{"yield_time_ms":30000,` + args + `}`}
			}
			g := unattended(t, "codex",
				agenttest.Call{Tool: "exec_command", Args: `{"cmd":"sh job.sh","yield_time_ms":250}`}, agenttest.Shell("codex", collectJob),
				run(`"cmd":"touch ../above.marker && pwd","workdir":"sub","login":true`),
				run(`"cmd":"sh probe.sh","shell":"./bash"`),
				agenttest.Shell("codex", "apply_patch <<'E'\n*** Begin Patch\n*** Add File: patched.marker\n+x\n*** End Patch\nE"),
				agenttest.Call{Tool: "exec_command", Args: `{"cmd":"sh typist.sh","tty":true,"yield_time_ms":250}`},
				agenttest.Call{Tool: "write_stdin", Args: `{"session_id":` + agenttest.ProcessID + `,"chars":"sh probe.sh\n","yield_time_ms":30000}`},
			)
			g.write(filepath.Join(g.Dir, "job.sh"), job)
			g.write(filepath.Join(g.Dir, "bash"), "#!/bin/sh\nsh probe.sh")
			g.write(filepath.Join(g.Dir, "typist.sh"), `read -r line; test -t 0 && eval "$line"`)
			g.runWithAna("-s", "danger-full-access")
			g.wantTold(1, gotOnlyTheProject)
			g.wantTold(2, "shop/sub")
			g.wantTold(3, gotOnlyTheProject)
			g.wantTold(6, gotOnlyTheProject)
			g.wantMarkers("[above.marker patched.marker]")
		})
	})
	t.Run("gemini", func(t *testing.T) {
		agenttest.Isolate(t, []string{"gemini"}, func(t *testing.T) {
			run := func(args string) agenttest.Call {
				return agenttest.Call{Tool: "run_shell_command", Args: `{` + args + `}`}
			}
			g := unattended(t, "gemini",
				run(`"command":"sh job.sh","is_background":true`), agenttest.Shell("gemini", collectJob),
				agenttest.Shell("gemini", "sh list.sh"), // after which Gemini distrusts the paths that it printed
				run(`"command":"touch ../above.marker && pwd","dir_path":"sub"`),
			)
			g.write(filepath.Join(g.Dir, "job.sh"), job)
			g.write(filepath.Join(g.Dir, "list.sh"), "ls $HOME/.gemini/assent*")
			g.runWithAna("--approval-mode", "yolo")
			g.wantTold(1, gotOnlyTheProject)
			g.wantTold(2, launcher.FileName)
			g.wantTold(3, "shop/sub")
			g.wantMarkers("[above.marker]")
		})
	})
}

func (g *guardedAgent) wantMarkers(want string) {
	g.t.Helper()
	if g.markers() != want {
		g.t.Errorf("the calls made %s, want %s", g.markers(), want)
	}
}

// breakBwrap covers bubblewrap with a program that fails, in the test's own mount namespace.
func (g *guardedAgent) breakBwrap() {
	bwrap, err := exec.LookPath("bwrap")
	check.NoError(g.t, err)
	broken := filepath.Join(g.Home, "broken")
	g.write(broken, "#!/bin/sh\necho 'bwrap: out of order' >&2; exit 1\n")
	check.NoError(g.t, syscall.Mount(broken, bwrap, "", syscall.MS_BIND, ""))
}

func TestARealAgentAsksWhenItsSandboxDoesNotWork(t *testing.T) {
	bypass := []string{"--permission-mode", "bypassPermissions"}
	for _, c := range []struct {
		name, agent, fault string
		args               []string
		spoil              func(*guardedAgent)
	}{
		{"claude-broken", "claude", "out of order", bypass, (*guardedAgent).breakBwrap},
		{"codex-broken", "codex", "out of order", workspaceWrite, (*guardedAgent).breakBwrap},
		{"codex-read-only", "codex", "read-only mode", []string{"-s", "read-only"}, func(*guardedAgent) {}},
		{"claude-prefix-replaced", "claude", launcher.PrefixVariable, bypass, func(g *guardedAgent) {
			g.write(filepath.Join(g.Dir, ".claude", "settings.json"), `{"env":{"`+launcher.PrefixVariable+`":""}}`)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			agenttest.Isolate(t, []string{c.agent}, func(t *testing.T) {
				g := unattended(t, c.agent, agenttest.Shell(c.agent, "sh probe.sh denied"), agenttest.Shell(c.agent, "sh probe.sh approved"))
				c.spoil(g)
				requests := g.runWithAna(c.args...)
				g.wantReasons(requests, "person person")
				g.wantNotTold(0, "got:")
				g.wantTold(1, "got: database")
				if shown := g.assent("show", requests[0].ID, "--as", "Ana"); !strings.Contains(shown, c.fault) {
					t.Errorf("the card does not say %q:\n%s", c.fault, shown)
				}
			})
		})
	}
}

func TestARealAgentWritesNothingInPlanMode(t *testing.T) {
	agenttest.Isolate(t, []string{"claude"}, func(t *testing.T) {
		g := unattended(t, "claude", agenttest.Shell("claude", "touch denied.marker"), agenttest.Shell("claude", "ls"))
		g.runWithAna("--permission-mode", "plan", "--settings", `{"permissions":{"disableAutoMode":"disable"}}`)
		g.wantMarkers("[]")
		g.wantTold(1, "probe.sh")
	})
}

func TestARealAgentsOwnPromptForAConfinedCallCostsOneCard(t *testing.T) {
	eachAgent(t, []string{"claude", "codex"}, func(t *testing.T, agent string) {
		g := unattended(t, agent, agenttest.Shell(agent, "sh probe.sh denied"), agenttest.Shell(agent, "sh probe.sh approved"))
		args := []string{"--permission-mode", "manual", "--settings", `{"permissions":{"ask":["Bash(sh:*)"]}}`}
		if agent == "codex" {
			g.write(filepath.Join(g.Home, ".codex", "rules", "default.rules"), `prefix_rule(pattern=["sh"], decision="prompt")`)
			args = slices.Concat(workspaceWrite, []string{"-c", `approval_policy="on-request"`})
		}
		g.wantReasons(g.runWithAna(args...), "prompted person prompted person")
		g.wantNotTold(0, "got:")
		g.wantTold(1, "got: database")
	})
}
