//go:build unix

package chaos

import (
	"context"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
)

// damage is what has been done to the gates and their database.
type damage struct {
	kills, busyKills, freezes, crashes int
	afterKill, afterFreeze             []time.Duration // until another process took the lead
}

// faults is one round of what is done to the cluster. Each leaves it whole again.
func (c *chaos) faults() []func() {
	killAny := func() { c.killAndRestart(pick(c.random, c.nodes)) }
	if c.postgres == nil {
		return []func(){killAny, killAny, c.freezeBriefly, killAny, killAny}
	}
	killFollower := func() { c.killAndRestart(c.leader().next()) }
	round := []func(){killFollower, c.crashPostgres, c.freezeLeader, killFollower, c.freezeBriefly, c.killLeader, killFollower}
	if *long { // with kills that do not wait for a takeover to finish
		round = slices.Concat(round, slices.Repeat([]func(){killAny}, 21), []func(){c.freezeBriefly})
	}
	return round
}

func (c *chaos) killAndRestart(n *node) {
	c.killBusy(n)
	n.start()
}

func (c *chaos) killBusy(n *node) {
	// Callers are soon back after the last fault, but only if they have work left.
	for range 50 {
		if n.calls.Load() == 0 {
			time.Sleep(10 * time.Millisecond)
		}
	}
	if c.kills++; n.calls.Load() > 0 {
		c.busyKills++
	}
	n.signal(syscall.SIGKILL)
	<-n.exited
}

// killLeader leaves it dead until it has been replaced, since a restart would end its lease early.
func (c *chaos) killLeader() {
	leader := c.leader()
	led := leader.ledAt.Load()
	c.killBusy(leader)
	after := c.takeover(led, time.Now())
	leader.start()
	c.afterKill = append(c.afterKill, after)
}

// freezeLeader wakes it once it has been replaced, with whatever it was about to do.
func (c *chaos) freezeLeader() {
	leader := c.leader()
	led := leader.ledAt.Load()
	leader.signal(syscall.SIGSTOP)
	after := c.takeover(led, time.Now())
	time.Sleep(time.Duration(c.random.IntN(1000)) * time.Millisecond)
	leader.signal(syscall.SIGCONT)
	c.freezes, c.afterFreeze = c.freezes+1, append(c.afterFreeze, after)
}

func (c *chaos) freezeBriefly() {
	n := pick(c.random, c.nodes)
	n.signal(syscall.SIGSTOP)
	time.Sleep(time.Duration(100+c.random.IntN(byForm(900, 4000))) * time.Millisecond)
	n.signal(syscall.SIGCONT)
	c.freezes++
}

func (c *chaos) crashPostgres() {
	check.NoError(c.t, c.postgres.Crash())
	check.NoError(c.t, c.postgres.Start())
	c.crashes++
}

// disturbTelegram keeps one fault in force at a time, until ctx ends, and returns how many struck.
func disturbTelegram(ctx context.Context, telegram *telegramtest.Server) (struck int) {
	random := rand.New(rand.NewPCG(*seed, 1<<40))
	for pause(ctx, 200*time.Millisecond) {
		delay := time.Duration(random.IntN(1500)) * time.Millisecond
		fault := pick(random, []telegramtest.Fault{
			{LoseReply: true}, {LoseReply: true}, {Delay: delay}, {Delay: delay}, {Delay: delay, AfterEffect: true},
			{RetryAfter: 1}, {Status: 502, HTML: true}, {Status: 500, AfterEffect: true},
		})
		fault.Method = pick(random, []string{"sendMessage", "sendMessage", "editMessageText", "editMessageText", "getUpdates", "answerCallbackQuery"})
		fault.Times = 1
		injection := telegram.Inject(fault)
		waiting, cancel := context.WithTimeout(ctx, time.Second)
		if injection.Wait(waiting, 1) == nil {
			struck++
		} else {
			injection.Clear()
		}
		cancel()
	}
	return struck
}
