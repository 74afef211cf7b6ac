package delivery_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

// submit makes a request from a place.
func (s *scene) submit(from approval.Place, in api.Submission) *approval.Request {
	s.t.Helper()
	in.Chat = from.String()
	defer synctest.Wait()
	return s.Submit(s.Host, in)
}

func TestABurstRingsOnceInEachChatAndTopic(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.askMany(ana, 3)
		s.ask(ben, "ls")
		for _, topic := range []int64{1, 2, 1, 2} {
			s.submit(telegram.Place(group, topic), gatetest.Shell("ls"))
		}
		s.expectSounds(always, "ring silent silent ring ring ring silent silent")
	})
}

func TestABacklogRingsOnceHoweverLongItTakes(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.askMany(group, 50)
		s.pass(200)
		check.Equal(t, len(s.calls(newCards)), 50)
		s.expect(func(c call) bool { return c.verb == "send" && !c.message.Silent }, "send@0")
	})
}

func TestACardRingsOnceItsBurstIsOver(t *testing.T) {
	for name, test := range map[string]struct {
		between func(*scene, *approval.Request)
		want    string
	}{
		"a short pause":      {func(s *scene, _ *approval.Request) { s.pass(29) }, "ring silent"},
		"a long pause":       {func(s *scene, _ *approval.Request) { s.pass(30) }, "ring ring"},
		"an answer":          {(*scene).deny, "ring ring"},
		"a restart":          {func(s *scene, _ *approval.Request) { s.restart() }, "ring ring"},
		"a chat that failed": {func(s *scene, _ *approval.Request) { s.fail(errDown, before(3*time.Minute)) }, "ring ring"},
		"a steady stream": {func(s *scene, _ *approval.Request) {
			for range 4 {
				s.pass(25)
				s.ask(ana, "more")
			}
			s.pass(25)
		}, "ring silent silent silent silent ring"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(_ *testing.T, s *scene) {
				test.between(s, s.ask(ana, "first"))
				s.ask(ana, "last")
				s.pass(200)
				s.expectSounds(always, test.want)
			})
		})
	}
}

func before(end time.Duration) func(call) bool { return func(c call) bool { return c.at < end } }

func TestARingThatDidNotArriveDoesNotCount(t *testing.T) {
	for name, failure := range map[string]error{"an outage": errDown, "a rate limit": &chat.Error{Kind: chat.RetryAfter, Wait: time.Second}} {
		t.Run(name, func(t *testing.T) {
			play(t, func(_ *testing.T, s *scene) {
				s.fail(failure, before(time.Second))
				s.askMany(ana, 2)
				s.pass(3)
				s.expectSounds(always, "ring silent")
			})
		})
	}
}

func TestTheCardOfAnEditRings(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		r := s.submit(telegram.Place(ana, 0), api.Submission{Tool: "refund", Args: []byte(`{"amount":900}`), Editable: true})
		check.Must(s.Gate.Edit(t.Context(), gate.Attempt{RequestID: r.ID, Who: s.Ben.Who()}, api.Edit{Edit: []byte(`{"amount":90}`)}))
		s.expectSounds(always, "ring ring")
	})
}

// Whatever the settings, each card has a ring in its chat from 30 seconds before it arrives until it expires.
func TestNoSilentCardExpiresUnheard(t *testing.T) {
	for name, config := range map[string]struct{ expires, remind time.Duration }{
		"cards that come after the reminder": {expires: 150 * time.Second},
		"a life too short for a reminder":    {expires: 2 * time.Minute},
		"no reminders":                       {expires: 3 * time.Minute, remind: -1},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(t *testing.T, s *scene) {
				s.Config.Expires, s.Config.Remind = config.expires, config.remind
				s.restart()
				s.askMany(group, 45)
				for second := range int(config.expires.Seconds()) {
					s.sweepAt(second)
				}
				rings := s.calls(func(c call) bool { return c.verb == "send" && !c.message.Silent })
				cards := s.calls(func(c call) bool { return c.verb == "send" && c.offers("Approve") })
				for _, c := range cards {
					if !slices.ContainsFunc(rings, func(ring call) bool { return ring.at > c.at-30*time.Second }) {
						t.Fatalf("the card that came at %s was never rung for", c.at)
					}
				}
				if len(cards) < 25 || len(rings) > 4 {
					t.Errorf("%d cards and %d rings", len(cards), len(rings))
				}
			})
		})
	}
}
