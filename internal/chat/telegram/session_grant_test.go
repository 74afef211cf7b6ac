package telegram_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/gate/gatetest"
)

func TestForThisSession(t *testing.T) {
	s := running(t)
	submit := func(command string) *approval.Request {
		in := gatetest.Shell(command)
		in.Session, in.Project, in.Initiator, in.Chat = "s1", "shop", "Ana", telegram.Place(groupID, 0).String()
		return s.Submit(s.Host, in)
	}
	both, first := submit("go vet ./... && go test ./..."), submit("go vet ./cart")
	bothCard, firstCard := s.cardOf(s.group, both), s.cardOf(s.group, first)
	s.forge(s.ana, bothCard, "appr:s:"+both.ID, "Invalid action")
	s.forge(s.stranger, firstCard, "appr:s:"+first.ID, "Not authorized")
	s.forge(s.ben, firstCard, "appr:s:"+first.ID, "Not your confirmation")
	if !strings.Contains(firstCard.Text, "For this session would cover go vet, with any arguments") {
		t.Errorf("the card does not name the kind:\n%s", firstCard.Text)
	}

	s.tap(s.ana, firstCard, "For this session", "Decision recorded")
	s.closed(firstCard, "approved by @ana via telegram", "· for this session")
	s.expectStatus(submit("go vet ./shop"), api.StatusApproved)
	bothCard = s.see(s.group, func(m tt.Message) bool { return strings.Contains(m.Text, "would cover go test, with any arguments") })
	s.tap(s.ana, bothCard, "For this session", "Decision recorded")

	list := s.command(s.group, s.ana, "/grants", "Standing approvals")
	if !strings.Contains(list.Text, "host for session s1 in project shop\ngo test, with any arguments") {
		t.Errorf("the list does not say what the grant covers:\n%s", list.Text)
	}
}
