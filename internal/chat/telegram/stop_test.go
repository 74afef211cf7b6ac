package telegram_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/gate/gatetest"
)

func (s *scene) inSession(session, command string) *approval.Request {
	in := gatetest.Shell(command)
	in.Chat, in.Initiator, in.Session = telegram.Place(groupID, 0).String(), "Ana", session
	return s.Submit(s.Host, in)
}

func TestStopOnACardStopsItsSessionUntilItIsResumed(t *testing.T) {
	s := running(t)
	const session = "night /pause run"
	r := s.inSession(session, "make one")
	card := s.cardOf(s.group, r)
	s.command(s.group, s.ana, "/stop", "As a reply to a pending card")
	s.command(s.group, s.ben, "/stop", "Not your confirmation", tt.ReplyTo(card.ID))
	s.command(s.group, s.ana, "/stop enough", "/resume "+session, tt.ReplyTo(card.ID))
	if now := s.expectStatus(r, api.StatusDenied); now.Comment != "enough" {
		t.Errorf("the comment is %q", now.Comment)
	}
	s.expectStatus(s.inSession(session, "make two"), api.StatusDenied)
	s.command(s.group, s.ana, "/stop", "Already decided", tt.ReplyTo(card.ID))
	if status := s.command(s.group, s.ben, "/status", "/resume "+session); len(status.Auto) > 0 {
		t.Errorf("the status has %v", status.Auto)
	}
	s.command(s.group, s.ben, "/resume other", "No session of that name")
	s.command(s.group, s.ben, "/resume "+session, "may ask again")
	s.expectStatus(s.inSession(session, "make three"), api.StatusPending)

	nameless, card := s.ask(s.anaChat, "make four")
	s.command(s.anaChat, s.ana, "/stop", "names no session", tt.ReplyTo(card.ID))
	s.forge(s.ana, card, "act:confirm:"+nameless.ID, "Invalid action")
	s.expectStatus(nameless, api.StatusPending)
}

func TestWithNoAgentItsCommandsSaySo(t *testing.T) {
	s := running(t)
	s.command(s.anaChat, s.ana, "/new", "No agent is set up")
	s.command(s.anaChat, s.ana, "/sessions", "No agent is set up")
	s.command(s.group, s.ana, "@"+tt.BotUsername+" hello", "pass no messages on")
}
