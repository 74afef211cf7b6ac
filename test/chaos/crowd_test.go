//go:build unix

package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
)

// crowd is everyone who sees one request. Each goroutine has a fork of its own.
type crowd struct {
	*chaos
	open    context.Context // until the agent has its answer
	job     *job
	request api.Request // as it was made
	random  *rand.Rand
}

func (c *crowd) fork() *crowd {
	forked := *c
	forked.random = rand.New(rand.NewPCG(c.random.Uint64(), 0))
	return &forked
}

// retryAfter is how long a person waits before they try again.
const retryAfter = 500 * time.Millisecond

// react lets the intruders go first, then any editors, and then those who may decide, until the request is answered.
func (c *crowd) react() {
	j := c.job
	for _, intruder := range j.intruders {
		if j.fate == ignored || c.random.IntN(2) == 0 {
			c.intrude(intruder)
		}
	}
	deciders := j.entitled
	if j.edited {
		deciders = c.revise()
	}
	var voters sync.WaitGroup
	defer voters.Wait()
	insist := func(p *person, try func(*crowd, *person) answer) {
		voter := c.fork()
		voters.Go(func() {
			for try(voter, p) != decided && pause(c.open, retryAfter) {
				continue // a vote that was counted is sent again too, and must not count twice
			}
		})
	}
	switch j.fate {
	case ignored:
		return
	case denied:
		insist(pick(c.random, deciders.people), (*crowd).deny)
		return
	case contested:
		insist(pick(c.random, deciders.people), (*crowd).deny)
	case withdrawn:
		agent, delay := c.client(c.host), time.Duration(c.random.IntN(20))*time.Millisecond
		voters.Go(func() {
			pause(c.open, delay)
			if _, err := agent.Cancel(c.open, c.request.ID); err == nil {
				j.note(func() { j.takenOff = true })
			}
		})
	case lastGasp:
		pause(c.open, time.Until(c.request.ExpiresAt)-time.Duration(c.random.IntN(40))*time.Millisecond)
	}
	if j.question {
		c.approve(deciders.people[0]) // which must be refused
		for _, p := range deciders.people {
			insist(p, (*crowd).answer)
		}
		return
	}
	for _, p := range deciders.people[:deciders.quorum] {
		insist(p, (*crowd).approve)
	}
}

func (c *crowd) intrude(p *person) {
	switch turn := c.random.IntN(3); {
	case turn == 0:
		c.deny(p)
	case c.job.question:
		c.answer(p)
	case turn == 1 && c.job.edited:
		c.edit(p, smallAmount)
	default:
		c.approve(p)
	}
}

// sight is a request as one person was shown it, on a card or through the API. They may act on it much later.
type sight struct {
	by       *person
	amount   int
	revision int         // through the API only, since a card's buttons name their own
	card     *cardInHand // nil through the API
}

type cardInHand struct {
	buttons []string // their data
	press   func(c *crowd, b *ballot, data string) answer
	reply   func(text string)
}

// replyOn sends a ballot as a reply to a card. What the bot says to that is not read.
func (c *crowd) replyOn(card *cardInHand, b *ballot, text string) {
	b.inChat = true
	c.job.record(b)
	card.reply(text)
}

// look finds a card if the person can, on either service, except that a person with a token
// sometimes uses that. It reports false if there is nothing open to see.
func (c *crowd) look(p *person) (sight, bool) {
	j := c.job
	onTelegram, onSlack := j.chat != nil && p.user.ID != 0, j.channel != "" && p.member != ""
	var text string
	var inHand cardInHand
	switch {
	case onSlack && (!onTelegram || c.random.IntN(3) > 0):
		m, shown := c.awaitSlackCard(c.open, j)
		if !shown {
			return sight{}, false
		}
		text, inHand.buttons = m.Text, slackButtons(m)
		inHand.press = func(c *crowd, b *ballot, data string) answer { return c.press(j, b, m, data, c.random) }
		inHand.reply = func(text string) { c.replyOnSlack(p, m, text) }
	case onTelegram:
		m, err := j.chat.WaitMessage(c.open, func(m telegramtest.Message) bool { return isOpenCardOf(j, m.Text, telegramButtons(m)) })
		if err != nil {
			return sight{}, false
		}
		text, inHand.buttons = m.Text, telegramButtons(m)
		inHand.press = func(c *crowd, b *ballot, data string) answer { return c.tap(b, m, data) }
		inHand.reply = func(text string) { c.replyOnTelegram(p, m, text) }
	default:
		return c.lookThroughAPI(p)
	}
	if p.token != "" && c.random.IntN(5) == 0 {
		return c.lookThroughAPI(p)
	}
	return sight{by: p, amount: amountIn(text), card: &inHand}, true
}

