// Command bench measures the gate's round trip, from ask through decision to a held claim, beside
// a floor: a bare server that takes two HTTP calls and makes two synced SQLite commits.
//
//	go run ./internal/bench [-rounds 5] [-time 2s] [-dir DIR] [-stored N] [-cpuprofile FILE]
//
// The gate, the floor and the client are three processes. Rounds alternate between the servers, so
// that both meet the same machine.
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
	"slices"
	"text/tabwriter"
	"time"
)

// crowd is how many round trips run at a time under load.
const crowd = 64

type settings struct {
	rounds  int
	spell   time.Duration
	dir     string
	profile string
	stored  int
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
	flags.IntVar(&s.stored, "stored", 0, "how many ended requests the gate's database starts with")
	_ = flags.Parse(args) // exits on an error
	if role := os.Getenv(roleVariable); role != "" {
		return serve(ctx, role, s)
	}
	if s.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	return compare(ctx, s, out)
}

func compare(ctx context.Context, s settings, out io.Writer) (err error) {
	if s.dir, err = os.MkdirTemp(s.dir, "assent-bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.dir)) }()
	var sides [2]*side
	for i, start := range []func(context.Context, settings) (*side, error){startGate, startFloor} {
		if sides[i], err = start(ctx, s); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, sides[i].stop()) }()
		if _, _, err := measure(ctx, sides[i].trip, crowd, s.spell/4); err != nil { // warms connections and caches
			return err
		}
	}
	for round := range s.rounds {
		for _, take := range []func(*side, context.Context, time.Duration) error{(*side).alone, (*side).crowded} {
			for turn := range sides {
				if err := take(sides[(round+turn)%len(sides)], ctx, s.spell); err != nil {
					return err
				}
			}
		}
	}
	return report(out, s, sides[0], sides[1])
}

func report(out io.Writer, s settings, gate, floor *side) error {
	text := fmt.Sprintf("%s/%s, %d CPUs, %s; medians of %d rounds of %s\n\n\tgate\tfloor\tratio\tby round\ttarget\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), s.rounds, s.spell) +
		row("alone, median", "%.3f ms", gate.medians, floor.medians, "at most 3") +
		row(fmt.Sprint(crowd, " at a time"), "%.0f/s", gate.rates, floor.rates, "at least 1/3")
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	_, err := io.WriteString(table, text)
	return errors.Join(err, table.Flush())
}

func row(name, unit string, gate, floor []float64, target string) string {
	ratios := make([]float64, len(gate))
	for i := range ratios {
		ratios[i] = gate[i] / floor[i]
	}
	return fmt.Sprintf("%s\t"+unit+"\t"+unit+"\t%.2f\t%.2f to %.2f\t%s\n",
		name, median(gate), median(floor), median(gate)/median(floor), slices.Min(ratios), slices.Max(ratios), target)
}
