package delivery_test

import (
	"testing"
	"time"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/store"
)

// busiest is the most calls in any span of time.
func busiest(calls []call, span time.Duration) int {
	most := 0
	for i, first := range calls {
		count := 0
		for _, c := range calls[i:] {
			if c.at-first.at < span {
				count++
			}
		}
		most = max(most, count)
	}
	return most
}

func TestAChatGetsAShortBurstAndThenOneCallASecond(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.askMany(ana, 6)
		s.reply(ana, false)
		s.pass(5)
		s.expect(always, "send@0 send@0 send@0 send@0 send@1 send@2 reply@3")
	})
}

func TestAGroupGetsTwentyCallsAMinute(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		for range 9 { // in fives, which are no backlog
			s.askMany(group, 5)
			s.pass(14)
		}
		s.pass(30)
		if calls := s.calls(always); len(calls) != 45 || busiest(calls, time.Minute) != 20 {
			t.Errorf("%d calls, at most %d in a minute", len(calls), busiest(calls, time.Minute))
		}
	})
}

func TestAllChatsTogetherGetUnderThirtyCallsASecond(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		for chat := range int64(70) {
			s.reply(1000+chat, false)
		}
		s.pass(2)
		if calls := s.calls(always); len(calls) != 70 || busiest(calls, time.Second) > 30 {
			t.Errorf("%d calls, at most %d in a second", len(calls), busiest(calls, time.Second))
		}
	})
}

func TestNewCardsAndClosingEditsGoBeforeOtherEdits(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		requests := s.askMany(ana, 4)
		s.Must(s.Gate.AskToTapAgain(t.Context(), store.Guard{}, telegram.Name))
		s.deny(requests[3])
		s.ask(ana, "newest")
		s.pass(6)
		s.expect(saying("denied"), "edit@1")
		s.expect(saying("newest"), "send@2")
		s.expect(saying("tap again"), "edit@3 edit@4 edit@5")
	})
}

func TestARateLimitHoldsOnlyItsOwnChat(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.fail(&chat.Error{Kind: chat.RetryAfter, Wait: 7 * time.Second}, func(c call) bool { return c.chat == ana && c.at == 0 })
		s.reply(ana, false)
		s.ask(ana, "held")
		s.ask(ben, "free")
		s.pass(8)
		s.expect(func(c call) bool { return c.chat == ana }, "reply@0! send@7 reply@7")
		s.expect(saying("free"), "send@0")
	})
}

func TestAFloodOfCardsCannotKeepAReplyBackForLong(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.askMany(ana, 30)
		s.reply(ana, false)
		s.pass(12)
		s.expect(verb("reply"), "reply@10")
	})
}

func TestAReplyThatKeepsFailingIsGivenUp(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.fail(errDown, always)
		s.reply(ana, false)
		s.pass(60)
		s.expect(always, "reply@0! reply@1! reply@3! reply@7!")
	})
}

func TestStrangersGetFewRepliesAndDelayNoCard(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		for range 50 {
			s.reply(group, true)
		}
		s.ask(group, "ls")
		s.pass(60)
		s.reply(group, true)
		s.expect(always, "reply@0 reply@0 send@0 reply@60")

		for chat := range int64(300) {
			s.reply(1000+chat, true)
		}
		s.ask(ana, "amid the crowd")
		s.pass(20)
		s.expect(saying("amid the crowd"), "send@61")
		if replies := len(s.calls(func(c call) bool { return c.chat >= 1000 })); replies > 120 {
			t.Errorf("%d replies to strangers in a minute", replies)
		}
	})
}

func TestRatesHoldForAChatAndCardThatWereQuietForLong(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		r := s.ask(ana, "ls")
		s.pass(400)
		s.deny(r)
		s.askMany(ana, 4)
		s.pass(1)
		s.expect(always, "send@0 edit@400 send@400 send@400 send@400 send@401")
	})
}
