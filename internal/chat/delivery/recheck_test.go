package delivery_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

// restartAsLeader replaces the gate and the reconciler, which then runs under the lead as a server's does.
func (s *scene) restartAsLeader() {
	s.stop()
	s.Restart()
	s.reconciler = delivery.New(s.Core, s.Store, telegram.Kind().Naming, s, s.Log)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.Node.Lead(ctx, s.reconciler.Run) })
	s.stop = func() {
		cancel()
		running.Wait()
	}
	s.t.Cleanup(s.stop)
	synctest.Wait()
}

// endWhileDown sends some cards, and denies them all while nothing runs that could edit them.
func (s *scene) endWhileDown(chat int64, count int) {
	requests := s.askMany(chat, count)
	s.pass(200)
	s.stop()
	for _, r := range requests {
		s.deny(r)
	}
}

// delayOfNewCard returns how long a new request's card takes to be sent.
func (s *scene) delayOfNewCard(chat int64) time.Duration {
	s.t.Helper()
	asked := s.Clock.Awake()
	s.ask(chat, "newest")
	for range 300 {
		sent := s.calls(saying("newest"))
		if len(sent) > 0 {
			return sent[0].at - asked
		}
		s.pass(1)
	}
	s.t.Fatal("the new card was never sent")
	return 0
}

func TestANewCardDoesNotWaitBehindRechecks(t *testing.T) {
	for name, chat := range map[string]int64{"private": ana, "group": group} {
		t.Run(name, func(t *testing.T) {
			play(t, func(t *testing.T, s *scene) {
				const old = 18
				s.endWhileDown(chat, old)
				s.restartAsLeader()
				s.pass(30) // All are closed by now, and each is owed a recheck after a minute.
				s.stop()
				s.Clock.Advance(2 * time.Minute)
				s.restartAsLeader()
				closed := len(s.calls(verb("edit")))
				s.pass(9)
				if len(s.calls(verb("edit"))) == closed {
					t.Fatal("no recheck is under way")
				}
				if delay := s.delayOfNewCard(chat); delay != 0 {
					t.Errorf("the new card waited %s", delay)
				}
				s.pass(400)
				s.expectNothingStale()
			})
		})
	}
}

func TestAStalledRecheckHoldsUpNoNewCard(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.endWhileDown(ana, 1)
		s.restartAsLeader()
		release := s.stall(verb("edit"))
		defer release()
		s.pass(5)
		s.expect(verb("edit"), "edit@200 edit@205")
		if delay := s.delayOfNewCard(ana); delay != 0 {
			t.Errorf("the new card waited %s", delay)
		}
	})
}

func TestANewCardTakesTurnsWithTheClosingOfOldOnes(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.endWhileDown(ana, 30)
		s.restartAsLeader()
		if delay := s.delayOfNewCard(ana); delay != time.Second {
			t.Errorf("the new card waited %s, and not just for the chat's next call", delay)
		}
	})
}

func TestRechecksDoNotPileUpAcrossRestarts(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.endWhileDown(ana, 1)
		s.fail(errDown, always)
		for range 10 {
			s.restartAsLeader()
			s.pass(1)
		}
		note, err := s.Store.Read(t.Context()).Note("cards_to_recheck")
		s.Must(err)
		var owed []json.RawMessage
		s.Must(json.Unmarshal([]byte(note), &owed))
		if len(owed) != 2 {
			t.Errorf("one card is owed %d rechecks, want 2", len(owed))
		}
	})
}

func TestAnEditThatLandsAfterItsCallTimedOutIsCorrected(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.restartAsLeader()
		r := s.ask(ana, "ls")
		s.fail(context.DeadlineExceeded, saying("tap again"))
		s.Must(s.Gate.AskToTapAgain(t.Context(), store.Guard{}, telegram.Name))
		s.expect(saying("tap again"), "edit@0!")
		s.deny(r)
		s.pass(200)
		// The first edit may have landed at any time in the minute after the second.
		s.expect(saying("denied"), "edit@0 edit@5 edit@60")
		s.expectNothingStale()
	})
}

func TestAFormerLeaderHasItsEditsCorrected(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.restartAsLeader()
		r := s.ask(ana, "ls")
		release := s.stall(verb("edit"))
		s.deny(r)

		// Another node takes the lead, and closes the card, while this one's edit is under way.
		s.Must(s.Store.Write(t.Context(), func(tx *store.Tx) error { return tx.SetLeader("another") }))
		stale := check.Must(s.Store.Read(t.Context()).StaleCards())
		s.Must(s.Gate.CardShown(t.Context(), store.Guard{}, stale[0], stale[0].MessageID))
		release()
		s.pass(5)
		s.expect(verb("edit"), "edit@0")
		s.stop()
		s.expectNothingStale()

		s.reconciler.HandOver(t.Context())
		check.DeepEqual(t, len(check.Must(s.Store.Read(t.Context()).StaleCards())), 1)
	})
}

func TestAnUnboundChatLearnsOnlyHowItsCardEnded(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		r := s.ask(group, "ls")
		s.Must(s.Keeper.RemoveChat(t.Context(), directory.Operator(), r.Chat))
		check.Must(s.Gate.Decide(t.Context(), gate.Ballot{RequestID: r.ID, Decision: api.Deny, Comment: "private", Who: s.Ana.Who()}))
		s.expect(verb("edit"), "edit@0")
		s.expect(saying("private"), "")
	})
}
