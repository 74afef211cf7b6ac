package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// defaultWindow holds a whole number of everything that recurs while callers wait: six of today's heartbeats and five of
// the released client's calls. It also holds one of the garbage collections that Go forces every two minutes.
const defaultWindow = 150 * time.Second

// settings is the command line.
type settings struct {
	chosen     []measure
	databases  []layout
	commit     string // the released version, or empty to leave it out
	profiles   string // a folder, or empty to take none
	rounds     int
	spell      time.Duration
	delay      time.Duration
	nodes      int
	history    int
	waiters    int
	window     time.Duration
	largeCalls int
	detached   int
}

func parseSettings(args []string) (s settings, err error) {
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	only := flags.String("only", strings.Join(names, ","), "the measures to take")
	on := flags.String("on", "sqlite,postgres", "the databases, for the measures that run on either")
	flags.StringVar(&s.commit, "released", releasedCommit, "the `commit` to compare with; \"\" leaves it out")
	flags.StringVar(&s.profiles, "profile", "", "write processor and heap profiles of today's gate to this `folder`")
	flags.IntVar(&s.rounds, "rounds", 3, "how many times to take each time and rate")
	flags.DurationVar(&s.spell, "time", 2*time.Second, "how long each round lasts")
	flags.DurationVar(&s.delay, "delay", time.Millisecond, "what the measure far adds to each round trip to PostgreSQL")
	flags.IntVar(&s.nodes, "nodes", 3, "how many nodes to compare with one; 1 leaves that out")
	flags.IntVar(&s.history, "history", 1_000_000, "how many ended requests to store")
	flags.IntVar(&s.waiters, "waiters", 10_000, "how many callers wait")
	flags.DurationVar(&s.window, "window", defaultWindow, "how long to watch them wait")
	flags.IntVar(&s.largeCalls, "large", 40, "how many large calls to make at once")
	flags.IntVar(&s.detached, "detached", 100_000, "how many detached requests to hold")
	_ = flags.Parse(args) // exits on an error

	if flags.NArg() > 0 {
		return s, fmt.Errorf("%q is no flag; choose measures with -only", flags.Arg(0))
	}
	if min(s.rounds, s.nodes, s.history, s.waiters, s.largeCalls, s.detached) < 1 || min(s.spell, s.delay, s.window) <= 0 {
		return s, errors.New("each count and each time must be more than zero")
	}
	if s.history%seedTemplates != 0 {
		return s, fmt.Errorf("-history must be a multiple of %d", seedTemplates)
	}
	for name := range strings.SplitSeq(*only, ",") {
		i := slices.Index(names, strings.TrimSpace(name))
		if i < 0 {
			return s, fmt.Errorf("there is no measure %q; -only takes any of %s", name, strings.Join(names, ","))
		}
		s.chosen = append(s.chosen, measures[i])
	}
	for name := range strings.SplitSeq(*on, ",") {
		l, known := map[string]layout{"sqlite": {}, "postgres": {postgres: true}}[strings.TrimSpace(name)]
		if !known {
			return s, fmt.Errorf("there is no database %q; -on takes any of sqlite,postgres", name)
		}
		s.databases = append(s.databases, l)
	}
	if s.profiles == "" {
		return s, nil
	}
	s.profiles, err = filepath.Abs(s.profiles)
	if err != nil {
		return s, err
	}
	return s, os.MkdirAll(s.profiles, 0o700)
}
