//go:build unix

package sdk_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/scripts/pinned"
	"github.com/assent/assent/test/check"
)

// order is what a caller or an app is told to do.
type order struct {
	// Do is guard, detach, resume, ask, ask_detached, notify or propose for a caller, and wait, suspend or resume for an app.
	Do string `json:"do"`

	Tool      string          `json:"tool,omitempty"` // or the action
	Args      json.RawMessage `json:"args,omitempty"` // which it reads with its language's usual parser
	ID        string          `json:"id,omitempty"`
	Key       string          `json:"key,omitempty"`
	ExpiresIn int             `json:"expires_in,omitempty"` // in seconds
	Question  string          `json:"question,omitempty"`
	Choices   []string        `json:"choices,omitempty"`
	Text      string          `json:"text,omitempty"`
	Fail      bool            `json:"fail,omitempty"` // the function fails, with "it broke"

	// An app's model calls the tool refund for each amount, in one step. A run that suspends is saved in
	// the folder, and never deleted. To resume, the app verifies a callback on its standard input, unless Unchecked.
	Session   string `json:"session,omitempty"`
	Folder    string `json:"folder,omitempty"`
	Amounts   []int  `json:"amounts,omitempty"`
	Unchecked bool   `json:"unchecked,omitempty"`
}

// line is one thing that happened in a program.
type line struct {
	Pending string          // the id of a request that a caller now waits for
	Ran     json.RawMessage // the arguments that the function or the tool got
	Told    string          // a tool's answer, as the model got it

	End     string // comes last
	Message string
	ID      string
	Answer  []string
}

// program is a caller, an app or a test runner.
type program struct {
	argv, env []string
	dir       string
	input     []byte
}

func (p program) with(argv ...string) program {
	p.argv = argv
	return p
}

// at is the program with another ASSENT_URL than its gate's own.
func (p program) at(urls ...string) program {
	p.env = append(slices.Clone(p.env), "ASSENT_URL="+strings.Join(urls, ","))
	return p
}

// command has nothing of this process's environment but the PATH, so no key can turn tracing on.
func (p program) command(ctx context.Context, t *testing.T, env []string, more ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, p.argv[0], slices.Concat(p.argv[1:], more)...)
	command.Dir, command.Stdin = p.dir, bytes.NewReader(p.input)
	command.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, env, p.env)
	return command
}

// passes runs an SDK's own tests.
func (p program) passes(t *testing.T, assent string) {
	t.Parallel()
	check.NoError(t, pinned.Run(p.command(t.Context(), t, []string{"ASSENT_BIN=" + assent})))
}

// process is a program at work on an order.
type process struct {
	t       *testing.T
	command *exec.Cmd
	output  *bufio.Scanner
	errors  bytes.Buffer
	seen    result
}

// result is all that a process said.
type result struct {
	line
	ran  []string // compact JSON, with the keys sorted
	told []string
}

func (g *gate) start(p program, o order) *process {
	t := g.t
	t.Helper()
	env := []string{"ASSENT_URL=" + g.url, "ASSENT_TOKEN=" + g.agentToken, "ASSENT_CALLBACK_SECRET=" + callbackSecret}
	started := &process{t: t, command: p.command(g.ctx, t, env, string(check.Must(json.Marshal(o))))}
	started.command.Stderr = &started.errors
	output, err := started.command.StdoutPipe()
	check.NoError(t, err)
	started.output = bufio.NewScanner(output)
	check.NoError(t, started.command.Start())
	return started
}

// run carries out an order that needs nobody meanwhile.
func (g *gate) run(p program, o order) result {
	g.t.Helper()
	return g.start(p, o).finish()
}

// next reads a line, and reports whether there was one.
func (p *process) next() bool {
	p.t.Helper()
	if !p.output.Scan() {
		return false
	}
	var l line
	if err := json.Unmarshal(p.output.Bytes(), &l); err != nil {
		p.t.Fatalf("it printed %q", p.output.Text())
	}
	if l.Ran != nil {
		p.seen.ran = append(p.seen.ran, sorted(l.Ran))
	}
	if l.Told != "" {
		p.seen.told = append(p.seen.told, l.Told)
	}
	p.seen.line = l
	return true
}

// sorted spells an object with its keys in order, and keeps every digit.
func sorted(object []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return string(object)
	}
	return string(check.Must(json.Marshal(value)))
}

// pending waits until a caller waits, and returns its request's id.
func (p *process) pending() string {
	p.t.Helper()
	if !p.next() || p.seen.Pending == "" {
		p.t.Fatalf("it did not come to wait: %+v", p.finish())
	}
	return p.seen.Pending
}

func (p *process) interrupt() { check.NoError(p.t, p.command.Process.Signal(os.Interrupt)) }

func (p *process) finish() result {
	p.t.Helper()
	for more := true; more; {
		more = p.next()
	}
	if err := p.command.Wait(); err != nil {
		p.t.Fatalf("%v, after %+v\n%s", err, p.seen, &p.errors)
	}
	return p.seen
}

// is checks how the process ended, and every run that it made.
func (r result) is(t *testing.T, end string, ran ...string) result {
	t.Helper()
	if r.End != end || !slices.Equal(slices.Sorted(slices.Values(r.ran)), ran) {
		t.Fatalf("it ended as %q after running %v; want %q after %v\nmessage: %s\ntold: %q", r.End, r.ran, end, ran, r.Message, r.told)
	}
	return r
}

// toldTheModel checks that the tools' answers hold these parts.
func (r result) toldTheModel(t *testing.T, parts ...string) {
	t.Helper()
	check.Contains(t, strings.Join(r.told, "\n"), parts...)
}
