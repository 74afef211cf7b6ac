package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/assent/assent/test/bench/load"
	"github.com/assent/assent/test/testenv"
)

// layout says what a gate runs on. The zero value is one node on an empty SQLite file, with one agent.
type layout struct {
	postgres bool
	delay    time.Duration // that is added to each round trip to PostgreSQL
	nodes    int
	agents   int
	chat     bool // requests go to the person's chat, and not to the inbox's queue
	history  int  // ended requests, stored beforehand
}

func (l layout) String() string {
	name := "SQLite"
	if l.postgres {
		name = "PostgreSQL on loopback"
	}
	if l.delay > 0 {
		name = fmt.Sprintf("PostgreSQL %g ms away", milliseconds(l.delay))
	}
	if l.nodes > 1 {
		name += fmt.Sprintf(", %d nodes", l.nodes)
	}
	return name
}

// gateSettings lets a request wait for longer than any measure. All limits are the defaults.
const gateSettings = "[defaults]\nexpires = '8h'\n" + load.Rules

const personName = "Ana"

// startGate sets a gate up with its own commands, and serves it.
func startGate(ctx context.Context, v version, l layout, dir string) (*side, error) {
	s, err := prepareGate(ctx, v, l, dir)
	if err != nil {
		return nil, err
	}
	if err := s.serve(ctx); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

func prepareGate(ctx context.Context, v version, l layout, dir string) (*side, error) {
	s, err := newSide(v, dir)
	if err != nil {
		return nil, err
	}
	err = s.configure(ctx, l)
	if err == nil {
		err = s.enrol(ctx, max(l.agents, 1))
	}
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

// configure makes the database, and a home for each node.
func (s *side) configure(ctx context.Context, l layout) (err error) {
	s.database = filepath.Join(s.dir, "assent.db")
	if l.postgres {
		s.postgres, err = startPostgres(ctx, s.dir, l.delay)
		if err != nil {
			return err
		}
		s.database = s.postgres.url
	}
	if l.history > 0 {
		if _, err := seedHistory(ctx, s.database, l.history); err != nil {
			return err
		}
	}
	surface := "[inbox]\nqueue = true\n"
	if l.chat {
		s.chat, err = startChat(s.dir)
		if err != nil {
			return err
		}
		surface = s.chat.settings
	}
	for range max(l.nodes, 1) {
		home, homeErr := os.MkdirTemp(s.dir, "home")
		address, addressErr := testenv.FreeAddress()
		if err := errors.Join(homeErr, addressErr); err != nil {
			return err
		}
		s.homes, s.job.URLs = append(s.homes, home), append(s.job.URLs, "http://"+address)
		text := fmt.Appendf(nil, "listen = %q\ndatabase = %q\n%s", address, s.database, surface+gateSettings)
		if err := os.WriteFile(filepath.Join(home, "assent.toml"), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (s *side) enrol(ctx context.Context, agents int) (err error) {
	addPerson := []string{"people", "add", personName}
	if s.chat != nil {
		addPerson = append(addPerson, "--telegram", fmt.Sprint(personAccount))
	}
	if _, err := s.assent(ctx, addPerson...); err != nil {
		return err
	}
	for i := range agents {
		token, err := s.assent(ctx, "tokens", "create", "--agent", fmt.Sprint("bot-", i))
		if err != nil {
			return err
		}
		s.job.Agents = append(s.job.Agents, token)
	}
	s.job.Person, err = s.assent(ctx, "tokens", "create", "--person", personName)
	return err
}

// assent runs a command in the first node's home, and returns what it printed.
func (s *side) assent(ctx context.Context, args ...string) (string, error) {
	return output(newCommand(ctx, s.version.assent, append(args, "--home", s.homes[0])...))
}

// serve starts each node, and waits until it is ready.
func (s *side) serve(ctx context.Context) error {
	for i, home := range s.homes {
		node, err := startProcess(newCommand(ctx, s.version.assent, "serve", "--home", home), s.dir)
		if err != nil {
			return err
		}
		s.nodes = append(s.nodes, node)
		if err := awaitReady(ctx, node, s.job.URLs[i]); err != nil {
			return err
		}
	}
	return nil
}

func awaitReady(ctx context.Context, node *process, url string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for !isReady(ctx, url) {
		if _, stopped := memoryMiB(resident, node); stopped != nil {
			return stopped
		}
		if err := sleep(ctx, 20*time.Millisecond); err != nil {
			return node.explain(fmt.Errorf("it did not become ready: %w", err))
		}
	}
	return nil
}

func isReady(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/readyz", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
