//go:build unix

package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

// play takes a job from its request to its answer, as its agent and as everyone who sees it.
func (c *chaos) play(ctx context.Context, j *job) {
	agent := pick(j.random, c.nodes).client(c.host)
	open, answered := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer answered()
	gather := func(r api.Request) {
		j.note(func() { j.id = r.ID })
		people := &crowd{chaos: c, open: open, job: j, request: r, random: rand.New(rand.NewPCG(j.random.Uint64(), 0))}
		watchers.Go(people.react)
	}

	if j.question {
		c.ask(ctx, j, agent, gather)
		return
	}
	if j.claimants == 1 && !j.staged && !j.ask.Detached && j.fate != forbidden {
		r, err := j.guard(ctx, agent, client.OnPending(gather))
		j.note(func() { j.id = r.ID })
		c.expect(ctx, j, err)
		return
	}
	r, err := j.submit(ctx, agent)
	if c.expect(ctx, j, err); err != nil {
		return
	}
	gather(r)
	if j.staged {
		_, err := agent.Wait(ctx, r.ID)
		c.expect(ctx, j, err)
		return
	}
	if j.ask.Detached {
		c.awaitCallback(ctx, r)
	}
	var rivals sync.WaitGroup
	for range j.claimants {
		rival := pick(j.random, c.nodes).client(c.host)
		rivals.Go(func() { c.claim(ctx, j, rival, r.ID) })
	}
	if _, err := agent.Claim(ctx, r.ID, arguments("something else")); err == nil {
		j.note(func() { j.tampered = true })
	}
	rivals.Wait()
	c.claim(ctx, j, agent, r.ID) // as an agent that tries to use its approval again
}

// guard leaves the claim, and any edit, to the client.
func (j *job) guard(ctx context.Context, agent *client.Client, option client.AskOption) (api.Request, error) {
	run := func(_ context.Context, args json.RawMessage) (string, error) {
		j.ran(args)
		return "", nil
	}
	if j.ask.Editable {
		return agent.GuardEditable(ctx, j.ask, run, option)
	}
	return agent.Guard(ctx, j.ask, func(ctx context.Context) (string, error) { return run(ctx, j.ask.Args) }, option)
}

func (j *job) submit(ctx context.Context, agent *client.Client) (api.Request, error) {
	if !j.staged {
		return agent.Submit(ctx, j.ask)
	}
	return agent.Propose(ctx, api.Proposal{
		Action: j.ask.Tool, Args: j.ask.Args, Project: j.ask.Project, ExpiresIn: j.ask.ExpiresIn, Initiator: j.ask.Initiator, Chat: j.ask.Chat,
	})
}

func (c *chaos) claim(ctx context.Context, j *job, agent *client.Client, id string) {
	r, err := agent.Claim(ctx, id, j.ask.Args)
	for heldUpByPause(r, err) && pause(ctx, 50*time.Millisecond) {
		r, err = agent.Claim(ctx, id, j.ask.Args)
	}
	if err == nil {
		err = j.runClaimed(ctx, agent, r)
	}
	c.expect(ctx, j, err)
}

// runClaimed runs the agent's own arguments, with any edit laid over them if it said that it could.
func (j *job) runClaimed(ctx context.Context, agent *client.Client, claimed api.Request) (err error) {
	args := j.ask.Args
	if j.ask.Editable {
		args, err = api.ApplyEdit(args, claimed.Edit)
		if err != nil {
			return err
		}
	}
	j.ran(args)
	_, err = agent.Report(ctx, claimed.ID, api.Report{Outcome: api.OutcomeSucceeded})
	return err
}

// heldUpByPause reports whether a claim was refused, and its approval is still there to be claimed.
func heldUpByPause(r api.Request, err error) bool {
	_, no := errors.AsType[*client.NotApprovedError](err)
	return no && r.Status == api.StatusApproved && r.Outcome == ""
}

// expect fails the test on an error that no fault explains.
func (c *chaos) expect(ctx context.Context, j *job, err error) {
	_, no := errors.AsType[*client.NotApprovedError](err)
	_, noAnswer := errors.AsType[*client.NoAnswerError](err)
	problem, _ := errors.AsType[*api.Problem](err)
	switch {
	case err == nil || no || noAnswer || ctx.Err() != nil:
	case errors.Is(err, client.ErrUnreachable):
		j.note(func() { j.gaveUp = true })
	case problem == nil || problem.Code != api.CodeClaimed:
		c.t.Errorf("%s: %v", j.label, err)
	}
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
