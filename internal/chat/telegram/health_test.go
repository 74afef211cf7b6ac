package telegram_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
)

// look is how often a gate that does not poll asks Telegram how deliveries go.
const look = 25 * time.Second

// fronted is a scene in webhook or relay mode. Telegram's posts pass a front that can be down.
type fronted struct {
	pushed
	down *atomic.Bool
	// lost is an update that never gets through. A retry that Telegram began before it dropped the
	// update could otherwise arrive after the outage.
	lost     *atomic.Int64
	refused  *atomic.Int64 // the last update that came while the front was down
	bot      telegram.Config
	nextLook time.Time
}

func behindAFront(t *testing.T, mode telegram.Mode) *fronted {
	front := httptest.NewUnstartedServer(nil)
	s := stopped(t, patientCallers(), tt.Options{NoRateLimits: true, WebhookTo: "http://" + front.Listener.Addr().String()})
	f := &fronted{pushed: s.postedTo(s.World), down: new(atomic.Bool), lost: new(atomic.Int64), refused: new(atomic.Int64), bot: s.config()}
	front.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := check.Must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		var update struct {
			ID int64 `json:"update_id"`
		}
		_ = json.Unmarshal(body, &update)
		if f.down.Load() || update.ID == f.lost.Load() {
			f.refused.Store(update.ID)
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		f.api.ServeHTTP(w, r)
	})
	front.Start()
	t.Cleanup(front.Close)
	if mode == telegram.Relay { // the front is then the application
		_, err := s.callAsBot("setWebhook", url.Values{"url": {webhookURL}, "secret_token": {updateSecret}})
		s.Must(err)
	}
	f.bot.Mode, f.bot.WebhookURL, f.bot.Secret = mode, webhookURL, updateSecret
	s.launch(f.bot)
	f.nextLook = s.Clock.Now().Add(look)
	s.Must(s.Clock.AwaitTimer(s.ctx, f.nextLook))
	return f
}

// afterLooks lets the gate ask Telegram so many times, and returns once it has recorded the last answer.
func (f *fronted) afterLooks(count int) {
	f.t.Helper()
	for range count {
		f.Clock.Advance(f.nextLook.Sub(f.Clock.Now()))
		f.nextLook = f.nextLook.Add(look)
		f.Must(f.Clock.AwaitTimer(f.ctx, f.nextLook))
		f.Must(f.Clock.AwaitTimer(f.ctx, f.Clock.Now().Add(2*time.Second))) // it has looked for stored updates too
	}
}

// eventually waits for something that no event announces.
func (s *scene) eventually(what string, holds func() bool) {
	s.t.Helper()
	for !holds() {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-s.ctx.Done():
			s.t.Fatalf("gave up waiting until %s; the status is %+v", what, s.status())
		}
	}
}

func (s *scene) expectStatusSays(part string) {
	s.t.Helper()
	if problem := s.status().Problem; !strings.Contains(problem, part) || (part == "") != (problem == "") {
		s.t.Fatalf("the problem is %q, want %q", problem, part)
	}
}

func inPushedModes(t *testing.T, test func(*testing.T, *fronted)) {
	for _, mode := range []telegram.Mode{telegram.Webhook, telegram.Relay} {
		t.Run(string(mode), func(t *testing.T) { test(t, behindAFront(t, mode)) })
	}
}

func TestAGateThatDoesNotPollNoticesARevokedToken(t *testing.T) {
	inPushedModes(t, func(_ *testing.T, s *fronted) {
		s.expectStatusSays("")
		revoked := s.tg.Inject(tt.Fault{Status: http.StatusUnauthorized})
		s.afterLooks(2)
		s.expectStatusSays("rejects the bot token")
		revoked.Clear()
		s.afterLooks(1)
		s.expectStatusSays("")
	})
}

func TestTheStatusSaysWhenEverySendFails(t *testing.T) {
	for name, fault := range map[string]tt.Fault{
		"an outage":    {Status: http.StatusBadGateway, HTML: true},
		"a refusal":    {Status: http.StatusBadRequest, Description: "Bad Request: BUTTON_DATA_INVALID"},
		"a long limit": {RetryAfter: 90},
	} {
		t.Run(name, func(t *testing.T) {
			s := relayed(t)
			fault.Method = "sendMessage"
			failing := s.tg.Inject(fault)
			s.submit(telegram.Place(groupID, 0), "Ana", "ls")
			s.eventually("it names the sends", func() bool { return strings.Contains(s.status().Problem, "could not be sent") })
			s.tg.Inject(tt.Fault{Method: "getWebhookInfo", Hold: true}) // the update below never leaves the emulator's queue

			failing.Clear()
			s.Clock.Advance(2 * time.Minute)
			s.settle()
			s.eventually("all is well", func() bool { return !strings.Contains(s.status().Problem, "could not be sent") })
		})
	}
}

