package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/assent/assent/test/bench/load"
)

// side is one of the servers that a row compares: a gate with its database, or the floor.
type side struct {
	version  version
	dir      string
	database string    // a file, or the URL that the gates use
	postgres *postgres // nil on SQLite
	chat     *chat     // nil if it has none
	homes    []string
	nodes    []*process
	job      load.Job // has the addresses and the tokens
	profiled bool
}

func newSide(v version, parent string) (*side, error) {
	dir, err := os.MkdirTemp(parent, "side")
	return &side{version: v, dir: dir}, err
}

func (s *side) stop() (err error) {
	for _, node := range s.nodes {
		node.kill()
	}
	if s.chat != nil {
		s.chat.server.Close()
	}
	if s.postgres != nil {
		err = s.postgres.stop()
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

// aim addresses a job to this side.
func (s *side) aim(job load.Job) load.Job {
	job.Floor, job.URLs, job.Agents, job.Person = s.job.Floor, s.job.URLs, s.job.Agents, s.job.Person
	return job
}

// callers is a process that does a job with the side's own version of the client.
type callers struct{ *process }

// begin returns once all of a job's callers are at work.
func (s *side) begin(ctx context.Context, job load.Job) (callers, error) {
	line, err := json.Marshal(s.aim(job))
	if err != nil {
		return callers{}, err
	}
	p, err := startProcess(newCommand(ctx, s.version.caller), s.dir)
	if err != nil {
		return callers{}, err
	}
	if _, err := p.exchange(string(line)); err != nil {
		p.kill()
		return callers{}, err
	}
	return callers{p}, nil
}

// outcome is a job's result, and the processor time that its callers took.
type outcome struct {
	load.Result
	busy time.Duration
}

// result waits for the job to end by itself.
func (c callers) result() (done outcome, err error) {
	line, err := c.readLine()
	if err != nil {
		c.kill()
		return done, err
	}
	if err := c.command.Wait(); err != nil {
		return done, c.explain(err)
	}
	done.busy = c.command.ProcessState.UserTime() + c.command.ProcessState.SystemTime()
	err = json.Unmarshal([]byte(line), &done.Result)
	return done, err
}

// end ends the job.
func (c callers) end() (outcome, error) {
	_ = c.input.Close() // if the process has gone, its result says why
	return c.result()
}

// run does a job that ends by itself.
func (s *side) run(ctx context.Context, job load.Job) (outcome, error) {
	c, err := s.begin(ctx, job)
	if err != nil {
		return outcome{}, err
	}
	return c.result()
}

// medianOf is a step's median time, in milliseconds.
func (o outcome) medianOf(step load.Step) float64 {
	var taken []time.Duration
	for _, timing := range o.Steps[step] {
		taken = append(taken, timing.Took)
	}
	return milliseconds(median(taken))
}

// spent is the processor time of a side's parts.
type spent struct{ nodes, postgres, relay time.Duration }

func (s *side) spentSoFar() (total spent, err error) {
	total.nodes, err = busyTime(s.nodes...)
	if err != nil || s.postgres == nil {
		return total, err
	}
	total.postgres, err = familyBusyTime(s.postgres.postmaster)
	if err != nil {
		return total, err
	}
	total.relay, err = busyTime(s.postgres.relay...)
	return total, err
}

// spentOn runs work, and returns the processor time that the side took meanwhile.
func (s *side) spentOn(work func() error) (spent, error) {
	before, err := s.spentSoFar()
	if err != nil {
		return spent{}, err
	}
	if err := work(); err != nil {
		return spent{}, err
	}
	after, err := s.spentSoFar()
	return spent{after.nodes - before.nodes, after.postgres - before.postgres, after.relay - before.relay}, err
}
