package telegram_test

import (
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// question asks Ana something in private, and waits for its card.
func (s *scene) question(text string) (*approval.Request, tt.Message) {
	s.t.Helper()
	r := check.Must(s.Gate.Ask(s.ctx, s.Host.Token, api.Question{Question: text, Initiator: "Ana"}, ""))
	s.await(r.ID, named(approval.EventDelivered))
	return r, s.see(s.anaChat, tt.BotSaid(text))
}

func TestAnEditKeepsTheMarksThatAnAppTurnedIntoFormatting(t *testing.T) {
	s := running(t)
	in := gatetest.Shell("ls")
	in.Chat, in.Editable = telegram.Place(groupID, 0).String(), true
	r := s.Submit(s.Host, in)
	formatting := tt.Formatted(tt.Entity{Type: "italic", Offset: 13, Length: 4}, tt.Entity{Type: "spoiler", Offset: 21, Length: 3})
	s.command(s.group, s.ana, "/edit cat 😀/init.py  a  b", chattest.Edited, tt.ReplyTo(s.cardOf(s.group, r).ID), formatting)
	check.Equal(t, string(s.Request(r.ID).Args), `{"command":"cat 😀/__init__.py || a || b"}`)
}

func TestOnlyAPersonsOwnReplyToTheCardIsAnAnswer(t *testing.T) {
	s := running(t)
	r, card := s.question("Which folder?")
	s.command(s.anaChat, s.ana, "src", "no agent got that")
	s.command(s.anaChat, s.ana, "src", "someone else's words", tt.ReplyTo(card.ID), tt.ForwardedFrom(s.stranger))
	s.command(s.anaChat, s.ana, "/status", "Pending here: 1", tt.ReplyTo(card.ID))
	s.tell(s.anaChat, s.ana, "/ban@other_bot", tt.ReplyTo(card.ID))
	s.expectStatus(r, api.StatusPending)

	link := tt.Formatted(tt.Entity{Type: "text_link", Offset: 4, Length: 4, URL: "https://docs.example/a"})
	s.command(s.anaChat, s.ana, "see this", chattest.AnswerSent, tt.ReplyTo(card.ID), link)
	check.DeepEqual(t, s.Request(r.ID).Answer, []string{"see [this](https://docs.example/a)"})
}

func TestAReplyThatWaitedOutAnOutageIsNotPassedOn(t *testing.T) {
	s := running(t)
	r, card := s.question("Which folder?")
	s.stop()
	said := s.anaChat.Say(s.ana, "src", tt.ReplyTo(card.ID))
	s.restart(6 * time.Minute)
	s.answer(said, "over 5 minutes old")
	s.expectStatus(r, api.StatusPending)
}

func TestAReplyToAPartOfAPlanStartsNoTurn(t *testing.T) {
	t.Parallel()
	s := chattest.NewScene(t, storetest.SQLite(t), chattest.NewTelegramStage)
	private := s.Account(chattest.Ana).Place()
	r, _ := s.AskAboutPlan("# Move\n" + strings.Repeat("Copy the orders to the new table\n", 150) + "Drop the old one")
	s.ReplyTo(chattest.Ana, s.Await(private, chattest.Says("Drop the old one")), "keep it", "only the text of a plan")
	s.Expect(r, api.StatusPending)

	// The chat's own agent can be answered, even if it starts as news does.
	s.Think()
	s.Talk(chattest.Ana, private, "📣 hello")
	s.ReplyTo(chattest.Ana, s.Await(private, chattest.Says("📣 hello")), "and again", "and again")
}
