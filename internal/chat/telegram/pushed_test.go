package telegram_test

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/web/httpapi"
)

const (
	updateSecret = "only-for-tests-0123456789"
	webhookURL   = "https://gate.example/telegram/updates"
)

// pushed is a scene in which updates are posted, to a bot that never runs.
type pushed struct {
	*scene
	api http.Handler
}

func (s *scene) relayConfig() telegram.Config {
	config := s.config()
	config.Mode = telegram.Relay
	return config
}

func (s *scene) postedTo(node *gatetest.World) pushed {
	_, service := chattest.NewBots(node, telegram.Kind(), settings(s.relayConfig()), nil)
	return pushed{s, httpapi.New(node.Core, "", node.Log, httpapi.WithUpdates(updateSecret, service.(chat.Receiver).Receive))}
}

func onTwoNodes(t *testing.T) pushed {
	t.Parallel()
	w := gatetest.New(t, storetest.Postgres(t), patientCallers())
	return setUp(t, w, tt.Options{}).postedTo(w.AnotherNode())
}

func relayed(t *testing.T) pushed {
	s := stopped(t, patientCallers(), tt.Options{})
	s.launch(s.relayConfig())
	return s.postedTo(s.World)
}

func (s pushed) post(secret, body string) int {
	request, recorder := httptest.NewRequestWithContext(s.ctx, http.MethodPost, httpapi.UpdatesPath, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("X-Telegram-Bot-Api-Secret-Token", secret)
	s.api.ServeHTTP(recorder, request)
	return recorder.Code
}

func (s pushed) deliver(ids ...tt.UpdateID) {
	s.t.Helper()
	for _, id := range ids {
		if status := s.post(updateSecret, string(s.tg.Body(id))); status != http.StatusOK {
			s.t.Fatalf("the gate answered %d", status)
		}
	}
}

// settle returns once all that was delivered has been handled.
func (s pushed) settle() {
	s.t.Helper()
	s.Clock.Advance(thinking)
	said := s.anaChat.Say(s.ana, "/help")
	s.deliver(said.Update)
	s.answer(said, "/pending – ")
}

func (s pushed) press(from tt.User, m tt.Message, label string) *tt.Tap {
	tap, err := s.tg.Tap(from, m, label)
	s.Must(err)
	return tap
}

type unread struct{ t *testing.T }

func (u unread) Read([]byte) (int, error) {
	u.t.Error("the body was read")
	return 0, errors.ErrUnsupported
}

func TestARelayedTapNeedsTheSecretAndCountsOnce(t *testing.T) {
	s := relayed(t)
	r, card := s.ask(s.group, "ls")
	refused, tap := s.press(s.ben, card, "Approve"), s.press(s.ana, card, "Approve")
	for _, secret := range []string{"", updateSecret[1:], updateSecret + "0", s.Ana.Secret} {
		if status := s.post(secret, string(s.tg.Body(tap.Update))); status != http.StatusUnauthorized {
			t.Errorf("the secret %q gave %d", secret, status)
		}
	}
	s.api.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(s.ctx, http.MethodPost, httpapi.UpdatesPath, unread{t}))
	for body, want := range map[string]int{
		"": 422, "{": 422, "[]": 422, `{"callback_query":{}}`: 422, strings.Repeat(" ", api.MaxBody+1): 413,
		`{"update_id":1,"message":7}`: 200, `{"update_id":2,"poll":{"id":"\u0000` + "\xff" + `"}}`: 200,
	} {
		if status := s.post(updateSecret, body); status != want {
			t.Errorf("%.40q gave %d, want %d", body, status, want)
		}
	}
	s.settle()
	s.expectStatus(r, api.StatusPending)

	s.deliver(refused.Update, refused.Update, tap.Update, tap.Update)
	s.toasted(refused, "Not your confirmation")
	s.toasted(tap, "Decision recorded")
	s.deliver(tap.Update)
	s.settle()
	if events := s.Events(r.ID); count(events, approval.EventDecisionRefused) != 1 || !s.claim(r, "ls") {
		t.Errorf("the audit has %v", events)
	}
	if calls := s.tg.Calls("getUpdates", "setMyCommands", "setWebhook", "deleteWebhook"); len(calls) > 0 {
		t.Errorf("a relayed gate called %v", calls)
	}
}

