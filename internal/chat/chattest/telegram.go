package chattest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

// TelegramSettings are those of a bot that polls an emulator.
func TelegramSettings(emulator *telegramtest.Server) chat.Settings {
	return chat.Settings{Values: map[string]string{"api_url": emulator.URL()}, Tokens: map[string]string{"token_file": emulator.Token()}}
}

// RunTelegram is Run for one bot that polls an emulator.
func RunTelegram(w *gatetest.World, emulator *telegramtest.Server) (stop func()) {
	bots, _ := NewBots(w, telegram.Kind(), TelegramSettings(emulator), nil)
	return Run(w, bots)
}

// TelegramStage is the Stage of Telegram's emulator.
type TelegramStage struct {
	Emulator *telegramtest.Server

	w     *gatetest.World
	ctx   context.Context
	group *telegramtest.Chat
	users map[Who]telegramtest.User
}

// NewTelegramStage starts an emulator on a world's clock.
func NewTelegramStage(w *gatetest.World) Stage {
	emulator, err := telegramtest.Start(telegramtest.Options{Clock: w.Clock, NoPrivacy: true})
	w.Must(err)
	w.TB.Cleanup(emulator.Close)
	ctx, cancel := context.WithTimeout(w.TB.Context(), check.Patience)
	w.TB.Cleanup(cancel)
	s := &TelegramStage{Emulator: emulator, w: w, ctx: ctx, group: emulator.NewGroup(-4001, "Ops"), users: map[Who]telegramtest.User{}}
	for who, id := range map[Who]int64{Ana: gatetest.AnaID, Ben: gatetest.BenID, Cy: gatetest.StrangerID} {
		s.users[who] = emulator.NewUser(id, string(who), "")
		emulator.Private(s.users[who])
	}
	return s
}

// Kind implements Stage.
func (s *TelegramStage) Kind() chat.Kind { return telegram.Kind() }

// Settings implements Stage.
func (s *TelegramStage) Settings() chat.Settings { return TelegramSettings(s.Emulator) }

// Account implements Stage.
func (s *TelegramStage) Account(who Who) approval.Account { return telegram.Account(s.users[who].ID) }

// Group implements Stage.
func (s *TelegramStage) Group() approval.Place { return telegram.Place(s.group.ID(), 0) }

// AwaitListening implements Stage. Telegram keeps a press until the bot asks for it.
func (s *TelegramStage) AwaitListening() {}

func (s *TelegramStage) chatAt(place approval.Place) *telegramtest.Chat {
	return s.Emulator.Chat(check.Must(strconv.ParseInt(place.ID, 10, 64)))
}

func shownOnTelegram(m telegramtest.Message) Shown {
	shown := Shown{ID: strconv.FormatInt(m.ID, 10), Text: m.Text, Raw: m}
	for _, button := range slices.Concat(m.Buttons...) {
		shown.Buttons = append(shown.Buttons, card.Button{Label: button.Text, Data: button.Data})
	}
	for _, entity := range m.Auto {
		shown.Live = append(shown.Live, entity.In(m.Text))
	}
	if m.Preview != "" {
		shown.Live = append(shown.Live, m.Preview)
	}
	if m.Document != nil {
		shown.File = m.Document.Data
	}
	return shown
}

// Sent returns all that the bot has ever sent to a chat: the parameters of each call, edits too, and each file.
func (s *TelegramStage) Sent(to approval.Place) string {
	var sent strings.Builder
	in := s.chatAt(to)
	for _, method := range []string{"sendMessage", "editMessageText", "editMessageReplyMarkup", "sendDocument"} {
		for _, call := range s.Emulator.Calls(method) {
			if call.Chat == in.ID() {
				fmt.Fprintln(&sent, method, call.Params)
			}
		}
	}
	for _, m := range in.BotMessages() {
		sent.Write(shownOnTelegram(m).File)
	}
	return sent.String()
}

// Await implements Stage.
func (s *TelegramStage) Await(in approval.Place, match func(Shown) bool) Shown {
	s.w.TB.Helper()
	m, err := s.chatAt(in).WaitMessage(s.ctx, func(m telegramtest.Message) bool { return m.FromBot() && match(shownOnTelegram(m)) })
	s.w.Must(err)
	return shownOnTelegram(m)
}

// Press implements Stage.
func (s *TelegramStage) Press(who Who, on Shown, data string) (answer string, again func()) {
	s.w.TB.Helper()
	tap := s.Emulator.TapData(s.users[who], on.Raw.(telegramtest.Message), data)
	toast, err := tap.Wait(s.ctx)
	s.w.Must(err)
	return toast.Text, func() { s.redeliver(tap.Update) }
}

func (s *TelegramStage) redeliver(update telegramtest.UpdateID) {
	s.w.TB.Helper()
	s.Emulator.Redeliver(update)
	s.Command(Ben, s.Account(Ben).Place(), "/help", "/pending") // which is handled after it
}

// answerTo waits for a later message of the bot's that has want in it.
func (s *TelegramStage) answerTo(said telegramtest.Said, want string) Shown {
	s.w.TB.Helper()
	return s.Await(telegram.Place(said.Chat, 0), func(m Shown) bool {
		return m.Raw.(telegramtest.Message).ID > said.ID && strings.Contains(m.Text, want)
	})
}

// Command implements Stage.
func (s *TelegramStage) Command(who Who, in approval.Place, command, want string) Shown {
	s.w.TB.Helper()
	return s.answerTo(s.chatAt(in).Say(s.users[who], command), want)
}

// Reply implements Stage.
func (s *TelegramStage) Reply(who Who, on Shown, text, want string) (answer Shown, again func()) {
	s.w.TB.Helper()
	answered := on.Raw.(telegramtest.Message)
	said := s.Emulator.Chat(answered.Chat).Say(s.users[who], text, telegramtest.ReplyTo(answered.ID))
	return s.answerTo(said, want), func() { s.redeliver(said.Update) }
}

// Talk implements Stage.
func (s *TelegramStage) Talk(who Who, in approval.Place, text string) approval.Place {
	s.chatAt(in).Say(s.users[who], "@"+telegramtest.BotUsername+" "+text)
	return in
}

// DenyWithReason implements Stage.
func (s *TelegramStage) DenyWithReason(who Who, on Shown, reason string) {
	s.w.TB.Helper()
	s.Reply(who, on, "/deny "+reason, "")
}

// RemoveBot implements Stage.
func (s *TelegramStage) RemoveBot() { s.group.RemoveBot(s.users[Ben]) }

// LoseNextSend implements Stage.
func (s *TelegramStage) LoseNextSend() {
	s.Emulator.Inject(telegramtest.Fault{Method: "sendMessage", Times: 1, LoseReply: true})
}

// RefuseFiles implements Stage.
func (s *TelegramStage) RefuseFiles() (allow func()) {
	return s.Emulator.Inject(telegramtest.Fault{Method: "sendDocument", Status: http.StatusBadGateway}).Clear
}
