// Command bench prints each of the gate's figures beside the released version's and the floor's, all
// measured in the same run with syncing on. It needs Linux, Git and PostgreSQL's programs.
//
//	go run ./test/bench [-only far,near] [-delay 4ms] [-profile DIR]
//
// It builds `assent` from the checkout and from the released commit, sets each up with its own commands,
// and calls each with its own version of the Go client. The floor is a bare server that takes two HTTP
// calls and makes two synced SQLite commits. The databases are put in TMPDIR.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
)

// measure prints one group of rows.
type measure struct {
	name string
	take func(context.Context, *scene) error
}

var measures = []measure{
	{"far", measureFar},
	{"near", measureNear},
	{"sqlite", measureSQLite},
	{"idle", measureIdle},
	{"stored", measureStored},
	{"large", measureLarge},
	{"stall", measureStall},
	{"waiting", measureWaiting},
	{"detached", measureDetached},
	{"history", measureHistory},
}

// bench is one run.
type bench struct {
	settings
	table
	dir             string
	today, released version
	profilesTaken   atomic.Int64
}

func main() {
	var err error
	if role := os.Getenv(roleVariable); role != "" {
		err = serveRole(role, os.Args[1:])
	} else {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		err = run(ctx, os.Args[1:], os.Stdout)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	b := &bench{table: table{out}}
	b.settings, err = parseSettings(args)
	if err != nil {
		return err
	}
	if runtime.GOOS != "linux" {
		return errors.New("the benchmark reads processor time and memory from /proc; run it on Linux")
	}
	b.dir, err = os.MkdirTemp("", "assent-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	b.say("%s/%s, %d CPUs, %s. Times and rates are medians of %d rounds of %s.",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), b.rounds, b.spell)
	if err := b.buildVersions(ctx); err != nil {
		return err
	}
	return b.measureAll(ctx)
}

func (b *bench) buildVersions(ctx context.Context) error {
	root, err := sourceRoot(ctx)
	if err != nil {
		return err
	}
	if b.commit != "" {
		b.say("The released version is commit %s.", b.commit)
		b.released, err = buildCommit(ctx, root, b.dir, b.commit)
		if err != nil {
			return err
		}
	}
	b.today, err = buildToday(ctx, root, b.dir, b.profiles != "")
	return err
}

// measureAll goes on after a measure that fails, so that one fault does not cost the whole table.
func (b *bench) measureAll(ctx context.Context) (failures error) {
	for _, m := range b.chosen {
		sc, start := &scene{bench: b}, time.Now()
		err := errors.Join(m.take(ctx, sc), sc.clear())
		if ctx.Err() != nil {
			return errors.New("it was interrupted")
		}
		if err != nil {
			b.say("  FAILED: %v", err)
			failures = errors.Join(failures, fmt.Errorf("the measure %s failed", m.name))
		}
		b.say("  (-only %s took %.0f s)", m.name, time.Since(start).Seconds())
	}
	return failures
}

// serveRole is the other end of startRole. It prints its address, and exits when the benchmark has gone.
func serveRole(role string, args []string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	ready := func() { fmt.Println(listener.Addr()) }
	if role == floorRole {
		return serveFloor(listener, args[0], ready)
	}
	delay, err := time.ParseDuration(args[1])
	if err != nil {
		return err
	}
	runtime.GOMAXPROCS(1) // a second thread would only spin, looking for work
	ready()
	return serveRelay(listener, args[0], delay)
}