func (c *crowd) lookThroughAPI(p *person) (sight, bool) {
	if !c.job.edited {
		return sight{by: p, amount: amountIn(c.request.Args)}, true
	}
	r, err := c.client(p.token).Get(c.open, c.request.ID)
	return sight{by: p, amount: amountIn(r.Args), revision: r.Revision}, err == nil && r.Status == api.StatusPending
}

func (c *crowd) approve(p *person) answer { return c.vote(p, api.ApproveOnce) }
func (c *crowd) deny(p *person) answer    { return c.vote(p, api.Deny) }

func (c *crowd) vote(p *person, decision api.Decision) answer {
	seen, shown := c.look(p)
	if !shown {
		return unanswered
	}
	return c.decide(seen, &ballot{by: p, decision: decision, amount: seen.amount})
}

// decide sends a ballot on the call as it was seen, whatever has become of it since.
func (c *crowd) decide(seen sight, b *ballot) answer {
	if seen.card == nil {
		return c.send(b, func(ctx context.Context, desk *client.Client) (api.Request, error) {
			return desk.Decide(ctx, c.request.ID, api.Verdict{Decision: b.decision, Revision: seen.revision})
		})
	}
	data := "appr:o:" + c.request.ID // which is forged, for a question
	for _, button := range slices.Backward(seen.card.buttons) {
		if tap, _ := card.ParseButton(button); tap.Decision == b.decision {
			data = button
		}
	}
	return seen.card.press(c, b, data)
}

// send makes a ballot's call to the API.
func (c *crowd) send(b *ballot, call func(context.Context, *client.Client) (api.Request, error)) answer {
	c.job.record(b)
	after, err := call(c.t.Context(), c.client(b.by.token)) // the answer is wanted even if the agent hears first
	problem, _ := errors.AsType[*api.Problem](err)
	c.job.note(func() {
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

func (c *crowd) client(token string) *client.Client { return pick(c.random, c.nodes).client(token) }

func (c *crowd) tap(b *ballot, m telegramtest.Message, data string) answer {
	c.job.note(func() {
		b.inChat, b.tap = true, c.telegram.TapData(b.by.user, m, data)
		c.job.ballots = append(c.job.ballots, b)
	})
	waiting, cancel := context.WithTimeout(c.open, 3*time.Second)
	defer cancel()
	if _, err := b.tap.Wait(waiting); err == nil && c.random.IntN(4) == 0 {
		c.telegram.Redeliver(b.tap.Update)
		c.redelivered.Add(1)
	}
	return b.heard()
}

func (c *crowd) replyOnTelegram(p *person, card telegramtest.Message, text string) {
	isOthersPrivateChat := card.Chat > 0 && card.Chat != p.user.ID
	if !isOthersPrivateChat { // where nobody else can write
		c.job.chat.Say(p.user, text, telegramtest.ReplyTo(card.ID))
	}
}

func telegramButtons(m telegramtest.Message) (data []string) {
	for _, button := range slices.Concat(m.Buttons...) {
		data = append(data, button.Data)
	}
	return data
}

func isOpenCard(buttons []string) bool { return card.ReadButtons(buttons).RequestID != "" }

func isOpenCardOf(j *job, text string, buttons []string) bool {
	return strings.Contains(text, j.label) && isOpenCard(buttons)
}
