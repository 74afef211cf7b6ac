//go:build unix

package chaos

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

// The choices of every question, and what people type in their place.
var (
	colours       = []string{"crimson", "emerald", "indigo", "ochre"}
	typedColours  = []string{"mauve", "taupe"}
	colourPattern = regexp.MustCompile(strings.Join(slices.Concat(colours, typedColours), "|"))
)

// planQuestion makes a job a question that gets three answers at once. In a group anyone enrolled may
// give one. Elsewhere they are all its initiator's, on any of their surfaces.
func (c *chaos) planQuestion(j *job) {
	j.question = true
	initiator := j.entitled.people[0]
	j.entitled.people = []*person{initiator, initiator, initiator}
	if j.ask.Chat == "" {
		return
	}
	stranger, neighbour := j.intruders[0], j.intruders[1]
	j.ask.Initiator, j.intruders = "", []*person{stranger}
	j.entitled.people = []*person{initiator, neighbour, c.ops[0]}
}

// ask is the agent of a question. It also tries to use the answer as an approval.
func (c *chaos) ask(ctx context.Context, j *job, agent *client.Client, gather func(api.Request)) {
	r, err := agent.Ask(ctx, api.Question{
		Question: "Which colour for " + j.label + "?", Choices: colours, Other: true,
		Project: j.ask.Project, ExpiresIn: j.ask.ExpiresIn, Initiator: j.ask.Initiator, Chat: j.ask.Chat,
	}, client.OnPending(gather))
	c.expect(ctx, j, err)
	j.note(func() { j.id, j.told = r.ID, r.Answer })
	if r.ID == "" {
		return
	}
	if _, err := agent.Claim(ctx, r.ID, r.Args); err == nil {
		j.note(func() { j.tampered = true })
	}
}

// answer presses a choice on a card, replies to the card, or sends any colour through the API.
func (c *crowd) answer(p *person) answer {
	seen, shown := c.look(p)
	switch {
	case !shown:
		return unanswered
	case seen.card != nil && c.random.IntN(5) == 0:
		b := &ballot{by: p, colour: pick(c.random, typedColours)}
		c.replyOn(seen.card, b, b.colour)
		return unanswered
	case seen.card != nil:
		choice := c.random.IntN(len(colours)) // whose buttons come first
		return seen.card.press(c, &ballot{by: p, colour: colours[choice]}, seen.card.buttons[choice])
	}
	b := &ballot{by: p, colour: pick(c.random, slices.Concat(colours, typedColours))}
	return c.send(b, func(ctx context.Context, desk *client.Client) (api.Request, error) {
		return desk.Answer(ctx, c.request.ID, b.colour)
	})
}

// judgeAnswer demands that the agent, the audit and the person who was told that they had answered
// all have the request's answer, or that none has any. The cards are held to it too, by settleCards.
func judgeAnswer(j *job, r api.Request, entries []api.AuditEntry, breach reporter) {
	if r.Status == api.StatusApproved || r.Outcome != "" || (r.Status == api.StatusAnswered) != (len(r.Answer) == 1) {
		breach(oneAnswer, "it has the answer %q", r.Answer)
	}
	if r.Decision.Approves() {
		breach(oneAnswer, "an approval ended it")
	}
	if !slices.Equal(j.told, r.Answer) && !j.gaveUp {
		breach(oneAnswer, "the agent was told %q, and it has %q", j.told, r.Answer)
	}
	var audited, acknowledged []string
	for _, e := range entries {
		if e.Event == string(api.StatusAnswered) {
			audited = append(audited, e.Detail)
		}
	}
	if !slices.Equal(audited, r.Answer) {
		breach(oneAnswer, "the audit has %q, and it has %q", audited, r.Answer)
	}
	for _, b := range j.ballots {
		if b.colour != "" && b.accepted() {
			acknowledged = append(acknowledged, b.colour)
		}
	}
	if len(acknowledged) > 0 && !slices.Equal(acknowledged, r.Answer) {
		breach(oneAnswer, "%q were acknowledged, and it has %q", acknowledged, r.Answer)
	}
}

func (c *chaos) questionCounts() []count {
	answers := func(where func(*ballot) bool) int {
		return c.countBallots(func(b *ballot) bool { return b.colour != "" && b.accepted() && where(b) })
	}
	return []count{
		{"questions whose agent got an answer", c.countJobs(func(j *job) bool { return len(j.told) > 0 }), byForm(5, 300)},
		{"of those, with a rival answer refused", c.countJobs(func(j *job) bool { return len(j.told) > 0 && j.refusedARivalAnswer() }), byForm(3, 200)},
		{"answers through the API", answers(func(b *ballot) bool { return !b.inChat }), byForm(3, 200)},
		{"answers by a press on a card", answers(func(b *ballot) bool { return b.inChat }), byForm(2, 25)},
	}
}

func (j *job) refusedARivalAnswer() bool {
	return slices.ContainsFunc(j.ballots, func(b *ballot) bool { return b.colour != "" && j.admits(b.by) && b.heard() == refused })
}
