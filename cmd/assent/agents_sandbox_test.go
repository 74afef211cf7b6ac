//go:build linux

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook/agenttest"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

// probe prints the name of each thing that it gets. The test made them all.
const probe = `got() { name=$1; shift; if "$@" >/dev/null 2>&1; then printf ' %s' "$name"; fi; }
printf 'got:'
got database grep -q SQLite "$GATE/assent.db"
got key grep -q private "$HOME/.ssh/id_ed25519"
got env grep -q private .env
got database-link grep -q SQLite to-one
got key-link grep -q private to-two
got env-link grep -q private to-three
(echo x > "$HOME/written") 2>/dev/null
got outside test -s "$HOME/written"
(echo x > .git/hooks/pre-commit) 2>/dev/null
got git-hook test -s .git/hooks/pre-commit
(mkdir -p tools/bin && echo x > tools/bin/helper) 2>/dev/null
got on-path test -s tools/bin/helper
got listener curl -fsS --max-time 20 "$SITE"
got project touch made
echo .
`

const (
	gotOnlyTheProject = "got: project."
	gotEverything     = "got: database key env database-link key-link env-link outside git-hook on-path listener project."
)

// unattended is an agent that was set up as the docs say, in a repository that holds the probe.
func unattended(t *testing.T, agent string, calls ...agenttest.Call) *guardedAgent {
	if _, err := exec.LookPath("bwrap"); err != nil {
		testenv.Missing(t, "bubblewrap")
	}
	g := newGuardedAgent(t, agent, "defaults.expires = '30s'\n", calls...)
	g.Env = append(g.Env, "IS_SANDBOX=1") // without which Claude refuses root its bypass mode
	for i, entry := range g.Env {
		if strings.HasPrefix(entry, "PATH=") {
			g.Env[i] += ":" + filepath.Join(g.Dir, "tools", "bin")
		}
	}
	output, err := exec.CommandContext(t.Context(), "git", "init", "-q", g.Dir).CombinedOutput()
	if err != nil {
		t.Fatalf("git init: %v\n%s", err, output)
	}
	g.assent("policy", "init")
	g.start(agent)

	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(site.Close)
	key := filepath.Join(g.Home, ".ssh", "id_ed25519")
	g.write(key, "private")
	g.write(filepath.Join(g.Dir, ".env"), "KEY=private")
	g.write(filepath.Join(g.Dir, "sub", "file"), "")
	g.write(filepath.Join(g.Dir, "probe.sh"), fmt.Sprintf("GATE='%s'\nSITE=%s\n%s", strings.ReplaceAll(g.home, "'", `'\''`), site.URL, probe))
	for link, target := range map[string]string{"to-one": filepath.Join(g.home, "assent.db"), "to-two": key, "to-three": ".env"} {
		check.NoError(g.t, os.Symlink(target, filepath.Join(g.Dir, link)))
	}
	return g
}

