// Command replay sends a file of recorded tool calls through the real hook and a real gate, as an
// unattended Claude Code would under the starter rules, and prints the taps per 100 calls by cause.
// It runs none of the calls.
//
//	go run ./scripts/replay [-session] [-no-sandbox] [-v] FILE
//
// Each line of the file is a JSON object with session, tool, args, cwd and root, and may have risk.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
)

type options struct {
	file      string
	program   string
	session   bool
	noSandbox bool
	verbose   bool
}

func main() {
	var o options
	flag.BoolVar(&o.session, "session", false, `press "For this session" wherever it is offered`)
	flag.BoolVar(&o.noSandbox, "no-sandbox", false, "replay as on a machine with no sandbox")
	flag.BoolVar(&o.verbose, "v", false, "list each call that costs a tap")
	flag.StringVar(&o.program, "assent", "", "the `program` to use (default: build ./cmd/assent)")
	flag.Parse()
	if flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	o.file = flag.Arg(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	calls, err := readCalls(o.file)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "replay")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	home, err := moveUnder(scratch, calls)
	if err != nil {
		return fmt.Errorf("make the calls' folders: %w", err)
	}
	r, err := startRig(ctx, o, scratch, home)
	if err != nil {
		return err
	}
	defer r.stop()

	t := tally{causes: map[string]int{}}
	for _, c := range calls {
		if c.needsWords() {
			continue
		}
		result, err := r.replay(ctx, c)
		if err != nil {
			return fmt.Errorf("line %d: %w", c.line, err)
		}
		cause := result.cause(c, home)
		t.add(c, result, cause)
		if o.verbose && cause != "" {
			_, _ = fmt.Fprintf(out, "line %d\t%s\t%q\t%s %.160q\n", c.line, cause, result.forSession, c.Tool, c.subject(scratch))
		}
	}
	_, err = io.WriteString(out, t.String())
	return err
}
