package telegramtest_test

import (
	"context"
	"testing"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
)

func (s *scene) startSend() <-chan error {
	done := make(chan error, 1)
	go func() { done <- s.send(111) }()
	return done
}

func TestFaultsMatchByMethodChatAndCount(t *testing.T) {
	s := newScene(t, unlimited)
	s.NewGroup(groupID, "Ops")
	s.Inject(telegramtest.Fault{Method: "sendMessage", Chat: 111, Times: 2, RetryAfter: 3})
	check.Must(s.bot.SendChatAction(111, "typing", nil))
	check.NoError(t, s.send(groupID))
	for range 2 {
		check.DeepEqual(t, refused(t, s.send(111), 429, "retry after 3").RetryAfter, 3)
	}
	check.NoError(t, s.send(111))
	check.DeepEqual(t, len(s.dm.Messages()), 1)

	fault := s.Inject(telegramtest.Fault{Status: 500})
	for range 3 {
		refused(t, s.send(111), 500, "Internal Server Error")
	}
	fault.Clear()
	fault.Clear()
	check.NoError(t, s.send(111))
}

func TestFaultsWithAndWithoutEffect(t *testing.T) {
	for name, c := range map[string]struct {
		fault            telegramtest.Fault
		err              string
		status, messages int
	}{
		"described":   {telegramtest.Fault{Status: 403, Description: "Forbidden: user is deactivated"}, "user is deactivated", 403, 0},
		"proxy page":  {telegramtest.Fault{Status: 502, HTML: true}, "invalid character '<'", 502, 0},
		"took effect": {telegramtest.Fault{Status: 504, AfterEffect: true}, "Gateway Timeout", 504, 1},
		"lost reply":  {telegramtest.Fault{LoseReply: true}, "failed to execute", 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, unlimited)
			s.Inject(c.fault)
			failsWith(t, s.send(111), c.err)
			call := check.Must(s.WaitCall(s.ctx, func(c telegramtest.Call) bool { return c.Chat == 111 }))
			check.DeepEqual(t, call.Params["text"], "hello")
			check.DeepEqual(t, []int{call.Status, len(s.dm.Messages())}, []int{c.status, c.messages})
		})
	}
}

func TestHold(t *testing.T) {
	for afterEffect, whileHeld := range map[bool]int{false: 0, true: 1} {
		s := newScene(t, unlimited)
		hold := s.Inject(telegramtest.Fault{Method: "sendMessage", Hold: true, AfterEffect: afterEffect})
		done := s.startSend()
		check.NoError(t, hold.Wait(s.ctx, 1))
		check.Must(s.bot.GetMe(nil))
		check.DeepEqual(t, len(s.dm.Messages()), whileHeld)
		check.DeepEqual(t, s.Calls()[0].String(), "sendMessage to 111: in flight")
		hold.Clear()
		check.NoError(t, <-done)
		check.DeepEqual(t, len(s.dm.Messages()), 1)
	}
}

func TestDelayedCallLandsAfterItsClientGaveUp(t *testing.T) {
	s := newScene(t, unlimited)
	delay := s.Inject(telegramtest.Fault{Delay: time.Minute})
	ctx, giveUp := context.WithCancel(s.ctx)
	go func() {
		_ = delay.Wait(ctx, 1)
		giveUp()
	}()
	_, err := s.bot.SendMessageWithContext(ctx, 111, "late", nil)
	failsWith(t, err, "context canceled")
	check.DeepEqual(t, s.dm.Messages(), nil)
	s.clock.Advance(time.Minute)
	check.DeepEqual(t, check.Must(s.dm.WaitMessage(s.ctx, telegramtest.BotSaid("late"))).ID, 1)
}

func TestCloseEndsCallsAndWaits(t *testing.T) {
	s := newScene(t, unlimited)
	hold := s.Inject(telegramtest.Fault{Method: "sendMessage", Hold: true})
	sent, poll := s.startSend(), s.startPoll(gotgbot.GetUpdatesOpts{Timeout: 30})
	check.NoError(t, hold.Wait(s.ctx, 1))
	check.NoError(t, s.WaitPoll(s.ctx))
	s.Close()
	<-poll
	failsWith(t, <-sent, "failed to execute")
	failsWith(t, s.WaitPoll(s.ctx), "the emulator was closed")
	check.DeepEqual(t, s.dm.Messages(), nil)
}

func TestFailedWaitsDescribeTheState(t *testing.T) {
	s := newScene(t, unlimited)
	ended, end := context.WithCancel(s.ctx)
	end()
	failsWith(t, s.WaitPoll(ended), "latest calls: none")
	tap := s.TapData(s.ana, s.card(s.dm), "yes")
	s.poll()
	refused(t, s.send(5), 400, "chat not found")

	_, err := s.dm.WaitMessage(ended, telegramtest.BotSaid("approved"))
	failsWith(t, err, `#1 Assent: "May I?" [✅ Approve]`)
	_, err = tap.Wait(ended)
	failsWith(t, err, "sendMessage to 5: 400 Bad Request: chat not found")
	failsWith(t, s.WaitConfirmed(ended, tap.Update), "fetched, but not confirmed")
	s.clock.Advance(time.Hour)
	failsWith(t, s.WaitConfirmed(ended, tap.Update), "expired")
}
