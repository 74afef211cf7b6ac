package load

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

// patience outlasts the longest stall that is measured.
const patience = 3 * time.Minute

// gate has calls take the nodes and the agents in turn. The person decides on the node after the agent's.
type gate struct {
	agents [][]*client.Client // by node
	people []*client.Client   // by node
	timed  timer
}

func newGate(job Job, timed timer) (*gate, error) {
	g := &gate{timed: timed}
	for _, url := range job.URLs {
		var clients []*client.Client
		for _, token := range append([]string{job.Person}, job.Agents...) {
			c, err := client.New(url, token, client.WithPatience(patience))
			if err != nil {
				return nil, err
			}
			clients = append(clients, c)
		}
		g.people, g.agents = append(g.people, clients[0]), append(g.agents, clients[1:])
	}
	return g, nil
}

func (g *gate) agent(c call) *client.Client {
	onNode := g.agents[c.turn%len(g.agents)]
	return onNode[c.turn%len(onNode)]
}

func (g *gate) person(c call) *client.Client { return g.people[(c.turn+1)%len(g.people)] }

func (c call) submission() api.Submission {
	return api.Submission{Tool: c.tool, Args: c.args, Cwd: "/srv/shop"}
}

func (g *gate) do(ctx context.Context, work Work, c call) error {
	switch work {
	case Trip:
		return g.trip(ctx, c)
	case Allowed:
		return g.allowed(ctx, c)
	case Detach:
		_, err := g.detach(ctx, c)
		return err
	case Settle:
		return g.settle(ctx, c)
	}
	return fmt.Errorf("there is no work %q", work)
}

// trip has the person approve the moment that the agent is told its request is pending.
func (g *gate) trip(ctx context.Context, c call) error {
	deciding, ctx := errgroup.WithContext(ctx)
	approve := client.OnPending(func(r api.Request) {
		deciding.Go(func() error {
			_, err := g.person(c).Decide(ctx, r.ID, api.Verdict{Decision: api.ApproveOnce})
			return err
		})
	})
	err := g.timed(RoundTrip, func() error {
		_, err := g.agent(c).Acquire(ctx, c.submission(), approve)
		return err
	})
	return errors.Join(err, deciding.Wait())
}

func (g *gate) allowed(ctx context.Context, c call) error {
	agent, submission := g.agent(c), c.submission()
	submission.Project = trustedProject
	var r api.Request
	for _, commit := range []func() error{
		func() (err error) {
			r, err = submit(ctx, agent, submission, api.StatusApproved)
			return err
		},
		func() error {
			_, err := agent.Claim(ctx, r.ID, c.args)
			return err
		},
		func() error {
			_, err := agent.Report(ctx, r.ID, api.Report{Outcome: api.OutcomeSucceeded})
			return err
		},
	} {
		if err := g.timed(Commit, commit); err != nil {
			return err
		}
	}
	return nil
}

func (g *gate) detach(ctx context.Context, c call) (r api.Request, err error) {
	submission := c.submission()
	// The field is set by its name in JSON, since the released type lacks it.
	if err := json.Unmarshal([]byte(`{"detached":true}`), &submission); err != nil {
		return r, err
	}
	err = g.timed(Asking, func() (err error) {
		r, err = submit(ctx, g.agent(c), submission, api.StatusPending)
		return err
	})
	return r, err
}

func (g *gate) settle(ctx context.Context, c call) error {
	r, err := g.detach(ctx, c)
	if err != nil {
		return err
	}
	return g.timed(Deciding, func() error {
		_, err := g.person(c).Decide(ctx, r.ID, api.Verdict{Decision: api.Deny})
		return err
	})
}

func (g *gate) wait(ctx context.Context, c call, asked func()) error {
	r, err := submit(ctx, g.agent(c), c.submission(), api.StatusPending)
	if err != nil {
		return err
	}
	asked()
	_, err = g.agent(c).Claim(ctx, r.ID, c.args)
	return errors.Join(errors.New("a caller's wait ended, though nobody answered it"), err)
}

func submit(ctx context.Context, agent *client.Client, submission api.Submission, want api.Status) (api.Request, error) {
	r, err := agent.Submit(ctx, submission)
	if err == nil && r.Status != want {
		return r, fmt.Errorf("a request is %s, and should be %s: %s", r.Status, want, r.Message)
	}
	return r, err
}
