//go:build unix

package chaos

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"syscall"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/test/check"
)

// The rules that a reload adds to chaosSettings.
const (
	stricterRule = "\n[[rules]]\nname = \"later\"\ntool = [\"migrate\"]\neffect = \"ask\"\napprovers = [\"anyone\"]\nquorum = 2\n"
	denyingRule  = "\n[[rules]]\nname = \"later\"\ntool = [\"migrate\"]\neffect = \"deny\"\n"
)

// change is something that people do between an approval and its claim, after which it must not start.
type change struct {
	name string
	// prepare returns what to ask for and who approves it, and then how to make the change and undo it.
	prepare func() changePlan
	reason  api.Reason // with which the gate must then refuse
}

type changePlan struct {
	tool       string
	approver   *person
	make, undo func()
}

func (c *chaos) changes() []change {
	return []change{
		{"removals of an approver", c.planRemoval, api.ReasonApproverGone},
		{"revocations of a grant", c.planRevocation, api.ReasonGrantRevoked},
		{"pauses", c.planPause, api.ReasonPaused},
		{"reloads that need more approvers", func() changePlan { return c.planReload(stricterRule) }, api.ReasonRulesChanged},
		{"reloads that deny", func() changePlan { return c.planReload(denyingRule) }, api.ReasonRule},
	}
}

// tryChange has four requests approved while the storm goes on, and then makes the change. The
// first is claimed before it and must run. The second races with it, and the audit must show that
// it started first, if at all. The last two are claimed after it, and must not run: one of them
// by a caller that lost the reply to a claim made before it.
func (c *chaos) tryChange(ch change) {
	plan := ch.prepare()
	var approved [4]api.Request
	for i := range approved {
		approved[i] = c.approved(plan.tool, plan.approver, api.ApproveOnce)
	}
	before, racing, after, repeated := approved[0], approved[1], approved[2], approved[3]
	ranBefore := c.use(before)
	heldBefore := c.claimWithKey(repeated)

	var race sync.WaitGroup
	race.Go(func() { c.use(racing) })
	plan.make()
	race.Wait()

	if c.use(after) {
		c.t.Errorf("broken: %s: %s ran after one of the %s", noStaleApproval, after.Args, ch.name)
	}
	if c.claimWithKey(repeated) {
		c.t.Errorf("broken: %s: a repeated claim for %s succeeded after one of the %s", noStaleApproval, repeated.Args, ch.name)
	}
	// Only a change that really was the cause counts, so that a test in which none bites is too tame.
	if ranBefore && heldBefore && c.read(after.ID).Reason == ch.reason && c.read(repeated.ID).Reason == ch.reason {
		c.effectiveChanges[ch.name]++
	}
	plan.undo()
}

// planRemoval enrols another person under the approver's name, who must inherit nothing.
func (c *chaos) planRemoval() changePlan {
	remove := func() {
		c.insist("remove a person", func(ctx context.Context) error {
			return ignore(api.CodeNotFound, directory.New(c.store).RemovePerson(ctx, directory.Operator(), "Temp"))
		})
	}
	replace := func() {
		remove()
		c.enrolTemp()
	}
	return changePlan{tool: "sign", approver: c.enrolTemp(), make: replace, undo: remove}
}

func (c *chaos) enrolTemp() *person {
	temp, people := &person{name: "Temp"}, directory.New(c.store)
	c.insist("enrol a person", func(ctx context.Context) error {
		_, _, err := people.SetPerson(ctx, directory.Operator(), temp.name, directory.PersonChange{Groups: []string{"temps"}})
		if err != nil {
			return err
		}
		_, temp.token, err = people.CreateToken(ctx, directory.Operator(), approval.Token{Person: temp.name})
		return err
	})
	return temp
}

// planRevocation gives a grant, which then approves the plan's requests by itself.
func (c *chaos) planRevocation() changePlan {
	giver := c.desks[0]
	c.use(c.approved("search", giver, api.ApproveAlways))
	revoke := func(ctx context.Context) error {
		desk := c.anyClient(giver.token)
		grants, err := desk.Grants(ctx)
		if err != nil {
			return err
		}
		for _, grant := range grants {
			if _, err := desk.RevokeGrant(ctx, grant.ID); err != nil {
				return err
			}
		}
		return nil
	}
	return changePlan{tool: "search", approver: giver, make: func() { c.insist("revoke a grant", revoke) }, undo: func() {}}
}

