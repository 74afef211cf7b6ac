package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/test/testenv"
)

// layout says what a gate runs on. The zero value is one node on an empty SQLite file.
type layout struct {
	postgres string // a URL
	nodes    int
	history  int // ended requests, stored beforehand
}

// start spreads agents over the nodes. Each one's person decides on the next node.
func (l layout) start(ctx context.Context, s settings) (_ *side, err error) {
	var (
		agents, people          []*client.Client
		agentToken, personToken string
		stops                   []func() error
		gate                    side
	)
	gate.stop = func() (err error) {
		for _, stop := range stops {
			err = errors.Join(err, stop())
		}
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, gate.stop())
		}
	}()
	for node := range max(l.nodes, 1) {
		own := s
		if own.dir, err = os.MkdirTemp(s.dir, "gate"); err != nil {
			return nil, err
		}
		home := config.Home(own.dir)
		if node == 0 {
			agentToken, personToken, err = l.prepare(ctx, home)
		} else {
			own.profile, err = "", l.configure(home)
		}
		if err != nil {
			return nil, err
		}
		p, err := startProcess(gateRole, own)
		if err != nil {
			return nil, err
		}
		stops, gate.pids = append(stops, p.stop), append(gate.pids, p.pid)
		agent, agentErr := client.New(p.url, agentToken)
		person, personErr := client.New(p.url, personToken)
		if err := errors.Join(agentErr, personErr); err != nil {
			return nil, err
		}
		agents, people = append(agents, agent), append(people, person)
	}
	var turn atomic.Int64
	gate.trip = func(ctx context.Context) (time.Duration, error) {
		i := int(turn.Add(1))
		return gateTrip(agents[i%len(agents)], people[(i+1)%len(people)])(ctx)
	}
	gate.wait = func(ctx context.Context, waiting func()) error {
		agent := agents[int(turn.Add(1))%len(agents)]
		r, err := agent.Submit(ctx, sample())
		if waiting(); err == nil {
			_, err = agent.Claim(ctx, r.ID, sample().Args)
		}
		return err
	}
	return &gate, nil
}

func sample() api.Submission {
	return api.Submission{Tool: sampleTool, Args: []byte(sampleArgs), Cwd: "/srv/shop"}
}

// gateTrip has the person approve the moment that the agent is told its request is pending.
func gateTrip(agent, person *client.Client) trip {
	return func(ctx context.Context) (time.Duration, error) {
		deciding, ctx := errgroup.WithContext(ctx)
		start := time.Now()
		_, err := agent.Acquire(ctx, sample(), client.OnPending(func(r api.Request) {
			deciding.Go(func() error {
				_, err := person.Decide(ctx, r.ID, api.Verdict{Decision: api.ApproveOnce})
				return err
			})
		}))
		waited := time.Since(start)
		return waited, errors.Join(err, deciding.Wait())
	}
}

func prepareHome(ctx context.Context, home config.Home) (agentToken, personToken string, err error) {
	return layout{}.prepare(ctx, home)
}

func (l layout) configure(home config.Home) error {
	address, err := testenv.FreeAddress()
	if err != nil {
		return err
	}
	text := fmt.Appendf(nil, "listen = %q\n", address)
	if l.postgres != "" {
		text = fmt.Appendf(text, "database = %q\n", l.postgres)
	}
	return os.WriteFile(home.ConfigFile(), append(text, "[inbox]\nqueue = true\n[limits]\npending_per_agent = 100000\n"...), 0o600)
}

func (l layout) prepare(ctx context.Context, home config.Home) (agentToken, personToken string, err error) {
	if err := l.configure(home); err != nil {
		return "", "", err
	}
	c, err := config.Load(home)
	if err != nil {
		return "", "", err
	}
	if l.history > 0 {
		if _, err := seedHistory(ctx, c.Database, l.history); err != nil {
			return "", "", err
		}
	}
	db, err := server.CreateStore(ctx, c)
	if err != nil {
		return "", "", err
	}
	_, _, enrolErr := directory.New(db).SetPerson(ctx, directory.Operator(), "Ana", directory.PersonChange{})
	_, agentToken, agentErr := directory.New(db).CreateToken(ctx, directory.Operator(), approval.Token{Agent: "bot"})
	_, personToken, personErr := directory.New(db).CreateToken(ctx, directory.Operator(), approval.Token{Person: "Ana"})
	return agentToken, personToken, errors.Join(enrolErr, agentErr, personErr, db.Close())
}

// serveGate runs what `assent serve` runs, with its log going to a file.
func serveGate(ctx context.Context, s settings, ready func(url string)) (err error) {
	c, err := config.Load(config.Home(s.dir))
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "gate.log"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	if s.profile != "" {
		profile, err := os.Create(s.profile)
		if err != nil {
			return err
		}
		defer func() { _ = profile.Close() }()
		if err := pprof.StartCPUProfile(profile); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	return server.Run(ctx, c, server.Options{
		Version: "bench", Log: slog.New(slog.NewTextHandler(log, nil)), Ready: func(server.Started) { ready(c.URL()) },
	})
}
