package delivery_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/assent/assent/internal/chat"
)

func notices(c call) bool  { return c.says("waiting for a card") }
func newCards(c call) bool { return c.verb == "send" && !notices(c) }

func TestABacklogHasOneNoticeThatStaysTrueThroughARestart(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		const burst = 60
		s.askMany(group, burst)
		for second := range 330 {
			if second == 90 {
				s.pass(31) // A new process knows nothing of the last one's minute.
				s.stop()
				s.Clock.Advance(time.Minute)
				s.start()
			}
			s.pass(1)
		}
		sent := 0
		for _, c := range s.calls(always) {
			if newCards(c) {
				sent++
			} else if sent < burst && !c.says(fmt.Sprintf("here: %d.", burst-sent)) {
				t.Errorf("with %d waiting, the notice says %q", burst-sent, c.message.Text)
			}
		}
		all := s.calls(notices)
		first := s.calls(func(c call) bool { return notices(c) && c.verb == "send" })
		if sent != burst || len(first) != 1 || len(all) < 4 || !all[len(all)-1].says("No more") {
			t.Errorf("%d cards, and the notices %+v", sent, all)
		}
		if most := busiest(s.calls(always), time.Minute); most > 20 {
			t.Errorf("%d calls in a minute", most)
		}
	})
}

func TestABacklogLeavesRoomToCloseACardAtOnce(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		requests := s.askMany(group, 40)
		s.pass(25)
		s.deny(requests[0])
		s.expect(saying("denied"), "edit@25")
	})
}

func TestANoticeThatIsRefusedHoldsUpNoCard(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.fail(&chat.Error{Kind: chat.Permanent}, notices)
		s.askMany(group, 20)
		s.pass(70)
		s.expect(notices, "send@1!")
		s.expectNothingStale()
	})
}

func TestADeliveredReplyOutlastsAnOutage(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.fail(errDown, func(c call) bool { return c.at < 20*time.Second })
		done := make(chan error, 1)
		go func() { done <- s.reconciler.Deliver(t.Context(), s.replyTo(ana, false)) }()
		s.calls(always)
		s.pass(40)
		s.Must(<-done)
		s.expect(always, "reply@0! reply@1! reply@3! reply@7! reply@15! reply@31")
	})
}

func TestAReconcilerWorksAgainWhenItsNodeLeadsAgain(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.stop()
		s.run()
		s.ask(ana, "ls")
		s.reply(ana, false)
		s.expect(always, "send@0 reply@0")
	})
}
