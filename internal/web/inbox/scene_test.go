package inbox_test

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/internal/web/inbox"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

var browser browsertest.Browser

func TestMain(m *testing.M) {
	code := storetest.Main(m)
	browser.Close()
	os.Exit(code)
}

// scene is a gate on a fake clock, with its inbox and API on loopback.
type scene struct {
	*gatetest.World
	t       *testing.T
	address string
	config  inbox.Config
	extend  func(*inbox.Inbox)
	wrap    func(http.Handler) http.Handler // if set, stands in front of the gate
	stop    func()
}

func newScene(t *testing.T, config gate.Config, changes ...func(*scene)) *scene {
	t.Helper()
	config.CallerGrace = 24 * time.Hour
	s := &scene{World: gatetest.New(t, storetest.SQLite(t), config), t: t, address: "127.0.0.1:0", extend: func(*inbox.Inbox) {}}
	s.config.Bots = func(ctx context.Context) ([]bot.Standing, error) {
		status, err := bot.ReadStatus(ctx, s.Store, telegram.Name)
		return []bot.Standing{{Kind: telegram.Kind(), Status: status, Started: len(config.Chats) > 0}}, err
	}
	for _, change := range changes {
		change(s)
	}
	s.start()
	return s
}

// start serves the world's current gate, at the same address as before.
func (s *scene) start() {
	s.t.Helper()
	listener, err := net.Listen("tcp", s.address)
	s.Must(err)
	s.address = listener.Addr().String()
	web, err := inbox.New(s.config, s.Core, s.Log)
	s.Must(err)
	s.extend(web)
	handler := web.Before(httpapi.New(s.Core, "test", s.Log))
	if s.wrap != nil {
		handler = s.wrap(handler)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- httpapi.Serve(ctx, listener, handler, s.Log) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		s.Must(<-done)
	})
	s.t.Cleanup(s.stop)
}

func (s *scene) url() string { return "http://" + s.address }

func (s *scene) code(name string) string {
	s.t.Helper()
	code, err := s.Keeper.StartLogin(s.t.Context(), directory.Operator(), name)
	s.Must(err)
	return code
}

// page is a browser in which the person has signed in.
func (s *scene) page(person gatetest.Credential) *browsertest.Page {
	s.t.Helper()
	page := browser.NewPage(s.t)
	page.SignIn(inbox.LoginLink(s.url(), s.code(person.Person)))
	return page
}

func (s *scene) ask(command string) string {
	s.t.Helper()
	return s.Submit(s.Agent, gatetest.Shell(command)).ID
}

func (s *scene) wantStatus(id string, want api.Status) {
	s.t.Helper()
	if got := s.Request(id).Status; got != want {
		s.t.Fatalf("the request is %s, want %s", got, want)
	}
}

const (
	approve = `[data-decision="approve_once"]`
	always  = `[data-decision="approve_always"]`
	deny    = `[data-decision="deny"]:not([data-stop])`
	armed   = `[data-decision][aria-disabled="false"]`
)

func row(id string) string { return "#row-" + id }

func shown(id string) string { return `#detail article[data-id="` + id + `"]` }

func open(page *browsertest.Page, id string) {
	page.Click(row(id) + " a")
	page.WaitFor(shown(id))
}

// propose makes a proposal of the agent's.
func (s *scene) propose(action, args string) string {
	s.t.Helper()
	r, err := s.Gate.Propose(s.t.Context(), s.Agent.Token, api.Proposal{Action: action, Args: []byte(args), Project: "shop"}, "")
	s.Must(err)
	return r.ID
}

// startBot runs the real bot against the emulator, until the test ends.
func (s *scene) startBot() *telegramtest.Server {
	s.t.Helper()
	tg, err := telegramtest.Start(telegramtest.Options{Clock: s.Clock})
	s.Must(err)
	tg.Private(tg.NewUser(gatetest.BenID, "Ben", "ben"))
	s.t.Cleanup(tg.Close)
	chattest.RunTelegram(s.World, tg)
	s.Must(tg.WaitPoll(s.patiently()))
	return tg
}

func (s *scene) patiently() context.Context {
	ctx, cancel := context.WithTimeout(s.t.Context(), 90*time.Second)
	s.t.Cleanup(cancel)
	return ctx
}

func marshal[T any](value T) []byte {
	data, _ := json.Marshal(value)
	return data
}

// withBot makes the inbox believe in a bot that stands so.
func withBot(status chat.Status) func(*scene) {
	return func(s *scene) {
		s.config.Bots = func(context.Context) ([]bot.Standing, error) {
			return []bot.Standing{{Kind: telegram.Kind(), Status: status, Started: true}}, nil
		}
	}
}

// tabTo presses Tab until the element has the focus, and waits until it would take a press.
func tabTo(page *browsertest.Page, selector string) {
	const mostStops = 40
	page.WaitFor(selector)
	for i := 0; i < mostStops && page.Count(selector+":focus") == 0; i++ {
		page.Press("\t")
	}
	page.WaitFor(selector + `:focus:not([aria-disabled="true"])`)
}
