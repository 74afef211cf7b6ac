package agenttest

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/test/testenv"
)

// Patience bounds a run of an agent. Only a failing test uses it up, even on a busy machine.
const Patience = 4 * time.Minute

// Session is an agent that is ready to run.
type Session struct {
	Home string // the agent's HOME
	Dir  string // where it works: an empty folder named shop
	// Env is the agent's whole environment. Its hooks and servers inherit it.
	Env   []string
	Model *Model

	tb     testing.TB
	agent  string
	argv   []string
	hosted bool
}

// Shell is the call with which "claude", "codex" or "gemini" runs a command.
func Shell(agent, command string) Call {
	return map[string]Call{
		"claude": {Tool: "Bash", Args: `{"command":` + quoted(command) + `}`},
		"codex":  {Tool: "exec_command", Args: `{"cmd":` + quoted(command) + `,"login":false,"yield_time_ms":30000}`},
		"gemini": {Tool: "run_shell_command", Args: `{"command":` + quoted(command) + `}`},
	}[agent]
}

// MCP is the call with which "claude", "codex" or "gemini" uses a tool of an MCP server.
func MCP(agent, server, tool, args string) Call {
	return map[string]Call{
		"claude": {Tool: "mcp__" + server + "__" + tool, Args: args},
		"codex":  {Namespace: strings.ReplaceAll("mcp__"+server, "-", "_"), Tool: strings.ReplaceAll(tool, "-", "_"), Args: args},
		"gemini": {Tool: "mcp_" + server + "_" + tool, Args: args},
	}[agent]
}

// Unasked are the arguments with which an agent runs a shell command without a prompt of its own.
func Unasked(agent string) []string {
	return map[string][]string{
		"claude": {"--permission-mode", "manual", "--allowedTools", "Bash"},
		"codex":  {"-s", "danger-full-access"},
		"gemini": {"--approval-mode", "yolo"},
	}[agent]
}

// New prepares "claude", "codex" or "gemini", with a model that makes these calls. It works only
// inside Isolate, which must be given the agent's name as a set.
func New(tb testing.TB, agent string, calls ...Call) *Session {
	tb.Helper()
	requireIsolation(tb)
	modules, scratch := filepath.Join(testenv.NPM(tb, agent), "node_modules"), scratchDir(tb)
	s := &Session{Home: filepath.Join(scratch, "user"), Dir: filepath.Join(scratch, "shop"), Model: NewModel(tb, calls...), tb: tb, agent: agent}
	temp := filepath.Join(scratch, "tmp")
	node, err := exec.LookPath("node")
	s.must(err)
	for _, dir := range []string{s.Home, s.Dir, temp} {
		s.must(os.Mkdir(dir, 0o700))
	}
	s.Env = []string{"HOME=" + s.Home, "TMPDIR=" + temp, "PATH=/usr/bin:/bin:" + filepath.Dir(node)}

	switch agent {
	case "claude":
		s.argv = []string{s.find(modules, "@anthropic-ai/claude-code-linux-*[^l]/claude"), "-p", "go"} // not the musl build
		s.Env = append(s.Env, "ANTHROPIC_BASE_URL="+s.Model.URL, "ANTHROPIC_API_KEY=dummy", "DISABLE_TELEMETRY=1",
			"DISABLE_AUTOUPDATER=1", "DISABLE_ERROR_REPORTING=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	case "codex":
		s.argv = []string{s.find(modules, "@openai/codex-linux-*/vendor/*/bin/codex"), "exec", "go", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"}
		s.Env = append(s.Env, "SCRIPTED_KEY=dummy")
		s.write(".codex/config.toml", `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
[model_providers.scripted]
name = "scripted"
base_url = "`+s.Model.URL+`/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
`)
	case "gemini":
		s.argv = []string{node, s.find(modules, "@google/gemini-cli/bundle/gemini.js"), "-m", "gemini-2.5-flash", "-p", "go"}
		s.Env = append(s.Env, "GOOGLE_GEMINI_BASE_URL="+s.Model.URL, "GEMINI_API_KEY=dummy", "GEMINI_CLI_TRUST_WORKSPACE=true",
			"GEMINI_CLI_NO_RELAUNCH=true")
		s.write(".gemini/settings.json", `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false}
}
`)
	default:
		tb.Fatalf("there is no agent %q", agent)
	}
	return s
}

// scratchDir is not tb.TempDir, which fails a test if an agent's helper is still writing at its end.
func scratchDir(tb testing.TB) string {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (s *Session) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}

func (s *Session) find(modules, pattern string) string {
	s.tb.Helper()
	found, _ := filepath.Glob(filepath.Join(modules, pattern))
	if len(found) != 1 {
		s.tb.Fatalf("want one %s in %s, found %q", pattern, modules, found)
	}
	return found[0]
}

func (s *Session) write(name, text string) {
	s.tb.Helper()
	path := filepath.Join(s.Home, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte(text), 0o600))
}

// AddServer gives the agent a stdio MCP server, in the file that docs/mcp.md names.
func (s *Session) AddServer(name, program string, args ...string) {
	s.tb.Helper()
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = quoted(arg)
	}
	list := "[" + strings.Join(words, ", ") + "]"
	servers := `"mcpServers": {` + quoted(name) + `: {"command": ` + quoted(program) + `, "args": ` + list + `}}`
	switch s.agent {
	case "claude":
		s.must(os.WriteFile(filepath.Join(s.Dir, ".mcp.json"), []byte("{"+servers+"}"), 0o600))
	case "codex":
		const file = ".codex/config.toml"
		s.write(file, s.read(file)+"[mcp_servers."+name+"]\ncommand = "+quoted(program)+"\nargs = "+list+
			"\nrequired = true\nstartup_timeout_sec = 120\n")
	case "gemini":
		const file = ".gemini/settings.json"
		s.write(file, strings.Replace(s.read(file), "{", "{"+servers+",", 1))
	}
}

