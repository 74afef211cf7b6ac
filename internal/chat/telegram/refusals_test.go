package telegram_test

import (
	"slices"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/gate/gatetest"
)

func (s *scene) expectRefusals(r *approval.Request, want ...string) {
	s.t.Helper()
	var reasons []string
	for _, entry := range s.Entries(r.ID) {
		if entry.Event == approval.EventDecisionRefused {
			reasons = append(reasons, entry.Reason)
		}
	}
	if !slices.Equal(reasons, want) {
		s.t.Errorf("the audit has the refusals %v, want %v", reasons, want)
	}
}

func TestARefusedReplyToACardIsOnRecord(t *testing.T) {
	s := running(t)
	r := s.inSession("night", "ls")
	onCard := tt.ReplyTo(s.cardOf(s.group, r).ID)
	for _, command := range []string{"/deny no", "/stop"} {
		s.tg.Redeliver(s.tell(s.group, s.stranger, command, onCard).Update)
		s.tell(s.group, s.ana, command, onCard, tt.Anonymously())
	}
	s.expectRefusals(r, slices.Repeat([]string{string(approval.CodeNotEnrolled)}, 4)...)
	s.expectStatus(r, api.StatusPending)
}

func TestAGuestDeniesTheirOwnCardButStopsNoSession(t *testing.T) {
	s := running(t)
	private, in := s.tg.Private(s.stranger), gatetest.Shell("ls")
	s.command(private, s.stranger, "/start", "not enrolled")
	in.Chat, in.Initiator, in.Session = telegram.Place(gatetest.StrangerID, 0).String(), "telegram:999", "night"
	r := s.Submit(s.Token(approval.Token{Agent: "app", Host: true, Guests: true}), in)
	onCard := tt.ReplyTo(s.cardOf(private, r).ID)
	s.command(private, s.stranger, "/stop", "Only an enrolled person", onCard)
	s.command(private, s.stranger, "/deny too dear", "Denied.", onCard)
	if now := s.expectStatus(r, api.StatusDenied); now.Comment != "too dear" {
		t.Errorf("the comment is %q", now.Comment)
	}
}

func TestALateTapIsOnRecordAndOnlyAValidOneMarksItsCard(t *testing.T) {
	s := relayed(t)
	r, card := s.ask(s.group, "ls")
	other, _ := s.ask(s.group, "pwd")
	strangers, own := s.press(s.stranger, card, "Approve"), s.press(s.ana, card, "Approve")
	for range 50 { // 200 seconds, in which later updates arrive
		s.settle()
	}
	s.deliver(strangers.Update)
	if s.settle(); s.Request(r.ID).TapAgain {
		t.Error("a stranger marked the card")
	}
	s.deliver(own.Update)
	if s.settle(); !s.expectStatus(r, api.StatusPending).TapAgain || s.Request(other.ID).TapAgain {
		t.Error("the tap did not mark exactly its own card")
	}
	s.expectRefusals(r, string(approval.CodeNotEnrolled), string(approval.CodeLate))
}