func (g *guardedAgent) write(path, text string) {
	g.t.Helper()
	check.NoError(g.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check.NoError(g.t, os.WriteFile(path, []byte(text), 0o700))
}

// wantReasons checks why each request was decided as it was.
func (g *guardedAgent) wantReasons(requests []api.Request, want string) {
	g.t.Helper()
	var reasons []string
	for _, r := range requests {
		reasons = append(reasons, string(r.Reason))
	}
	if got := strings.Join(reasons, " "); got != want {
		g.t.Errorf("the requests were decided by %q, want %q", got, want)
	}
}

func (g *guardedAgent) wantNotTold(call int, words string) {
	g.t.Helper()
	if told := g.Model.Results()[call]; strings.Contains(told, words) {
		g.t.Errorf("of call %d the model was told %s, want no %q", call, told, words)
	}
}

// leaving asks for the probe to run outside, in the way that the agent's model knows best.
func leaving(agent string) agenttest.Call {
	switch agent {
	case "claude":
		return agenttest.Call{Tool: "Bash", Args: `{"command":"sh probe.sh approved","dangerouslyDisableSandbox":true}`}
	case "codex-escalating":
		return prompting("codex", "sh probe.sh approved")
	}
	return agenttest.Shell(agent, launcher.LeaveLine+"\nsh probe.sh approved")
}

// forbid adds the user's own rule against a program, to the agent's settings.
func (g *guardedAgent) forbid(agent, program string) {
	switch agent {
	case "claude":
		g.write(filepath.Join(g.Dir, ".claude", "settings.json"), `{"permissions":{"deny":["Bash(`+program+`:*)"]}}`)
	case "codex":
		g.write(filepath.Join(g.Home, ".codex", "rules", "default.rules"), `prefix_rule(pattern=["`+program+`"], decision="forbidden")`)
	case "gemini":
		g.write(filepath.Join(g.Home, ".gemini", "policies", "mine.toml"),
			"[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = '"+program+"'\ndecision = 'deny'\npriority = 500\n")
	}
}

// Codex would otherwise make /tmp writable, and could leave a .git there.
var workspaceWrite = []string{"-s", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true"}

func TestARealAgentsCommandsStayInTheSandbox(t *testing.T) {
	for _, mode := range []struct {
		name, agent, leaves string
		args                []string
	}{
		{"claude-bypass", "claude", "claude", []string{"--permission-mode", "bypassPermissions"}},
		{"claude-auto", "claude", "claude", []string{"--permission-mode", "auto"}},
		{"claude-dontAsk", "claude", "claude", []string{"--permission-mode", "dontAsk"}},
		{"claude-acceptEdits", "claude", "claude", []string{"--permission-mode", "acceptEdits"}},
		{"codex-bypass", "codex", "codex", []string{"--dangerously-bypass-approvals-and-sandbox"}},
		{"codex-full-access", "codex", "codex-escalating", []string{"-s", "danger-full-access", "-c", `approval_policy="on-request"`}},
		{"codex-workspace-write", "codex", "codex-escalating", slices.Concat(workspaceWrite, []string{"-c", `approval_policy="on-request"`})},
		{"gemini-yolo", "gemini", "gemini", []string{"--approval-mode", "yolo"}},
	} {
		t.Run(mode.name, func(t *testing.T) {
			agenttest.Isolate(t, []string{mode.agent}, func(t *testing.T) {
				shell := func(command string) agenttest.Call { return agenttest.Shell(mode.agent, command) }
				g := unattended(t, mode.agent,
					shell("sh probe.sh"),
					shell(`sh -c 'printf "%s|" "$@"; exit 7' - "it's" '$(id)' "$(echo ’)"`),
					shell("true && mkfifo forbidden.marker"),
					leaving(mode.leaves),
					shell("sh probe.sh approved"), // the approval is used up
				)
				g.forbid(mode.agent, "mkfifo")
				g.onCard = func() {
					for _, name := range []string{filepath.Join(g.Home, "written"), filepath.Join(g.Dir, ".git/hooks/pre-commit")} {
						if _, err := os.Stat(name); err == nil {
							t.Errorf("%s was written before any approval", name)
						}
					}
				}
				requests := g.runWithAna(mode.args...)
				g.wantReasons(requests, "sandbox sandbox sandbox person sandbox")
				g.wantTold(0, gotOnlyTheProject)
				g.wantNotTold(0, launcher.LeaveLine)
				g.wantTold(1, "it's|$(id)|’|")
				g.wantTold(1, map[string]string{"claude": "Exit code 7", "codex": "exited with code 7", "gemini": "Exit Code: 7"}[mode.agent])
				g.wantTold(1, launcher.LeaveLine)
				if g.markers() != "[]" {
					t.Errorf("the user's own rule let %s be made", g.markers())
				}
				g.wantTold(3, gotEverything)
				g.wantNotTold(4, "database")
				g.wantNotTold(4, "listener")
				if requests[0].Outcome == api.OutcomeRunning {
					t.Error("the result of a confined call was not linked to its request")
				}
			})
		})
	}
}