func TestOneClosedChatIsNoProblemOfTheBots(t *testing.T) {
	s := relayed(t)
	s.tg.Inject(tt.Fault{Method: "sendMessage", Status: http.StatusForbidden, Description: "Forbidden: bot was blocked by the user"})
	s.submit(telegram.Place(groupID, 0), "Ana", "ls")
	s.eventually("the chat is marked", func() bool { return s.directory().Binding(telegram.Place(groupID, 0)).Problem != "" })
	s.expectStatusSays("")
}

// tapIntoAnOutage returns a request whose only tap Telegram has failed to deliver.
func (f *fronted) tapIntoAnOutage() (*approval.Request, tt.Message) {
	r, card := f.ask(f.group, "ls")
	f.down.Store(true)
	f.press(f.ana, card, "Approve")
	f.eventually("Telegram reports the failure", func() bool {
		info, err := f.callAsBot("getWebhookInfo", nil)
		f.Must(err)
		return strings.Contains(string(info), "502")
	})
	return r, card
}

func TestAfterAnOutageInFrontOfTheGateCardsSayToTapAgain(t *testing.T) {
	inPushedModes(t, func(_ *testing.T, s *fronted) {
		r, card := s.tapIntoAnOutage()
		s.afterLooks(3)
		s.expectStatusSays(map[telegram.Mode]string{telegram.Webhook: "502 Bad Gateway", telegram.Relay: "Updates wait at Telegram"}[s.bot.Mode])
		s.afterLooks(4) // by now Telegram has dropped the tap
		s.lost.Store(s.refused.Load())
		s.down.Store(false)
		s.see(s.group, func(m tt.Message) bool { return isCardOf(r)(m) && tt.BotSaid("tap again")(m) })

		s.toasted(s.press(s.ana, card, "Approve"), "Decision recorded")
		s.eventually("the arrival is on record", func() bool { return s.status().ReceivedAt.Equal(s.Clock.Now()) })
		s.afterLooks(1)
		s.expectStatusSays("")
	})
}

func TestAQuietTimeAndAShortOutageMarkNoCard(t *testing.T) {
	inPushedModes(t, func(t *testing.T, s *fronted) {
		other, _ := s.ask(s.group, "pwd")
		s.afterLooks(7)
		r, _ := s.tapIntoAnOutage()
		s.down.Store(false)
		s.Clock.Advance(time.Second) // to Telegram's next try
		s.eventually("the tap has arrived", func() bool { return !s.Request(r.ID).Pending() && s.status().ReceivedAt.Equal(s.Clock.Now()) })
		s.afterLooks(7)
		if s.Request(other.ID).TapAgain {
			t.Error("a card says to tap again, though no tap was lost")
		}
		s.expectStatusSays("")
	})
}

func TestAWebhookThatAnotherProgramTookIsNamed(t *testing.T) {
	s := behindAFront(t, telegram.Webhook)
	_, err := s.callAsBot("setWebhook", url.Values{"url": {"https://other.example/hook"}})
	s.Must(err)
	s.afterLooks(1)
	s.expectStatusSays("no longer leads to this gate")
}

func TestPollsThatComeBackEmptyAtOnceAreSpacedOut(t *testing.T) {
	s := unhurried(t)
	emulator, err := url.Parse(s.tg.URL())
	s.Must(err)
	forward := httputil.NewSingleHostReverseProxy(emulator)
	forward.Transport = &http.Transport{DisableKeepAlives: true}
	var polls atomic.Int64
	hasty := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/getUpdates") {
			forward.ServeHTTP(w, r)
			return
		}
		polls.Add(1)
		_, _ = w.Write([]byte(`{"ok":true,"result":[]}`))
	}))
	t.Cleanup(hasty.Close)
	s.launch(telegram.Config{Token: s.tg.Token(), APIURL: hasty.URL})

	for want := int64(2); want <= 5; want++ { // the first poll asks for no wait, so the second follows at once
		s.Must(s.Clock.AwaitTimer(s.ctx, s.Clock.Now().Add(time.Second)))
		if got := polls.Load(); got != want {
			t.Fatalf("%d polls, want %d", got, want)
		}
		s.Clock.Advance(time.Second)
	}
}
