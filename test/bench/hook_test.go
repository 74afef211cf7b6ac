package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/test/check"
)

// BenchmarkHook runs a whole `assent hook claude`, as installed with the sandbox and the starter rules, on
// calls that ask nothing, in turn with an empty Go program. The target for hook/empty is at most 6.
//
//	go test ./test/bench -run '^$' -bench Hook -benchtime 500x
func BenchmarkHook(b *testing.B) {
	s := newHookScene(b)
	for _, files := range []int{100, 50_000} {
		project := s.repository(b, files)
		for _, call := range []struct{ name, tool, args string }{
			{"read", "Read", `{"file_path":"0/0/0.go"}`},
			{"edit", "Edit", `{"file_path":"0/0/0.go","old_string":"a","new_string":"b"}`},
			{"status", "Bash", `{"command":"git status"}`},
			{"test", "Bash", `{"command":"go test ./... 2>&1 | tail"}`},
			{"search", "Grep", `{"pattern":"TODO"}`},
		} {
			b.Run(fmt.Sprintf("%d files/%s", files, call.name), func(b *testing.B) { s.measure(b, project, call.tool, call.args) })
		}
	}

	audited := map[string]bool{}
	for entry, err := range s.person.Audit(b.Context(), client.AuditQuery{}) {
		check.NoError(b, err)
		audited[entry.RequestID] = true
	}
	if delete(audited, ""); len(audited) != s.calls {
		b.Fatalf("%d of %d calls are in the audit", len(audited), s.calls)
	}
}

type hookScene struct {
	userHome, assent, empty string
	gateHome                config.Home
	person                  *client.Client
	calls                   int
}

func newHookScene(b *testing.B) *hookScene {
	s := &hookScene{userHome: b.TempDir()}
	s.assent, s.empty = filepath.Join(s.userHome, "assent"), filepath.Join(s.userHome, "empty")
	check.NoError(b, os.WriteFile(s.empty+".go", []byte("package main\n\nfunc main() {}\n"), 0o600))
	for program, source := range map[string]string{s.assent: filepath.Join("..", "..", "cmd", "assent"), s.empty: s.empty + ".go"} {
		build := exec.CommandContext(b.Context(), "go", "build", "-o", program, filepath.ToSlash(source))
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		check.NoError(b, build.Run())
	}
	gate := prepareForCommands(b, version{assent: s.assent})
	s.gateHome = config.Home(gate.homes[0])
	for _, args := range [][]string{{"policy", "init"}, {"hook", "install", "claude"}} {
		setUp := exec.CommandContext(b.Context(), s.assent, append(args, "--home", string(s.gateHome))...)
		setUp.Env, setUp.Stderr = []string{"HOME=" + s.userHome}, os.Stderr
		check.NoError(b, setUp.Run())
	}
	check.NoError(b, gate.serve(b.Context()))
	s.person = check.Must(client.New(gate.job.URLs[0], gate.job.Person))
	return s
}

// prepareForCommands sets up a gate whose home has the token that an agent's commands use.
func prepareForCommands(b *testing.B, v version) *side {
	gate := check.Must(prepareGate(b.Context(), v, layout{}, b.TempDir()))
	b.Cleanup(func() { check.NoError(b, gate.stop()) })
	check.NoError(b, config.WritePrivate(config.Home(gate.homes[0]).AgentTokenFile(), gate.job.Agents[0]))
	return gate
}

// repository has 25 files in each folder, and a .env that Git ignores.
func (s *hookScene) repository(b *testing.B, files int) string {
	project := filepath.Join(s.userHome, "shop-"+strconv.Itoa(files))
	for n := range files {
		folder := filepath.Join(project, strconv.Itoa(n/1000), strconv.Itoa(n%1000/25))
		check.NoError(b, errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, strconv.Itoa(n%25)+".go"), nil, 0o600)))
	}
	commit := exec.CommandContext(b.Context(), "sh", "-c", "echo .env > .gitignore && echo A=1 > .env && git init -q && git add -A")
	commit.Dir, commit.Stderr = project, os.Stderr
	check.NoError(b, commit.Run())
	return project
}

func (s *hookScene) measure(b *testing.B, project, tool, args string) {
	const event = `{"session_id":"s","cwd":%q,"permission_mode":"bypassPermissions","hook_event_name":"PreToolUse",` +
		`"tool_name":%q,"tool_input":%s,"tool_use_id":"call-%d"}`
	prefix := filepath.Join(s.userHome, ".claude", launcher.FileName)
	var hooks, empties []time.Duration
	timed := func(into *[]time.Duration, program string, arguments ...string) string {
		cmd := exec.Command(program, arguments...)
		cmd.Env = []string{"HOME=" + s.userHome, "CLAUDE_PROJECT_DIR=" + project, launcher.PrefixVariable + "=" + prefix}
		cmd.Dir, cmd.Stdin = project, strings.NewReader(fmt.Sprintf(event, project, tool, args, s.calls))
		start := time.Now()
		output, err := cmd.Output()
		*into = append(*into, time.Since(start))
		check.NoError(b, err)
		return string(output)
	}
	for b.Loop() {
		timed(&empties, s.empty)
		answer := timed(&hooks, s.assent, "hook", "claude", "--home", string(s.gateHome), "--sandbox", prefix, "--agent-timeout", "5s")
		if !strings.Contains(answer, `"allow"`) {
			b.Fatalf("the call was not allowed: %s", answer)
		}
		s.calls++
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(hooks).Seconds()*1000, "hook-ms")
	b.ReportMetric(median(empties).Seconds()*1000, "empty-ms")
	b.ReportMetric(float64(median(hooks))/float64(median(empties)), "hook/empty")
}
