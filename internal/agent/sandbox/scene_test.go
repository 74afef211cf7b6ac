//go:build linux

package sandbox_test

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/cli"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"assent": func() { os.Exit(cli.Main("")) }, "turn": runTurn})
}

// secret is in every file that a confined command must not read.
const secret = "not-for-the-agent"

// scene is a user's home, a gate's home and a project, all made for one test.
type scene struct {
	tb                        testing.TB
	ctx                       context.Context
	base, home, gate, project string
	program                   string
	env                       []string
	user                      *syscall.Credential // nil for the test's own
}

func newScene(tb testing.TB, user *syscall.Credential) *scene {
	tb.Helper()
	err := sandbox.Check("")
	if err != nil {
		testenv.Missing(tb, "a sandbox ("+err.Error()+")")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	s := &scene{tb: tb, ctx: ctx, user: user}
	s.base, err = os.MkdirTemp("/tmp", "assent-scene-")
	s.must(err)
	s.home, s.gate, s.project = s.base+"/home", s.base+"/gate", s.base+"/home/shop"
	tb.Cleanup(func() {
		cancel()
		_ = os.RemoveAll(s.base)
	})
	s.program, err = exec.LookPath("assent")
	s.must(err)
	if user != nil { // who cannot enter the folder that has the program
		s.must(exec.Command("cp", s.program, s.base).Run())
		s.program = s.base + "/assent"
		s.must(os.Chown(s.base, int(user.Uid), int(user.Gid)))
	}
	s.env = []string{
		"HOME=" + s.home, "PATH=/usr/bin:/bin", "GATE=" + s.gate, "BASE=" + s.base, "SECRET_TEXT=" + secret, "GORACE=atexit_sleep_ms=0",
		"GIT_AUTHOR_NAME=Ana", "GIT_AUTHOR_EMAIL=ana@example.com", "GIT_COMMITTER_NAME=Ana", "GIT_COMMITTER_EMAIL=ana@example.com",
		"GOCOVERDIR=" + s.home + "/coverage", // without it, a program built for coverage adds a warning to its output
	}
	s.succeed(s.command(s.base, "sh", "-ec", `mkdir -p "$GATE" "$GOCOVERDIR" home/shop outside
		echo "telegram.api_url = 'http://127.0.0.1:1'" > "$GATE/assent.toml"
		cd home/shop; git init -q; echo shop > README; git add .; git commit -qm Start`))
	return s
}

// asEachUser runs a test as this user and, if that is root, as an ordinary one too.
func asEachUser(t *testing.T, test func(*testing.T, *scene)) {
	t.Parallel()
	t.Run("own", func(t *testing.T) { test(t, newScene(t, nil)) })
	if os.Getuid() == 0 {
		t.Run("ordinary", func(t *testing.T) { test(t, newScene(t, &syscall.Credential{Uid: 54321, Gid: 54321})) })
	}
}

func (s *scene) must(err error) {
	s.tb.Helper()
	check.NoError(s.tb, err)
}

func (s *scene) command(dir string, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, argv[0], argv[1:]...)
	cmd.WaitDelay = time.Minute
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, s.env, &syscall.SysProcAttr{Credential: s.user}
	return cmd
}

// confined is a script that is to run in the sandbox.
func (s *scene) confined(script string, flags ...string) *exec.Cmd {
	argv := append([]string{s.program, "sandbox", "run", "--home", s.gate, "--root", s.project}, flags...)
	return s.command(s.project, append(argv, "--", "sh", "-c", script)...)
}

func (s *scene) run(cmd *exec.Cmd) (output string, status int) {
	s.tb.Helper()
	combined, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		s.must(err)
	}
	return strings.TrimSpace(string(combined)), cmd.ProcessState.ExitCode()
}

func (s *scene) succeed(cmd *exec.Cmd) string {
	s.tb.Helper()
	output, status := s.run(cmd)
	if status != 0 {
		s.tb.Fatalf("%s ended with %d:\n%s", cmd.Args[len(cmd.Args)-1], status, output)
	}
	return output
}

// outside and inside run a script in the project, every step of which must succeed.
func (s *scene) outside(script string) string {
	s.tb.Helper()
	return s.succeed(s.command(s.project, "sh", "-ec", script))
}

func (s *scene) inside(script string) string {
	s.tb.Helper()
	return s.succeed(s.confined("set -e; " + script))
}

func (s *scene) want(got, want string) {
	s.tb.Helper()
	if got != want {
		s.tb.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// wantRefused tries each line in one sandbox, and fails for each that works.
func (s *scene) wantRefused(lines string, flags ...string) {
	s.tb.Helper()
	script := ""
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		line = strings.TrimSpace(line)
		script += "(" + line + ") >/dev/null 2>&1 && echo 'got through: " + strings.ReplaceAll(line, "'", "") + "'\n"
	}
	s.want(s.succeed(s.confined(script+"echo tried", flags...)), "tried")
}

// start returns a command's output, once it has printed its first line.
func (s *scene) start(cmd *exec.Cmd) *bufio.Reader {
	s.tb.Helper()
	output, input, err := os.Pipe()
	s.must(err)
	cmd.Stdout, cmd.Stderr = input, input
	s.must(cmd.Start())
	s.must(input.Close())
	s.tb.Cleanup(func() { _ = output.Close() })
	lines := bufio.NewReader(output)
	first, _ := lines.ReadString('\n')
	if first != "ready\n" {
		s.tb.Fatalf("the command said %q", first)
	}
	return lines
}

// listing names all that the project holds, but for Git's objects and logs.
func (s *scene) listing() string {
	var paths []string
	s.must(filepath.WalkDir(s.project, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == "objects" || entry.Name() == "logs") {
			return fs.SkipDir
		}
		paths = append(paths, strings.TrimPrefix(path, s.project))
		return nil
	}))
	return strings.Join(paths, " ")
}

// awaitListing waits for the watcher, which is no child of the test's, to finish its work.
func (s *scene) awaitListing(want string) {
	s.tb.Helper()
	look, giveUp := time.NewTicker(10*time.Millisecond), time.After(time.Minute)
	defer look.Stop()
	for s.listing() != want {
		select {
		case <-look.C:
		case <-giveUp:
			s.want(s.listing(), want)
			return
		}
	}
}

// needs puts a program on the scene's PATH.
func (s *scene) needs(program string) {
	s.tb.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		testenv.Missing(s.tb, program)
	}
	s.env[1] += ":" + filepath.Dir(path)
}
