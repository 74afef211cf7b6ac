//go:build unix

package chaos

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/assent/assent/internal/chat/slack/slacktest"
)

// awaitSlackCard returns the newest open card of a job in its Slack channel, unless the job ends first.
func (c *chaos) awaitSlackCard(open context.Context, j *job) (card slacktest.Message, shown bool) {
	for {
		for _, m := range slices.Backward(c.slack.BotMessages(j.channel)) {
			if isOpenCardOf(j, m.Text, slackButtons(m)) {
				return m, true
			}
		}
		if !pause(open, 50*time.Millisecond) {
			return slacktest.Message{}, false
		}
	}
}

func slackButtons(m slacktest.Message) (data []string) {
	for _, button := range m.Buttons {
		data = append(data, button.Value)
	}
	return data
}

// press is tap, on Slack. Slack loses a press while the gate has no socket.
func (c *chaos) press(j *job, b *ballot, card slacktest.Message, data string, random *rand.Rand) answer {
	b.inChat, b.onSlack = true, true
	j.record(b)
	pressed := c.slack.ForgePress(b.by.member, card, slacktest.Button{ActionID: data, Value: data})
	if pressed.Lost() {
		c.lostPresses.Add(1)
		return unanswered
	}
	heard := c.awaitSlackAnswer(pressed)
	j.note(func() { b.answer = heard })
	if heard != unanswered && random.IntN(4) == 0 {
		pressed.Redeliver()
		c.redelivered.Add(1)
	}
	return heard
}

// replyOnSlack writes in a card's thread. In a channel, only a mention reaches the bot.
func (c *chaos) replyOnSlack(p *person, card slacktest.Message, text string) {
	if slices.Contains(c.channels, card.Channel) {
		c.slack.Mention(p.member, card.Channel, card.TS, text)
	} else if card.Channel == c.slack.DM(p.member) { // Nobody can write in another's direct messages.
		c.slack.SayInThread(p.member, card.TS, text)
	}
}

// awaitSlackAnswer goes on even if the agent hears of the decision first.
func (c *chaos) awaitSlackAnswer(pressed *slacktest.Delivery) answer {
	waiting, cancel := context.WithTimeout(c.t.Context(), 2*time.Second)
	defer cancel()
	for pause(waiting, 50*time.Millisecond) {
		for _, call := range c.slack.Calls(slacktest.ResponseURL) {
			if strings.HasSuffix(pressed.ResponseURL, call.Path) {
				return readAnswer(call.Params["text"])
			}
		}
	}
	return unanswered
}

// slackDamage counts the faults that struck Slack.
type slackDamage struct{ calls, drops, outages atomic.Int64 }

// disturbSlack keeps one fault in force at a time, until ctx ends. Sockets are cut seldom, since
// the gate waits longer to dial again each time that one does not last.
func disturbSlack(ctx context.Context, slack *slacktest.Server, struck *slackDamage) {
	random := rand.New(rand.NewPCG(*seed, 1<<42))
	const turnsPerCut = 12
	for turn := 1; pause(ctx, 200*time.Millisecond); turn++ {
		switch {
		case turn != 2 && turn%turnsPerCut != 4:
			if disturbSlackCall(ctx, slack, random) {
				struck.calls.Add(1)
			}
		case struck.drops.Load() <= struck.outages.Load():
			slack.DropSockets()
			struck.drops.Add(1)
		default:
			slack.SetDown(true)
			pause(ctx, time.Duration(300+random.IntN(1200))*time.Millisecond)
			slack.SetDown(false)
			struck.outages.Add(1)
		}
	}
}

// disturbSlackCall breaks the next call to one method, and reports whether that came within a second.
func disturbSlackCall(ctx context.Context, slack *slacktest.Server, random *rand.Rand) (struck bool) {
	method := pick(random, []string{"chat.postMessage", "chat.postMessage", "chat.update", "chat.update", slacktest.ResponseURL})
	stop := func() {}
	switch random.IntN(5) {
	case 0:
		slack.LoseReply(method)
	case 1:
		stop = slack.RateLimit(method, 1, time.Second)
	case 2:
		stop = slack.Fail(method, "service_unavailable", 1)
	case 3:
		stop = slack.FailAfterEffect(method, "internal_error", 1)
	case 4:
		stop = slack.HoldNext(method)
	}
	defer stop()
	earlier := len(slack.Calls(method))
	pause(ctx, time.Second)
	return len(slack.Calls(method)) > earlier
}
