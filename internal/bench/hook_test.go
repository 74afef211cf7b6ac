package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/config"
)

const (
	allowStatus = "[[rules]]\nname = 'status'\ncommand = ['git status']\neffect = 'allow'\n"
	statusEvent = `{"session_id":"s","cwd":"/srv/shop","permission_mode":"default","hook_event_name":"PreToolUse",` +
		`"tool_name":"Bash","tool_input":{"command":"git status"},"tool_use_id":"call-%d"}`
)

// BenchmarkHook runs a whole `assent hook claude` on a call that a rule allows, in turn with an
// empty Go program and with `assent version`. The target for hook/empty is at most 6.
//
//	go test ./internal/bench -run '^$' -bench Hook -benchtime 500x
func BenchmarkHook(b *testing.B) {
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	home := config.Home(b.TempDir())
	assent, empty := home.Resolve("assent"), home.Resolve("empty")
	must(os.WriteFile(empty+".go", []byte("package main\n\nfunc main() {}\n"), 0o600))
	for program, source := range map[string]string{assent: filepath.Join("..", "..", "cmd", "assent"), empty: empty + ".go"} {
		build := exec.CommandContext(b.Context(), "go", "build", "-o", program, filepath.ToSlash(source))
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		must(build.Run())
	}
	agentToken, personToken, err := prepareHome(b.Context(), home)
	must(err)
	text, err := os.ReadFile(home.ConfigFile())
	must(errors.Join(err, os.WriteFile(home.ConfigFile(), append(text, allowStatus...), 0o600), config.WritePrivate(home.AgentTokenFile(), agentToken)))
	url, stop, err := spawn(gateRole, settings{dir: string(home)})
	must(err)
	defer func() { must(stop()) }()

	var hooks, starts, empties []time.Duration
	timed := func(into *[]time.Duration, program string, args ...string) string {
		cmd := exec.Command(program, args...)
		cmd.Env, cmd.Stdin = []string{}, strings.NewReader(fmt.Sprintf(statusEvent, len(*into)))
		start := time.Now()
		output, err := cmd.Output()
		*into = append(*into, time.Since(start))
		must(err)
		return string(output)
	}
	for b.Loop() {
		timed(&empties, empty)
		timed(&starts, assent, "version")
		if answer := timed(&hooks, assent, "hook", "claude", "--home", string(home), "--agent-timeout", "24h"); !strings.Contains(answer, `"allow"`) {
			b.Fatalf("the call was not allowed: %s", answer)
		}
	}

	person, err := client.New(url, personToken)
	must(err)
	audited := map[string]bool{}
	for entry, err := range person.Audit(b.Context(), client.AuditQuery{}) {
		must(err)
		audited[entry.RequestID] = true
	}
	if delete(audited, ""); len(audited) != len(hooks) {
		b.Fatalf("%d of %d calls are in the audit", len(audited), len(hooks))
	}
	b.ReportMetric(0, "ns/op")
	for unit, times := range map[string][]time.Duration{"hook-ms": hooks, "version-ms": starts, "empty-ms": empties} {
		b.ReportMetric(median(times).Seconds()*1000, unit)
	}
	b.ReportMetric(float64(median(hooks))/float64(median(empties)), "hook/empty")
}