func (c *chaos) planPause() changePlan {
	desk := c.anyClient(c.desks[1].token)
	pause := func(ctx context.Context) error { _, err := desk.Pause(ctx); return err }
	resume := func(ctx context.Context) error { _, err := desk.Resume(ctx); return err }
	return changePlan{
		tool: "refund", approver: c.desks[0],
		make: func() { c.insist("pause", pause) }, undo: func() { c.insist("resume", resume) },
	}
}

func (c *chaos) planReload(rule string) changePlan {
	return changePlan{tool: "migrate", approver: c.desks[0], make: func() { c.reload(rule) }, undo: func() { c.reload("") }}
}

// reload gives every node the rules with one more, or with none more, and waits until each applies them.
func (c *chaos) reload(rule string) {
	for _, n := range c.nodes {
		n.configure(c.settings + rule)
		n.signal(syscall.SIGHUP)
	}
	for _, n := range c.nodes {
		check.Await(c.t, n.name+" to apply the new rules", func() bool {
			agent := n.client(c.host)
			r, err := agent.Submit(c.t.Context(), c.submission("migrate"))
			if err != nil {
				return false
			}
			_, _ = agent.Cancel(c.t.Context(), r.ID) // a denied one has ended already
			return (len(r.Rules) > 0) == (rule != "")
		})
	}
}

// submission has a label of its own, from the far end of those that jobs take.
func (c *chaos) submission(tool string) api.Submission {
	c.lastLabel--
	return api.Submission{Tool: tool, Args: arguments(fmt.Sprintf("job-%06d", c.lastLabel)), Project: "desk", Initiator: c.desks[0].name}
}

// approved makes a request, and returns it once it has its answer.
func (c *chaos) approved(tool string, approver *person, decision api.Decision) (r api.Request) {
	ask := c.submission(tool)
	c.insist("ask", func(ctx context.Context) (err error) {
		r, err = c.anyClient(c.host).Submit(ctx, ask)
		return err
	})
	check.Await(c.t, "an approval", func() bool {
		_, _ = c.anyClient(approver.token).Decide(c.t.Context(), r.ID, api.Verdict{Decision: decision}) // the read says how it went
		r = c.read(r.ID)
		return r.Status != api.StatusPending
	})
	return r
}

func (c *chaos) read(id string) (r api.Request) {
	c.insist("read a request", func(ctx context.Context) (err error) {
		r, err = c.anyClient(c.host).Get(ctx, id)
		return err
	})
	return r
}

// use claims a request and reports on it, or withdraws it. It returns whether the claim was held.
func (c *chaos) use(r api.Request) bool {
	ctx, agent := c.t.Context(), c.nodes[0].client(c.host)
	_, err := agent.Claim(ctx, r.ID, r.Args)
	if err != nil {
		_, _ = agent.Cancel(ctx, r.ID) // most refusals have ended it already
		return false
	}
	_, err = agent.Report(ctx, r.ID, api.Report{Outcome: api.OutcomeSucceeded})
	return err == nil
}

func (c *chaos) anyClient(token string) *client.Client { return pick(c.random, c.nodes).client(token) }

// insist repeats a step until it succeeds, as a person would after an outage.
func (c *chaos) insist(what string, step func(context.Context) error) {
	var err error
	succeeded := check.Eventually(func() bool {
		err = step(c.t.Context())
		return err == nil
	})
	if !succeeded {
		c.t.Fatalf("cannot %s: %v", what, err)
	}
}

func ignore(code api.Code, err error) error {
	if approval.CodeOf(err) == code {
		return nil
	}
	return err
}

// claimWithKey sends a claim with a key that is the same each time, and returns whether it was held.
func (c *chaos) claimWithKey(r api.Request) (held bool) {
	c.insist("claim", func(ctx context.Context) error {
		status, err := pick(c.random, c.nodes).postClaim(ctx, c.host, r, "key of "+r.ID)
		if status >= http.StatusInternalServerError {
			return errors.New("the gate is unavailable")
		}
		held = status == http.StatusOK
		return err
	})
	return held
}
