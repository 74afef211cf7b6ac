// Package load is the benchmark's agents and people. It is built once with each version's own client, so
// it may use only what the released client has.
package load

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Crowd is how many calls run at a time under load.
const Crowd = 64

// Job says who calls which server, and for how long. With neither Calls nor Spell, it runs until it is ended.
type Job struct {
	Work      Work
	Floor     bool     // the server is the floor, and not a gate
	URLs      []string // one for each node
	Agents    []string // tokens
	Person    string   // a token
	FileBytes int      // if set, each call writes a file of this size, and otherwise runs a command

	Callers int           // how many do the work at a time
	Calls   int           // how often it is done in all
	Spell   time.Duration // how long each caller goes on starting it
}

// Timing is one timed step.
type Timing struct {
	Start time.Time
	Took  time.Duration
}

// Result is what a job did.
type Result struct {
	Elapsed time.Duration
	Steps   map[Step][]Timing
}

// Runner does a job.
type Runner struct {
	job     Job
	server  server
	content string // of the file that each call writes
	started atomic.Int64

	mu    sync.Mutex
	steps map[Step][]Timing
}

// NewRunner makes no call yet.
func NewRunner(job Job) (*Runner, error) {
	r := &Runner{job: job, content: sourceText(job.FileBytes), steps: map[Step][]Timing{}}
	if job.Floor {
		r.server = newFloor(job, r.timed)
		return r, nil
	}
	var err error
	r.server, err = newGate(job, r.timed)
	return r, err
}

// Run calls ready once every caller has been let in. Callers come in a Crowd at a time. When end is closed,
// each finishes the work that it has started, except that a waiting one leaves.
func (r *Runner) Run(ctx context.Context, ready func(), end <-chan struct{}) (Result, error) {
	callers, ctx := errgroup.WithContext(ctx)
	start, door := time.Now(), make(chan struct{}, Crowd)
	var arrivals sync.WaitGroup
	arrivals.Add(r.job.Callers)
	for range r.job.Callers {
		door <- struct{}{}
		arrive := sync.OnceFunc(func() { <-door; arrivals.Done() })
		callers.Go(func() error {
			defer arrive()
			if r.job.Work == Wait {
				return r.waitUntil(ctx, end, arrive)
			}
			arrive()
			return r.repeat(ctx, start, end)
		})
	}
	arrivals.Wait()
	if ctx.Err() == nil {
		ready()
	}
	err := callers.Wait()
	return Result{Elapsed: time.Since(start), Steps: r.steps}, err
}

// waitUntil fails if the wait ends by itself, since the figures would then be of fewer callers.
func (r *Runner) waitUntil(ctx context.Context, end <-chan struct{}, asked func()) error {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	ended := make(chan error, 1)
	go func() { ended <- r.server.wait(ctx, r.nextCall(), asked) }()
	select {
	case err := <-ended:
		return err
	case <-end:
		return nil
	}
}

func (r *Runner) repeat(ctx context.Context, start time.Time, end <-chan struct{}) error {
	for {
		next := r.nextCall()
		if r.job.Calls > 0 && next.turn >= r.job.Calls {
			return nil
		}
		if err := r.server.do(ctx, r.job.Work, next); err != nil {
			return err
		}
		if r.job.Spell > 0 && time.Since(start) >= r.job.Spell {
			return nil
		}
		select {
		case <-end:
			return nil
		default:
		}
	}
}

// Once does the work one time, and says how long that took.
func (r *Runner) Once(ctx context.Context) (time.Duration, error) {
	next, start := r.nextCall(), time.Now()
	err := r.server.do(ctx, r.job.Work, next)
	return time.Since(start), err
}

func (r *Runner) nextCall() call { return newCall(int(r.started.Add(1))-1, r.content) }

func (r *Runner) timed(step Step, run func() error) error {
	start := time.Now()
	err := run()
	took := time.Since(start)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.steps[step] = append(r.steps[step], Timing{Start: start, Took: took})
	return err
}
