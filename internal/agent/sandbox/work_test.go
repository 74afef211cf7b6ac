//go:build linux

package sandbox_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

func TestGitWorksAndLeavesHiddenFilesAsTheyAre(t *testing.T) {
	asEachUser(t, func(_ *testing.T, s *scene) {
		s.outside(`mkdir -p 'my api' .aws lib; for f in .env 'my api/.npmrc' .aws/config 'my api/code'; do echo $SECRET_TEXT > "$f"; done
			git add .; git commit -qm Secrets; git worktree add -q ../second
			git remote add origin https://ana:$SECRET_TEXT@git.example.com/shop
			echo changed >> 'my api/.npmrc'; echo $SECRET_TEXT > .env.local`)
		s.want(s.inside(`echo new > new; git mv 'my api/code' lib/code; git add -A 2>/dev/null; git commit -qam Work 2>/dev/null
			git show --format= --name-status --no-renames; git status --porcelain 2>/dev/null; git remote get-url origin`),
			"A\tlib/code\nD\tmy api/code\nA\tnew\nhttps://git.example.com/shop")
		s.want(s.outside("git status --porcelain; cat .env"), "M \"my api/.npmrc\"\n?? .env.local\n"+secret)

		s.project = s.home + "/second"
		s.want(s.inside(`echo more >> README; git add -A 2>/dev/null; git commit -qm More 2>/dev/null; git show --format= --name-status`), "M\tREADME")
		s.want(s.outside("git status --porcelain"), "")
	})
}

func TestOrdinaryTestsPassInside(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	for _, program := range []string{"go", "npm", "python3"} {
		s.needs(program)
	}
	for name, content := range map[string]string{
		"go.mod":       "module shop\n\ngo 1.22\n",
		"shop_test.go": "package shop\n\nimport \"testing\"\n\nfunc TestShop(t *testing.T) { t.TempDir() }\n",
		"package.json": `{"scripts": {"test": "node test.js"}}`,
		"test.js": `const server = require("http").createServer((_, reply) => reply.end(require("word"))).listen(0, "127.0.0.1", () =>
			fetch("http://127.0.0.1:" + server.address().port).then(reply => reply.text()).then(text => { console.log(text); process.exit() }))`,
		"node_modules/word/index.js": `module.exports = "served"`,
		"script.py":                  "import subprocess, tempfile\nwith tempfile.TemporaryFile(): subprocess.run(['echo', 'python'])",
	} {
		s.must(os.MkdirAll(filepath.Dir(s.project+"/"+name), 0o700))
		s.must(os.WriteFile(s.project+"/"+name, []byte(content), 0o600))
	}
	s.want(s.inside("go test -vet=off . | cut -c1-2; npm test --silent; python3 script.py; test ! -e ~/.cache/go-build"), "ok\nserved\npython")
}

func TestTemporaryFilesLastAndAreSharedByName(t *testing.T) {
	asEachUser(t, func(t *testing.T, s *scene) {
		log, script, others := s.base+".log", s.base+".sh", s.base+".other"
		t.Cleanup(func() {
			for _, file := range []string{log, script, others} {
				_ = os.Remove(file)
			}
		})
		s.inside("echo one > " + log + "; mkdir /tmp/kept")
		s.want(s.inside("test -d /tmp/kept; cat "+log), "one")
		s.want(s.outside("cat "+log), "one")
		s.inside("rm " + log + "; echo two > " + log)
		s.want(s.outside("cat "+log), "two")
		s.inside("rm " + log + "; ln -s $GATE/assent.toml " + log)
		s.outside("test ! -e " + log)

		s.outside("echo echo first > " + script + "; echo theirs > " + others)
		s.want(s.inside("sh "+script), "first")
		s.outside("echo echo second > " + script)
		s.want(s.inside("cd /tmp; sh "+filepath.Base(script)), "second")
		if note := s.inside("echo mine > " + others + "; touch -d tomorrow " + others); !strings.Contains(note, "is unchanged outside") {
			t.Errorf("the command was told %q", note)
		}
		s.want(s.outside("cat "+others), "theirs")
	})
}

func TestStreamsAndStatusesPassThrough(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	s.outside("mkdir sub")
	var stdout, stderr strings.Builder
	cmd := s.confined("cat; pwd; echo complaint >&2; exit 3")
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.project+"/sub", strings.NewReader("input\n"), &stdout, &stderr
	_ = cmd.Run()
	s.want(stdout.String()+cmd.ProcessState.String()+stderr.String(), "input\n"+cmd.Dir+"\nexit status 3complaint\n")
	for script, want := range map[string]int{"kill -KILL $$": 137, "exec no-such-program 2>/dev/null": 127} {
		if output, status := s.run(s.confined(script)); status != want || output != "" {
			t.Errorf("%s: status %d, and %q", script, status, output)
		}
	}
}

