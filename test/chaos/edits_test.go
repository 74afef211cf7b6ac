//go:build unix

package chaos

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
)

// planEdits has some calls edited, and some of those made so large that two of the desks must approve them.
func (c *chaos) planEdits(j *job) {
	j.ask.Editable = j.random.IntN(2) == 0
	inTime := j.fate != lastGasp && j.fate != ignored
	j.edited = j.ask.Editable && inTime && j.random.IntN(3) > 0
	if j.edited && j.ask.Tool != "deploy" && j.random.IntN(3) == 0 {
		j.ifLarge = panel{c.desks, 2}
	}
}

// revise makes the job's edits, and returns who may decide it after them.
func (c *crowd) revise() panel {
	j := c.job
	if len(j.ifLarge.people) == 0 {
		c.editAmid(j.entitled, smallAmount)
		return j.entitled
	}
	c.editAmid(j.entitled, largeAmount)
	c.editAmid(j.ifLarge, largeAmount)
	return j.ifLarge
}

// editAmid has one of a panel raise the amount above a floor, amid approvals of the call as it was:
// before the edit if they need two, sometimes during it, and always after it.
func (c *crowd) editAmid(deciders panel, floor int) {
	voter, editor := deciders.people[0], deciders.people[deciders.quorum-1]
	before, shown := c.look(voter)
	if !shown {
		return
	}
	approveAsItWas := func(c *crowd, stale bool) {
		c.decide(before, &ballot{by: voter, decision: api.ApproveOnce, amount: before.amount, stale: stale})
	}
	if deciders.quorum > 1 {
		approveAsItWas(c, false)
	}
	if c.random.IntN(4) == 0 {
		c.edit(editor, deniedAmount)
	}
	var race sync.WaitGroup
	defer race.Wait()
	if c.random.IntN(5) == 0 {
		rival := c.fork()
		race.Go(func() { approveAsItWas(rival, false) })
	}
	for {
		c.edit(editor, floor)
		now, pending := c.lookThroughAPI(editor) // since the reply may have been lost
		if pending && now.amount != before.amount {
			approveAsItWas(c, true)
			return
		}
		if !pause(c.open, retryAfter) {
			return
		}
	}
}

// edit sends an amount above the floor that this job has never had, alone or on an approval.
func (c *crowd) edit(p *person, floor int) {
	seen, shown := c.look(p)
	if !shown {
		return
	}
	b := &ballot{by: p, edits: true}
	c.job.note(func() {
		c.job.edits++
		b.amount = floor + c.job.edits
	})
	if seen.card != nil {
		c.replyOn(seen.card, b, fmt.Sprint("/edit amount=", b.amount))
		c.awaitEffect(b)
		return
	}
	edit := refund{Amount: b.amount}.json()
	if c.random.IntN(3) > 0 {
		c.send(b, func(ctx context.Context, desk *client.Client) (api.Request, error) {
			return desk.Edit(ctx, c.request.ID, api.Edit{Edit: edit, Revision: seen.revision})
		})
		return
	}
	b.decision = api.ApproveOnce
	c.send(b, func(ctx context.Context, desk *client.Client) (api.Request, error) {
		return desk.Decide(ctx, c.request.ID, api.Verdict{Decision: b.decision, Edit: &edit, Revision: seen.revision})
	})
}

// awaitEffect takes an edit from a chat as acknowledged if the call comes to have its amount. It does
// not wait for one that must be refused.
func (c *crowd) awaitEffect(b *ballot) {
	if !c.job.admits(b.by) || b.amount >= deniedAmount {
		return
	}
	waiting, cancel := context.WithTimeout(c.open, 3*time.Second)
	defer cancel()
	for pause(waiting, 50*time.Millisecond) {
		if now, _ := c.lookThroughAPI(b.by); now.amount == b.amount {
			c.job.note(func() { b.answer = counted })
			return
		}
	}
}

// judgeEdits holds what ran, and the gate's record of it, against what people saw and sent.
func judgeEdits(j *job, r api.Request, ran []int, entries []api.AuditEntry, breach reporter) {
	final := amountIn(r.Args)
	for _, amount := range ran {
		if !j.backed(amount) {
			breach(noUnapprovedArgs, "it ran with %d, after %v", amount, j.ballots)
		}
		if amount != final {
			breach(auditAgrees, "it ran with %d", amount)
		}
	}
	if r.Status == api.StatusApproved && !j.backed(final) {
		breach(onlyTheEntitled, "it was approved with %d, after %v", final, j.ballots)
	}

	amount, onRecord := smallAmount, map[*ballot]bool{}
	for _, e := range entries {
		if e.Event != approval.EventEdited {
			continue
		}
		i := slices.IndexFunc(j.ballots, func(b *ballot) bool {
			return b.edits && b.by.name == e.Person && e.Detail == fmt.Sprintf("amount: %d → %d", amount, b.amount)
		})
		if i < 0 {
			breach(auditAgrees, "%s did not make the edit %q, of a call with %d", e.Person, e.Detail, amount)
			return
		}
		b := j.ballots[i]
		if !slices.Contains(j.panelFor(amount).people, b.by) || b.amount >= deniedAmount {
			breach(onlyTheEntitled, "%s was accepted", b)
		}
		amount, onRecord[b] = b.amount, true
	}
	if amount != final || len(onRecord) != r.Revision {
		breach(auditAgrees, "its %d edits leave the amount at %d", len(onRecord), amount)
	}
	for _, b := range j.ballots {
		if b.edits && b.accepted() && !onRecord[b] {
			breach(noAnswerLost, "%s was acknowledged", b)
		}
	}
}

func (b *ballot) accepted() bool { return b.heard() == counted || b.heard() == decided }

func (c *chaos) editCounts() []count {
	isEdited := func(amount int) bool { return amount > smallAmount } // a call that a change is tried on has no amount
	stagedRuns := slices.DeleteFunc(c.stagedRuns(), func(args string) bool { return !isEdited(amountIn(args)) })
	return []count{
		{"acknowledged edits", c.countBallots(func(b *ballot) bool { return b.edits && b.accepted() }), byForm(10, 1000)},
		{"of those, from a chat", c.countBallots(func(b *ballot) bool { return b.edits && b.inChat && b.accepted() }), byForm(1, 40)},
		{"edited calls run by callers", c.countJobs(func(j *job) bool { return slices.ContainsFunc(j.runs, isEdited) }), byForm(5, 400)},
		{"edited proposals run by the gate", len(stagedRuns), byForm(1, 100)},
		{"edited calls approved from a card", c.countBallots(func(b *ballot) bool {
			return b.inChat && b.decision.Approves() && isEdited(b.amount) && b.accepted()
		}), byForm(1, 40)},
		{"calls edited after a vote", c.countJobs((*job).hadAVoteLapse), byForm(2, 200)},
		{"refused stale approvals", c.countBallots(func(b *ballot) bool { return b.stale && b.heard() == refused }), byForm(5, 500)},
		{"of those, from a card", c.countBallots(func(b *ballot) bool { return b.stale && b.inChat && b.heard() == refused }), byForm(1, 40)},
	}
}

func (j *job) hadAVoteLapse() bool {
	vote := slices.IndexFunc(j.ballots, func(b *ballot) bool { return j.isVoteFor(b, b.amount) && b.heard() == counted })
	return vote >= 0 && slices.ContainsFunc(j.ballots[vote+1:], func(b *ballot) bool { return b.edits && b.accepted() })
}
