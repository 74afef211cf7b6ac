package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime/pprof"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/admin"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/server"
)

func startGate(ctx context.Context, s settings) (*side, error) {
	if s.stored > 0 {
		if _, err := seedHistory(ctx, filepath.Join(s.dir, "assent.db"), s.stored); err != nil {
			return nil, err
		}
	}
	agentToken, personToken, err := prepareHome(ctx, config.Home(s.dir))
	if err != nil {
		return nil, err
	}
	url, stop, err := spawn(gateRole, s)
	if err != nil {
		return nil, err
	}
	agent, agentErr := client.New(url, agentToken)
	person, personErr := client.New(url, personToken)
	if err := errors.Join(agentErr, personErr); err != nil {
		return nil, errors.Join(err, stop())
	}
	return &side{trip: gateTrip(agent, person), stop: stop}, nil
}

// gateTrip has the person approve the moment that the agent is told its request is pending.
func gateTrip(agent, person *client.Client) trip {
	submission := api.Submission{Tool: sampleTool, Args: []byte(sampleArgs), Cwd: "/srv/shop"}
	return func(ctx context.Context) (time.Duration, error) {
		deciding, ctx := errgroup.WithContext(ctx)
		start := time.Now()
		_, err := agent.Acquire(ctx, submission, client.OnPending(func(r api.Request) {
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
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", "", err
	}
	text := fmt.Appendf(nil, "listen = %q\n[inbox]\nqueue = true\n", free.Addr())
	if err := errors.Join(free.Close(), os.WriteFile(home.ConfigFile(), text, 0o600)); err != nil {
		return "", "", err
	}
	c, err := config.Load(home)
	if err != nil {
		return "", "", err
	}
	db, err := server.CreateStore(ctx, c)
	if err != nil {
		return "", "", err
	}
	_, enrolErr := admin.New(db).AddPerson(ctx, "Ana", 0, nil)
	_, agentToken, agentErr := admin.New(db).CreateToken(ctx, approval.Token{Agent: "bot"})
	_, personToken, personErr := admin.New(db).CreateToken(ctx, approval.Token{Person: "Ana"})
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
