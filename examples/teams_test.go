//go:build unix

package examples_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

// playTeams follows docs/teams.md. A toml block is added to assent.toml. Each line of an sh block must
// succeed. Each command of a console block must print exactly what follows it, where … is any text in a line.
func playTeams(t *testing.T, bin string) {
	r := newReader(t, bin)
	blocks := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(read(t, "../docs/teams.md")), -1)
	for _, block := range blocks {
		switch language, text := block[1], block[2]; language {
		case "toml":
			check.NoError(t, os.WriteFile(r.configFile, append(read(t, r.configFile), text...), 0o600))
		case "sh":
			for line := range strings.Lines(text) {
				if output, status := r.run(line); status != "0" {
					t.Fatalf("%s exited with %s:\n%s", line, status, output)
				}
			}
		case "console":
			for _, exchange := range strings.Split("\n"+strings.TrimSpace(text), "\n$ ")[1:] {
				command, want, _ := strings.Cut(exchange, "\n")
				r.expect(command, want)
			}
		default:
			t.Fatalf("the page has a %s block, which this test does not play", language)
		}
	}
	if r.id == "" {
		t.Fatal("the page made no request")
	}
}

// reader is someone who types a page into one shell.
type reader struct {
	t          *testing.T
	configFile string
	keyboard   io.Writer
	screen     *bufio.Reader
	id         string // of the newest request, which they type in place of ID
}

func newReader(t *testing.T, bin string) *reader {
	ctx, cancel := context.WithTimeout(t.Context(), 2*check.Patience)
	t.Cleanup(cancel)
	address, home, clone := check.Must(testenv.FreeAddress()), t.TempDir(), t.TempDir()
	r := &reader{t: t, configFile: filepath.Join(home, "assent.toml")}
	check.NoError(t, os.WriteFile(r.configFile, []byte("listen = '"+address+"'\n"), 0o600))
	check.NoError(t, os.Symlink(check.Must(os.Getwd()), filepath.Join(clone, "examples")))

	shell := exec.CommandContext(ctx, "bash")
	shell.Dir, shell.Env = clone, []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "ASSENT_HOME=" + home, "ASSENT_URL=http://" + address}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) } // with its background jobs
	r.keyboard, r.screen = check.Must(shell.StdinPipe()), bufio.NewReader(check.Must(shell.StdoutPipe()))
	shell.Stderr = shell.Stdout
	check.NoError(t, shell.Start())
	t.Cleanup(func() { _ = shell.Wait() }) // it is killed when the test's context ends
	return r
}

func (r *reader) run(command string) (output, status string) {
	r.t.Helper()
	const prompt = "the command exited with "
	_, err := fmt.Fprintf(r.keyboard, "{ %s\n} </dev/null\necho %s$?\n", strings.TrimSpace(command), prompt)
	check.NoError(r.t, err)
	for {
		line, err := r.screen.ReadString('\n')
		if err != nil {
			r.t.Fatalf("%s: %v, after:\n%s", command, err, output)
		}
		if status, done := strings.CutPrefix(line, prompt); done {
			return output, strings.TrimSpace(status)
		}
		output += line
	}
}

func (r *reader) expect(command, want string) {
	r.t.Helper()
	output, _ := r.run(strings.ReplaceAll(command, " ID ", " "+r.id+" "))
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$"
	if !regexp.MustCompile(pattern).MatchString(strings.TrimSuffix(output, "\n")) {
		r.t.Fatalf("%s printed:\n%s\nThe page says:\n%s", command, output, want)
	}
	if strings.HasSuffix(command, "&") {
		r.awaitJob(strings.HasPrefix(command, "assent serve"))
	}
}

// awaitJob waits, as a person would, until the gate answers, or until an agent has asked.
func (r *reader) awaitJob(isGate bool) {
	check.Await(r.t, "a job in the background", func() bool {
		output, status := r.run("assent pending --json --as ida")
		if status != "0" || isGate {
			return status == "0"
		}
		var pending api.List[api.Request]
		check.NoError(r.t, json.Unmarshal([]byte(output), &pending))
		if len(pending.Items) > 0 {
			r.id = pending.Items[0].ID
		}
		return len(pending.Items) > 0
	})
}
