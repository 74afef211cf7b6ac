package telegramtest_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"
	"go.uber.org/goleak"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/test/check"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	groupID = -4001
	superID = -1000000004001
)

var unlimited = telegramtest.Options{NoRateLimits: true}

// scene is an emulator on a fake clock, a real client, and Ana's private chat.
type scene struct {
	*telegramtest.Server
	t      *testing.T
	ctx    context.Context //nolint:containedctx // It bounds every wait of one test.
	clock  *clock.Fake
	bot    *gotgbot.Bot
	ana    telegramtest.User
	dm     *telegramtest.Chat
	offset int64
}

func newScene(t *testing.T, opts telegramtest.Options) *scene {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	s := &scene{t: t, ctx: ctx, clock: clock.NewFake()}
	opts.Clock = s.clock
	s.Server = check.Must(telegramtest.Start(opts))
	t.Cleanup(s.Close)
	s.bot = newBot(s.Server)
	s.ana = s.NewUser(111, "Ana", "ana")
	s.dm = s.Private(s.ana)
	return s
}

func newBot(tg *telegramtest.Server) *gotgbot.Bot {
	return check.Must(gotgbot.NewBot(tg.Token(), &gotgbot.BotOpts{
		DisableTokenCheck: true,
		BotClient:         &gotgbot.BaseBotClient{DefaultRequestOpts: &gotgbot.RequestOpts{APIURL: tg.URL(), Timeout: time.Minute}},
	}))
}

func approveButton() gotgbot.InlineKeyboardMarkup {
	return gotgbot.InlineKeyboardMarkup{InlineKeyboard: [][]gotgbot.InlineKeyboardButton{{{Text: "✅ Approve", CallbackData: "yes", Style: "success"}}}}
}

func (s *scene) card(chat *telegramtest.Chat) telegramtest.Message {
	check.Must(s.bot.SendMessage(chat.ID(), "May I?", &gotgbot.SendMessageOpts{ReplyMarkup: approveButton()}))
	return check.Must(chat.WaitMessage(s.ctx, telegramtest.HasButton("Approve")))
}

func (s *scene) send(chat int64) error {
	_, err := s.bot.SendMessage(chat, "hello", nil)
	return err
}

func (s *scene) edit(m telegramtest.Message, text string) error {
	_, _, err := s.bot.EditMessageText(&gotgbot.EditMessageTextOpts{Text: text, ChatId: m.Chat, MessageId: m.ID})
	return err
}

// poll confirms the last batch and fetches the next, without waiting.
func (s *scene) poll() []gotgbot.Update {
	updates := check.Must(s.bot.GetUpdates(&gotgbot.GetUpdatesOpts{Offset: s.offset}))
	if len(updates) > 0 {
		s.offset = updates[len(updates)-1].UpdateId + 1
	}
	return updates
}

func (s *scene) next() gotgbot.Update {
	s.t.Helper()
	updates := s.poll()
	if len(updates) != 1 {
		s.t.Fatalf("got %d updates, want 1", len(updates))
	}
	return updates[0]
}

type polled struct {
	updates []gotgbot.Update
	err     error
}

func (s *scene) startPoll(opts gotgbot.GetUpdatesOpts) <-chan polled {
	done := make(chan polled, 1)
	go func() {
		updates, err := s.bot.GetUpdates(&opts)
		done <- polled{updates, err}
	}()
	return done
}

type answer struct {
	OK          bool            `json:"ok"`
	Code        int             `json:"error_code"`
	Description string          `json:"description"`
	Result      json.RawMessage `json:"result"`
	header      http.Header
}

func (s *scene) raw(path, contentType, body string) answer {
	s.t.Helper()
	req := check.Must(http.NewRequestWithContext(s.ctx, http.MethodPost, s.URL()+path, strings.NewReader(body)))
	req.Header.Set("Content-Type", contentType)
	resp, err := http.DefaultClient.Do(req)
	check.NoError(s.t, err)
	defer func() { _ = resp.Body.Close() }()
	a := answer{header: resp.Header}
	check.NoError(s.t, json.NewDecoder(resp.Body).Decode(&a))
	if a.OK != (resp.StatusCode == http.StatusOK) || !a.OK && a.Code != resp.StatusCode {
		s.t.Fatalf("HTTP %d carries %+v", resp.StatusCode, a)
	}
	return a
}

func (s *scene) call(method, body string) answer {
	s.t.Helper()
	return s.raw("/bot"+s.Token()+"/"+method, "application/json", body)
}

func failsWith(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one with %q", err, part)
	}
}

func refused(t *testing.T, err error, code int, part string) *gotgbot.ResponseParameters {
	t.Helper()
	failsWith(t, err, part)
	refusal, ok := errors.AsType[*gotgbot.TelegramError](err)
	if !ok || refusal.Code != code {
		t.Fatalf("got %#v, want a Telegram error %d", err, code)
	}
	return refusal.ResponseParams
}