func TestOrdersThatArriveSwappedLeaveTheLastOnesState(t *testing.T) {
	paused := func(s pushed) bool { return s.directory().Pause.On() }
	bound := func(s pushed) bool { return s.directory().Binding(telegram.Place(groupID, 0)).Bound }
	for _, c := range []struct {
		first, second string
		state         func(pushed) bool
		want          bool
	}{
		{"/pause", "/resume", paused, false}, {"/resume", "/pause", paused, true},
		{"/bind", "/unbind", bound, false}, {"/unbind", "/bind", bound, true},
	} {
		t.Run(c.first[1:], func(t *testing.T) {
			s := relayed(t)
			first, second := s.group.Say(s.ana, c.first), s.group.Say(s.ben, c.second)
			s.deliver(second.Update)
			s.settle()
			s.deliver(first.Update)
			if s.settle(); c.state(s) != c.want {
				t.Errorf("%s overruled %s", c.first, c.second)
			}
		})
	}
}

func TestAStopThatArrivesAfterItsResumeOnlyDenies(t *testing.T) {
	s := relayed(t)
	r := s.inSession("night", "ls")
	stop, resume := s.group.Say(s.ana, "/stop", tt.ReplyTo(s.cardOf(s.group, r).ID)), s.group.Say(s.ana, "/resume night")
	s.deliver(resume.Update)
	s.settle()
	s.deliver(stop.Update)
	s.settle()
	s.expectStatus(r, api.StatusDenied)
	s.expectStatus(s.inSession("night", "pwd"), api.StatusPending)
}

func TestAVeryLateTapCanOnlyDeny(t *testing.T) {
	s := relayed(t)
	s.tg.Inject(tt.Fault{Method: "getWebhookInfo", Hold: true}) // so that only the late tap can mark the card
	r, card := s.ask(s.group, "ls")
	approve, deny := s.press(s.ana, card, "Approve"), s.press(s.ana, card, "Deny")
	for range 50 { // 200 seconds, in which later updates arrive
		s.settle()
	}
	s.deliver(approve.Update)
	s.see(s.group, tt.BotSaid("tap again"))
	s.expectStatus(r, api.StatusPending)
	s.deliver(deny.Update)
	s.closed(card, "denied")
}

func TestAnUpdateThatWaitsForALeaderIsKept(t *testing.T) {
	s := onTwoNodes(t)
	said := s.group.Say(s.ana, "/pause")
	s.deliver(said.Update)
	s.launch(s.relayConfig())
	s.answer(said, "paused by Ana")
}

func TestAWebhookIsRegisteredAndAFaultOfTheStoreIsRetried(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := stopped(t, patientCallers(), tt.Options{WebhookTo: "http://" + listener.Addr().String()})
	front := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s.postedTo(s.World).api}}
	front.Start()
	defer front.Close()
	config := s.config()
	config.Mode, config.WebhookURL, config.Secret = telegram.Webhook, webhookURL, updateSecret
	s.launch(config)
	s.command(s.anaChat, s.ana, "/status", "running")

	r, card := s.ask(s.group, "ls")
	s.SetFault(func(statement string, _ bool) error {
		if strings.HasPrefix(statement, "INSERT INTO chat_updates") {
			return errors.New("disk full")
		}
		return nil
	})
	s.Clock.Advance(thinking + time.Millisecond)
	tap := s.tg.TapData(s.ana, card, "appr:o:"+r.ID)
	s.Must(s.Clock.AwaitTimer(s.ctx, s.Clock.Now().Add(time.Second)))
	if found, err := telegram.Probe(s.ctx, config, true); err != nil || !found.OwnWebhook || !strings.Contains(found.WebhookError.Message, "503") {
		t.Errorf("the probe found %+v, %v", found, err)
	}
	s.SetFault(nil)
	s.Clock.Advance(time.Second)
	s.toasted(tap, "Decision recorded")
	if calls := s.tg.Calls("getUpdates"); len(calls) > 0 {
		t.Errorf("it polled: %v", calls)
	}
}

func TestAWebhookThatTelegramRefusesIsExplained(t *testing.T) {
	s := stopped(t, patientCallers(), tt.Options{})
	config := s.config()
	config.Mode, config.WebhookURL, config.Secret = telegram.Webhook, "http://gate.example/telegram/updates", updateSecret
	s.launch(config)
	s.Must(s.Clock.AwaitTimer(s.ctx, s.Clock.Now().Add(time.Second)))
	if status, err := bot.ReadStatus(s.ctx, s.Store, telegram.Name); err != nil || !strings.Contains(status.Problem, "Set public_url") {
		t.Errorf("the status is %+v, %v", status, err)
	}
}
