package telegram_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/test/check"
)

func TestMain(m *testing.M) {
	code := storetest.Main(m)
	if err := goleak.Find(); err != nil && code == 0 {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

const (
	groupID = -4001
	otherID = -4002
	forumID = -1000000004003
	// thinking is how long a person takes to act, which also refills a chat's burst of messages.
	thinking = 4 * time.Second
)

func patientCallers() gate.Config {
	return gate.Config{Chats: gatetest.Telegram, CallerGrace: 24 * time.Hour}
}

// scene is a gate and its bot on the emulator, with one bound group. Every wait ends the test
// if it lasts a minute.
type scene struct {
	*gatetest.World
	t     *testing.T
	ctx   context.Context
	tg    *tt.Server
	stop  func()
	agent turn.Config // of the bots that are launched from now on

	ana, ben, stranger tt.User
	group, anaChat     *tt.Chat
}

// setUp leaves the bot to be started.
func setUp(t *testing.T, w *gatetest.World, options tt.Options) *scene {
	t.Helper()
	options.Clock, options.NoPrivacy = w.Clock, true
	tg, err := tt.Start(options)
	w.Must(err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	s := &scene{
		World: w, t: t, ctx: ctx, tg: tg, group: tg.NewGroup(groupID, "Ops"),
		ana: tg.NewUser(gatetest.AnaID, "Ana", "ana"), ben: tg.NewUser(gatetest.BenID, "Ana (admin)", ""),
		stranger: tg.NewUser(gatetest.StrangerID, "Ana", "ana_"),
	}
	s.anaChat = tg.Private(s.ana)
	tg.Private(s.ben)
	w.Bind(groupID)
	t.Cleanup(func() {
		cancel()
		tg.Close()
		if _, secret, _ := strings.Cut(tg.Token(), ":"); strings.Contains(w.Logged(), secret) {
			t.Error("the bot token is in the log")
		}
	})
	return s
}

func stopped(t *testing.T, config gate.Config, options tt.Options) *scene {
	t.Helper()
	t.Parallel()
	return setUp(t, gatetest.New(t, storetest.SQLite(t), config), options)
}

func running(t *testing.T) *scene {
	t.Helper()
	return stopped(t, patientCallers(), tt.Options{}).start()
}

func (s *scene) config() telegram.Config {
	return telegram.Config{Token: s.tg.Token(), APIURL: s.tg.URL()}
}

// settings is a Config as assent.toml would give it.
func settings(config telegram.Config) chat.Settings {
	return chat.Settings{
		Values: map[string]string{"api_url": config.APIURL, "mode": string(config.Mode)}, Tokens: map[string]string{"token_file": config.Token},
		ReadSecret: func(string) (string, error) { return cmp.Or(config.Secret, updateSecret), nil },
		PublicURL:  strings.TrimSuffix(config.WebhookURL, httpapi.UpdatesPath),
	}
}

func (s *scene) launch(config telegram.Config) {
	s.t.Helper()
	var agent *turn.Agent
	if s.agent.Command != nil {
		agent = check.Must(turn.New(s.agent, s.Gate, s.Store, s.Log))
	}
	bots, _ := chattest.NewBots(s.World, telegram.Kind(), settings(config), agent)
	s.stop = chattest.Run(s.World, bots)
}

func (s *scene) start() *scene {
	s.t.Helper()
	s.launch(s.config())
	s.Must(s.tg.WaitPoll(s.ctx))
	return s
}

// restart replaces the gate and the bot, after an outage.
func (s *scene) restart(outage time.Duration) {
	s.t.Helper()
	s.stop()
	s.Clock.Advance(outage)
	s.Restart()
	s.launch(s.config())
}

// waitOut lets time pass once the bot has begun to wait for exactly that long.
func (s *scene) waitOut(d time.Duration) {
	s.t.Helper()
	s.Must(s.Clock.AwaitTimer(s.ctx, s.Clock.Now().Add(d)))
	s.Clock.Advance(d)
}

func (s *scene) submit(chat approval.Place, initiator, command string) *approval.Request {
	s.t.Helper()
	in := gatetest.Shell(command)
	in.Chat, in.Initiator = chat.String(), initiator
	return s.Submit(s.Host, in)
}

// ask makes a request of Ana's from a chat, and waits for its card.
func (s *scene) ask(chat *tt.Chat, command string) (*approval.Request, tt.Message) {
	s.t.Helper()
	s.Clock.Advance(thinking)
	r := s.submit(telegram.Place(chat.ID(), 0), "Ana", command)
	return r, s.cardOf(chat, r)
}

func isCardOf(r *approval.Request) func(tt.Message) bool {
	return func(m tt.Message) bool {
		deny, _ := m.Button("Deny")
		return deny.Data == "appr:d:"+r.ID
	}
}

// cardOf waits until a request's card is in the chat, and on record.
func (s *scene) cardOf(chat *tt.Chat, r *approval.Request) tt.Message {
	s.t.Helper()
	card := s.see(chat, isCardOf(r))
	s.await(r.ID, func(e api.Event) bool {
		return e.Event == approval.EventDelivered && e.Chat == telegram.Place(chat.ID(), card.Topic).String()
	})
	return card
}

// await waits for an entry of a request's audit, past or future.
func (s *scene) await(requestID string, match func(api.Event) bool) {
	s.t.Helper()
	found := fmt.Errorf("found")
	err := s.Views.For(s.Ana.Token).Follow(s.ctx, 0, func(e api.Event) error {
		if e.RequestID == requestID && match(e) {
			return found
		}
		return nil
	})
	if err != found { //nolint:errorlint // Follow returns it as it is
		s.t.Fatalf("%v, after %v", err, s.Events(requestID))
	}
}

func named(event string) func(api.Event) bool {
	return func(e api.Event) bool { return e.Event == event }
}

func (s *scene) see(chat *tt.Chat, match func(tt.Message) bool) tt.Message {
	s.t.Helper()
	m, err := chat.WaitMessage(s.ctx, match)
	s.Must(err)
	return m
}

// closed waits until a message has no buttons, and says all of the parts.
func (s *scene) closed(card tt.Message, parts ...string) tt.Message {
	s.t.Helper()
	return s.see(s.tg.Chat(card.Chat), func(m tt.Message) bool {
		missing := slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(m.Text, part) })
		return m.ID == card.ID && len(m.Buttons) == 0 && !missing
	})
}

func (s *scene) tap(from tt.User, m tt.Message, label, want string) {
	s.t.Helper()
	button, found := m.Button(label)
	if !found {
		s.t.Fatalf("no button %q on %v", label, m)
	}
	s.forge(from, m, button.Data, want)
}

func (s *scene) forge(from tt.User, m tt.Message, data, want string) {
	s.t.Helper()
	s.Clock.Advance(thinking)
	s.toasted(s.tg.TapData(from, m, data), want)
}

func (s *scene) toasted(tap *tt.Tap, want string) {
	s.t.Helper()
	got, err := tap.Wait(s.ctx)
	s.Must(err)
	if want := (tt.Toast{Text: want, Alert: want == "Not authorized"}); got != want {
		s.t.Fatalf("the toast is %+v, want %+v", got, want)
	}
}

// tell says something, and waits until the bot has handled it.
func (s *scene) tell(chat *tt.Chat, from tt.User, text string, options ...tt.SayOption) tt.Said {
	s.t.Helper()
	s.Clock.Advance(thinking)
	said := chat.Say(from, text, options...)
	s.Must(s.tg.WaitConfirmed(s.ctx, said.Update))
	return said
}

// answer waits for a message of the bot's, later than another, that says part.
func (s *scene) answer(after tt.Said, part string) tt.Message {
	s.t.Helper()
	return s.see(s.tg.Chat(after.Chat), func(m tt.Message) bool { return m.ID > after.ID && tt.BotSaid(part)(m) })
}

func (s *scene) command(chat *tt.Chat, from tt.User, text, want string, options ...tt.SayOption) tt.Message {
	s.t.Helper()
	return s.answer(s.tell(chat, from, text, options...), want)
}

// expectSaid counts the bot's messages in a chat, after a command that goes behind all it had to say.
func (s *scene) expectSaid(chat *tt.Chat, want int) {
	s.t.Helper()
	last := s.command(chat, s.ana, "/help", "/pending – ")
	said := slices.DeleteFunc(chat.BotMessages(), func(m tt.Message) bool { return m.ID == last.ID })
	if len(said) != want {
		s.t.Errorf("the bot said %v, want %d messages", said, want)
	}
}

func (s *scene) expectStatus(r *approval.Request, want api.Status) *approval.Request {
	s.t.Helper()
	now := s.Request(r.ID)
	if now.Status != want {
		s.t.Fatalf("the request is %s (%s), want %s", now.Status, now.Reason, want)
	}
	return now
}

// claim reports whether the caller may run the command.
func (s *scene) claim(r *approval.Request, command string) bool {
	s.t.Helper()
	claimed, err := s.Gate.Claim(s.ctx, s.Host.Token, r.ID, gatetest.Shell(command).Args, "", 0)
	if approval.CodeOf(err) == "" {
		s.Must(err)
	}
	return err == nil && claimed.Outcome == api.OutcomeRunning
}

func (s *scene) directory() *approval.Directory {
	s.t.Helper()
	dir, err := s.Store.Directory(s.ctx)
	s.Must(err)
	return dir
}

func (s *scene) callsTo(chat int64, method string) []tt.Call {
	return slices.DeleteFunc(s.tg.Calls(method), func(c tt.Call) bool { return c.Chat != chat })
}

func count[T comparable](items []T, item T) int {
	return len(slices.DeleteFunc(slices.Clone(items), func(other T) bool { return other != item }))
}