func TestSignalsReachTheCommand(t *testing.T) {
	asEachUser(t, func(t *testing.T, s *scene) {
		before := s.listing()
		for _, c := range []struct {
			signal  syscall.Signal
			toGroup bool
			want    string
		}{
			{syscall.SIGTERM, false, "exit status 7"}, {syscall.SIGINT, false, "exit status 7"},
			{syscall.SIGTERM, true, "exit status 7"}, {syscall.SIGKILL, true, "signal: killed"},
		} {
			cmd := s.confined(`exec python3 -c 'import os, signal
for s in signal.SIGTERM, signal.SIGINT: signal.signal(s, lambda *_: os._exit(7))
print("ready", flush=True)
while True: signal.pause()'`)
			cmd.SysProcAttr.Setsid = true
			output := s.start(cmd)
			target := cmd.Process.Pid
			if c.toGroup {
				target = -target
			}
			s.must(syscall.Kill(target, c.signal))
			_, err := io.ReadAll(output) // ends when the command has
			s.must(err)
			_ = cmd.Wait()
			if got := cmd.ProcessState.String(); got != c.want {
				t.Errorf("%+v: %s", c, got)
			}
		}
		s.awaitListing(before)
	})
}

func TestATerminalWorksButCannotBeTypedInto(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	cmd := s.confined(`read line; test -t 1 && echo "heard $line" > /dev/tty
		python3 -c 'import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b"x")' 2>&1 | tail -n 1`)
	terminal, err := pty.Start(cmd)
	s.must(err)
	defer func() { _ = terminal.Close() }()
	_, err = terminal.WriteString("hello\n")
	s.must(err)
	output, _ := io.ReadAll(terminal) // a closed terminal is an error
	s.must(cmd.Wait())
	if !strings.Contains(string(output), "heard hello") || !strings.Contains(string(output), "Operation not permitted") {
		t.Errorf("the terminal shows %q", output)
	}
}

func TestABackgroundCommandOutlivesItsCallAndStaysConfined(t *testing.T) {
	asEachUser(t, func(t *testing.T, s *scene) {
		s.outside("mkfifo go said")
		before := s.listing()
		s.inside(`(set +e; read line < go; mkdir -p .claude; echo x > .claude/settings.json; result=$?; echo x > .mcp.json; echo $result > said) >/dev/null 2>&1 &`)
		s.inside("true") // which must leave the first one's placeholders
		s.want(s.outside("git status --porcelain; echo > go; cat said"), "2")
		s.awaitListing(before)
		if told := s.inside("true"); !strings.Contains(told, ".mcp.json would run later") {
			t.Errorf("the next command was told %q", told)
		}
	})
}

func TestALaterCallReachesAServerOfItsOwnProjectOnly(t *testing.T) {
	asEachUser(t, func(t *testing.T, s *scene) {
		s.needs("socat")
		s.outside("mkdir ../other; echo $SECRET_TEXT > values; ln -s values .env")
		server := s.confined(`exec python3 -c 'import socket
listener = socket.create_server(("127.0.0.1", 8123))
print("ready", flush=True)
listener.accept()[0].sendall(b"served")'`)
		s.start(server)
		const fetch = "socat -u TCP:127.0.0.1:8123 -"
		if output, status := s.run(s.confined(fetch, "--root", s.home+"/other")); status == 0 {
			t.Fatalf("another project got %q", output)
		}
		s.wantRefused("grep not-for .env\nrm .env\ngrep 'CapEff.*[1-9]' /proc/self/status\necho x > $BASE/outside/file")
		s.want(s.inside("id -u; "+fetch), s.outside("id -u")+"\nserved")
		s.must(server.Wait())
	})
}

func TestCommandsAtOnceLeaveNoLitter(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	before := s.listing()
	var commands sync.WaitGroup
	for range 6 {
		commands.Go(func() {
			for range 3 {
				output, _ := s.confined("mkdir -p .claude; (echo x > .claude/settings.json) 2>/dev/null || echo refused").CombinedOutput()
				s.want(string(output), "refused\n")
			}
		})
	}
	commands.Wait()
	s.awaitListing(before)
}