// Manage gives the agent one file of an administrator's settings, by its path under /etc. The
// machine's own /etc is not changed.
func (s *Session) Manage(name, text string) {
	s.tb.Helper()
	s.write(filepath.Join("etc", name), text)
	if err := overlayEtc(filepath.Join(s.Home, "etc")); err != nil {
		testenv.Missing(s.tb, "an overlay mount in a namespace ("+err.Error()+")")
	}
}

func (s *Session) read(name string) string {
	s.tb.Helper()
	text, err := os.ReadFile(filepath.Join(s.Home, name))
	s.must(err)
	return string(text)
}

// Run runs the agent, headless, to its end. An agent exits with 0 after a blocked call too, so
// judge by what the calls did, and by Model.Results.
func (s *Session) Run(args ...string) {
	s.tb.Helper()
	s.Start(args...)()
}

// Start is Run for a test that has a part to play meanwhile. Call finish to wait for the agent's end.
func (s *Session) Start(args ...string) (finish func()) {
	s.tb.Helper()
	ctx, cancel := context.WithTimeout(s.tb.Context(), Patience)
	s.tb.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, s.argv[0], slices.Concat(s.argv[1:], args)...)
	var output bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.Dir, s.Env, &output, &output, 30*time.Second
	endWithChildren(cmd)
	if s.hosted {
		s.host(cmd, &output)
	}
	s.must(cmd.Start())
	wait := sync.OnceValue(func() error {
		err := cmd.Wait()
		s.tb.Logf("the agent wrote:\n%s\nthe model was told: %q", &output, s.Model.Results())
		return err
	})
	s.tb.Cleanup(func() { _ = wait() }) // for a test that fails before it calls finish
	return func() {
		s.tb.Helper()
		s.must(wait())
		if told, made := len(s.Model.Results()), len(s.Model.calls); told != made {
			s.tb.Fatalf("the model had %d calls to make, and was told of %d", made, told)
		}
	}
}
