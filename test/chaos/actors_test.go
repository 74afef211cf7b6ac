//go:build unix

package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
)

// play takes a job from its request to its answer, as its agent and as everyone who sees it.
func (c *chaos) play(ctx context.Context, j *job) {
	agent := pick(j.random, c.nodes).client(c.host)
	open, answered := context.WithCancel(ctx)
	var crowd sync.WaitGroup
	defer crowd.Wait()
	defer answered()
	gather := func(r api.Request) {
		j.note(func() { j.id = r.ID })
		random := rand.New(rand.NewPCG(j.random.Uint64(), 0))
		crowd.Go(func() { c.react(open, j, r, random) })
	}

	if j.claimants == 1 && !j.staged && j.fate != forbidden {
		r, err := agent.Guard(ctx, j.ask, func(context.Context) (string, error) { j.ran(); return "", nil }, client.OnPending(gather))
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
		j.ran()
		_, err = agent.Report(ctx, id, api.Report{Outcome: api.OutcomeSucceeded})
	}
	c.expect(ctx, j, err)
}

// heldUpByPause reports whether a claim was refused, and its approval is still there to be claimed.
func heldUpByPause(r api.Request, err error) bool {
	_, no := errors.AsType[*client.NotApprovedError](err)
	return no && r.Status == api.StatusApproved && r.Outcome == ""
}

// expect fails the test on an error that no fault explains.
func (c *chaos) expect(ctx context.Context, j *job, err error) {
	_, no := errors.AsType[*client.NotApprovedError](err)
	problem, _ := errors.AsType[*api.Problem](err)
	switch {
	case err == nil || no || ctx.Err() != nil:
	case errors.Is(err, client.ErrUnreachable):
		j.note(func() { j.gaveUp = true })
	case problem == nil || problem.Code != api.CodeClaimed:
		c.t.Errorf("%s: %v", j.label, err)
	}
}

// react lets the intruders go first, and then those who may decide, until the request is answered.
func (c *chaos) react(open context.Context, j *job, r api.Request, random *rand.Rand) {
	for _, intruder := range j.intruders {
		if j.fate == ignored || random.IntN(2) == 0 {
			c.vote(open, j, r, intruder, pick(random, []api.Decision{api.ApproveOnce, api.ApproveOnce, api.Deny}), random)
		}
	}
	var voters sync.WaitGroup
	defer voters.Wait()
	insist := func(p *person, decision api.Decision) {
		random := rand.New(rand.NewPCG(random.Uint64(), 0))
		voters.Go(func() {
			for c.vote(open, j, r, p, decision, random) != decided && pause(open, 500*time.Millisecond) {
				continue // a vote that was counted is sent again too, and must not count twice
			}
		})
	}
	switch j.fate {
	case ignored:
		return
	case denied:
		insist(pick(random, j.entitled), api.Deny)
		return
	case contested:
		insist(pick(random, j.entitled), api.Deny)
	case withdrawn:
		agent, delay := pick(random, c.nodes).client(c.host), time.Duration(random.IntN(20))*time.Millisecond
		voters.Go(func() {
			pause(open, delay)
			if _, err := agent.Cancel(open, r.ID); err == nil {
				j.note(func() { j.takenOff = true })
			}
		})
	case lastGasp:
		pause(open, time.Until(r.ExpiresAt)-time.Duration(random.IntN(40))*time.Millisecond)
	}
	for _, p := range j.entitled[:j.quorum] {
		insist(p, api.ApproveOnce)
	}
}

// vote presses a button if the person can, on either service, except that a person with a token sometimes uses that.
func (c *chaos) vote(open context.Context, j *job, r api.Request, p *person, decision api.Decision, random *rand.Rand) answer {
	b := &ballot{by: p, decision: decision}
	onTelegram, onSlack := j.chat != nil && p.user.ID != 0, j.channel != "" && p.member != ""
	if onSlack && (!onTelegram || random.IntN(3) > 0) {
		card, shown := c.awaitSlackCard(open, j)
		if !shown {
			return unanswered
		}
		if p.token == "" || random.IntN(5) > 0 {
			return c.press(j, b, card, buttonData(r, decision), random)
		}
	} else if onTelegram {
		card, err := j.chat.WaitMessage(open, telegramtest.BotSaid(j.label))
		if err != nil {
			return unanswered
		}
		if p.token == "" || random.IntN(5) > 0 {
			return c.tap(open, j, b, card, buttonData(r, decision), random)
		}
	}
	j.note(func() { j.ballots = append(j.ballots, b) })
	// The answer is wanted even if the agent hears of the decision first.
	after, err := pick(random, c.nodes).client(p.token).Decide(c.t.Context(), r.ID, api.Verdict{Decision: decision})
	problem, _ := errors.AsType[*api.Problem](err)
	j.note(func() {
		switch {
		case err == nil && after.Status == api.StatusPending:
			b.answer = counted
		case err == nil:
			b.answer = decided
		case problem != nil && problem.Status/100 == 4:
			b.answer = refused
		}
	})
	return b.answer
}

func (c *chaos) tap(open context.Context, j *job, b *ballot, card telegramtest.Message, data string, random *rand.Rand) answer {
	j.note(func() {
		b.tap = c.telegram.TapData(b.by.user, card, data)
		j.ballots = append(j.ballots, b)
	})
	waiting, cancel := context.WithTimeout(open, 3*time.Second)
	defer cancel()
	if _, err := b.tap.Wait(waiting); err == nil && random.IntN(4) == 0 {
		c.telegram.Redeliver(b.tap.Update)
		c.redelivered.Add(1)
	}
	return b.heard()
}

// buttonData does not read the card, as a phone that has missed an edit would not.
func buttonData(r api.Request, decision api.Decision) string {
	yes, no := "appr:o:", "appr:d:"
	if r.Kind == api.KindStaged {
		yes, no = "act:confirm:", "act:cancel:"
	}
	if decision != api.Deny {
		return yes + r.ID
	}
	return no + r.ID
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
