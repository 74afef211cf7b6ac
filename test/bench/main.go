// Command bench prints each of the gate's figures beside its floor, measured in the same run. The
// round trip goes from ask through decision to a held claim, and its floor is a bare server that
// takes two HTTP calls and makes two synced SQLite commits.
//
//	go run ./test/bench [-only trip,history,waiting] [-on sqlite,postgres,postgres3]
//
// Gates, the floor and the client are separate processes. Rounds alternate between the servers, so
// that all meet the same machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/assent/assent/internal/store/storetest"
)

// crowd is how many round trips run at a time under load.
const crowd = 64

type settings struct {
	rounds  int
	spell   time.Duration
	dir     string
	profile string
	history int
	callers int
	program string // that serves, if not this one
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	var s settings
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.IntVar(&s.rounds, "rounds", 5, "how many times to take each figure")
	flags.DurationVar(&s.spell, "time", 2*time.Second, "how long to take each figure for")
	flags.StringVar(&s.dir, "dir", os.TempDir(), "where to put the databases; a sync is free on a RAM disk")
	flags.StringVar(&s.profile, "cpuprofile", "", "write a CPU profile of the gate to this `file`")
	flags.IntVar(&s.history, "history", 1_000_000, "how many ended requests to store")
	flags.IntVar(&s.callers, "callers", 10_000, "how many callers wait")
	only := flags.String("only", "trip,history,waiting", "the measures to take")
	on := flags.String("on", "sqlite", "the databases: sqlite, postgres, and postgres3 for three nodes")
	_ = flags.Parse(args) // exits on an error
	if role := os.Getenv(roleVariable); role != "" {
		return serve(ctx, role, s)
	}
	if s.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	return measureAll(ctx, s, strings.Split(*only, ","), strings.Split(*on, ","), out)
}

// start starts a server to measure.
type start func(context.Context, settings) (*side, error)

func measureAll(ctx context.Context, s settings, only, on []string, out io.Writer) (err error) {
	if s.dir, err = os.MkdirTemp(s.dir, "assent-bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.dir)) }()
	measures := map[string]func(context.Context, settings, layout) (string, error){
		"trip": tripRows, "history": historyRows, "waiting": waitingRows,
	}
	_, err = fmt.Fprintf(out, "%s/%s, %d CPUs, %s; medians of %d rounds of %s\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), s.rounds, s.spell)
	for _, database := range on {
		text := "\n" + database + "\tgate\tfloor\tratio\tby round\ttarget\n"
		for _, name := range only {
			if measures[name] == nil {
				return fmt.Errorf("-only takes trip, history and waiting, not %q", name)
			}
			rows, err := onFresh(ctx, s, database, measures[name])
			if err != nil {
				return fmt.Errorf("%s on %s: %w", name, database, err)
			}
			text += rows
		}
		table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
		_, writeErr := io.WriteString(table, text)
		err = errors.Join(err, writeErr, table.Flush())
	}
	return err
}

// onFresh gives a measure a folder of its own, and a PostgreSQL server of its own if it needs one.
func onFresh(
	ctx context.Context, s settings, database string, take func(context.Context, settings, layout) (string, error),
) (rows string, err error) {
	if s.dir, err = os.MkdirTemp(s.dir, ""); err != nil {
		return "", err
	}
	nodes, known := map[string]int{"sqlite": 0, "postgres": 1, "postgres3": 3}[database]
	if !known {
		return "", errors.New("-on takes sqlite, postgres and postgres3")
	}
	if nodes == 0 {
		return take(ctx, s, layout{})
	}
	server, err := storetest.StartServer()
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	return take(ctx, s, layout{postgres: server.URL(), nodes: nodes})
}
