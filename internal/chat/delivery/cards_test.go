package delivery_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
)

var errDown = errors.New("down")

func longCommand() string { return strings.Repeat("echo fine ", 400) + "; rm -rf data" }

func TestTransientFailuresBackOffUpToHalfAMinute(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.fail(errDown, func(c call) bool { return c.at < 70*time.Second })
		s.ask(ana, "ls")
		s.pass(130)
		s.expect(always, "send@0! send@1! send@3! send@7! send@15! send@31! send@61! send@91")
		if logged := strings.Count(s.Logged(), "cannot show a card"); logged != 1 {
			t.Errorf("logged %d times, want once", logged)
		}
	})
}

func TestAFailingCardDoesNotHoldUpItsChat(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.fail(errDown, saying("cursed"))
		s.ask(ana, "cursed")
		s.ask(ana, "ls")
		s.expect(always, "send@0! send@0")
	})
}

func TestAStalledCallHoldsUpNoOtherChatAndItsOwnOnlyBriefly(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		release := s.stall(saying("slow"))
		s.ask(ana, "slow")
		s.ask(ana, "next")
		s.ask(ben, "elsewhere")
		s.pass(5)
		release()
		s.expect(saying("elsewhere"), "send@0")
		s.expect(saying("next"), "send@2")
		s.expect(saying("slow"), "send@0")
	})
}

func TestClosingDoesNotWaitOutAnEarlierEditsBackoff(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		r := s.ask(ana, "ls")
		s.fail(errDown, saying("tap again"))
		s.Must(s.Gate.AskToTapAgain(t.Context(), store.Guard{}, telegram.Name))
		s.expect(verb("edit"), "edit@0!")
		s.deny(r)
		s.expect(verb("edit"), "edit@0! edit@0")
	})
}

func TestACardNeverSentIsDroppedWhenItsRequestEndsOrItMoves(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.fail(errDown, always)
		ended := s.ask(ana, "ended")
		s.ask(ana, "moved")
		s.setFault(nil)
		s.deny(ended)
		_, err := s.Gate.Fetch(t.Context(), directory.Caller{Account: telegram.Account(ana)}, approval.Reach{Place: telegram.Place(ana, 0)}, true)
		s.Must(err)
		s.expect(saying("moved"), "send@0! send@0")
		s.pass(40)
		s.expect(always, "send@0! send@0! send@0")
		s.expectNothingStale()
	})
}

func TestAnUnboundChatGetsNoNewCardButItsOldOneCloses(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		sent := s.ask(group, "sent")
		s.fail(errDown, saying("unsent"))
		unsent := s.ask(group, "unsent")
		s.setFault(nil)
		s.Must(s.Keeper.RemoveChat(t.Context(), directory.Operator(), telegram.Place(group, 0)))
		s.deny(sent)
		s.pass(5)
		s.expect(always, "send@0 send@0! edit@0")
		if r := s.Request(unsent.ID); r.Status != api.StatusUndeliverable || !strings.Contains(r.Detail, "/bind") {
			t.Errorf("the request is %s: %s", r.Status, r.Detail)
		}
	})
}

func TestASendThatCouldNotBeRecordedIsNotRepeated(t *testing.T) {
	for name, command := range map[string]string{"card": "ls", "document": longCommand()} {
		t.Run(name, func(t *testing.T) {
			play(t, func(t *testing.T, s *scene) {
				s.SetFault(func(statement string, _ bool) error {
					if strings.HasPrefix(statement, "UPDATE cards") {
						return errors.New("disk full")
					}
					return nil
				})
				r := s.ask(ana, command)
				s.pass(40)
				if calls := s.calls(always); len(calls) != 1 || s.Request(r.ID).Seen {
					t.Fatalf("%d calls; seen: %v", len(calls), s.Request(r.ID).Seen)
				}
				s.SetFault(nil)
				s.pass(30)
				s.deny(r)
				if sends, documents := s.calls(verb("send")), s.calls(verb("document")); len(sends) != 1 || len(documents) > 1 {
					t.Errorf("%d cards and %d documents", len(sends), len(documents))
				}
				s.expect(saying("denied"), "edit@70")
			})
		})
	}
}

func TestDeliveryGoesOnAfterTheStoreCouldNotBeRead(t *testing.T) {
	for _, query := range []string{"shown < wanted", "FROM cards WHERE id"} {
		t.Run(query, func(t *testing.T) {
			play(t, func(t *testing.T, s *scene) {
				s.SetFault(func(statement string, _ bool) error {
					if strings.Contains(statement, query) {
						return errDown
					}
					return nil
				})
				s.ask(ana, "ls")
				s.pass(3)
				s.SetFault(nil)
				s.pass(1)
				s.expect(always, "send@4")
				if logged := strings.Count(s.Logged(), "cannot read"); logged != 1 {
					t.Errorf("logged %d times, want once", logged)
				}
			})
		})
	}
}

func TestAFailedDocumentIsTriedAgainEvenAfterARestart(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.fail(errDown, verb("document"))
		s.ask(ana, longCommand())
		s.pass(2)
		s.stop()
		s.Restart()
		s.setFault(nil)
		s.start()
		s.expect(always, "document@0! send@0 document@1! document@2 edit@2")
		if first := s.calls(verb("send"))[0]; first.offers("Approve") || !first.offers("Deny") {
			t.Errorf("without its document the card offers %v", first.message.Buttons)
		}
		if !s.calls(verb("edit"))[0].offers("Approve") {
			t.Error("the card did not gain Approve")
		}
		s.expectNothingStale()
	})
}

func TestADocumentStillGoesFirstAfterARateLimit(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.fail(&chat.Error{Kind: chat.RetryAfter, Wait: 3 * time.Second}, func(c call) bool { return c.at == 0 })
		s.ask(ana, longCommand())
		s.pass(5)
		s.expect(always, "document@0! document@3 send@3")
	})
}

func TestARefusedDocumentIsNotTriedAgain(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.fail(&chat.Error{Kind: chat.ChatClosed, Why: "no files here"}, verb("document"))
		r := s.ask(ana, longCommand())
		s.pass(40)
		s.expect(always, "document@0! send@0")
		if s.calls(verb("send"))[0].offers("Approve") || !s.Request(r.ID).Pending() {
			t.Error("want a pending request that offers only Deny")
		}
		s.expectNothingStale()
	})
}

func TestABriefChatGetsNoDocument(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		_, err := s.Keeper.AddChat(t.Context(), directory.Operator(), approval.Chat{Place: telegram.Place(group, 0), Brief: true})
		s.Must(err)
		s.ask(group, longCommand())
		s.expect(always, "send@0")
		s.expectNothingStale()
	})
}

func TestShutdownTriesClosingEditsOnceMoreAndNothingElse(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		works, fails := s.ask(ana, "works"), s.ask(ben, "fails")
		s.fail(errDown, always)
		s.deny(works)
		s.deny(fails)
		s.ask(group, "new")
		s.fail(errDown, saying("fails"))
		s.stop()
		s.expect(saying("works"), "send@0 edit@0! edit@0")
		s.expect(saying("fails"), "send@0 edit@0! edit@0!")
		s.expect(saying("new"), "send@0!")
	})
}

func TestShutdownAbandonsAStalledCallAndTheNextStartRepeatsIt(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		r := s.ask(ana, "ls")
		s.stall(always)
		s.deny(r)
		s.stop()
		s.setFault(nil)
		s.start()
		s.expect(always, "send@0 edit@0! edit@0")
		s.expectNothingStale()
	})
}
