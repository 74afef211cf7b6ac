package telegramtest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/assent/assent/internal/util/clock"
)

// The emulated bot's identity.
const (
	BotID       int64 = 7000000001
	BotUsername       = "assent_test_bot"

	botToken = "7000000001:emulator-only-0123456789abcdefghijk" //nolint:gosec // Only the emulator accepts it.
)

// Options configures a Server. The zero value is the strictest.
type Options struct {
	// Clock drives poll timeouts, expiry, answer deadlines, delays and rates. The default is the system's.
	Clock clock.Clock
	// NoRateLimits lifts the limits on sends and edits: 1 a second in a chat after a burst of 5, 20 a
	// minute in a group, and 30 a second overall. It also lifts the slowing of repeated polls, of
	// repeated conflicts and of setWebhook.
	NoRateLimits bool
	// NoPrivacy lets the bot hear everything in every group.
	NoPrivacy bool
	// WebhookTo stands for the proxy in front of a webhook: a loopback base URL such as
	// http://127.0.0.1:7420, to which updates go, under the webhook's path. Without it, none is delivered.
	WebhookTo string
}

// Server is one bot's view of Telegram.
type Server struct {
	opts     Options
	url      string
	http     *http.Server
	closed   chan struct{}
	stop     sync.Once
	handlers sync.WaitGroup

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced at every change of state
	users    map[int64]User
	chats    map[int64]*Chat
	taps     map[string]*Tap
	calls    []*Call
	faults   []*Injection
	commands map[string][]Command // by scope type
	queue    queue
	polling  polling
	webhook  webhook
	overall  window
}

// Start serves the Bot API on a free loopback port until Close.
func Start(opts Options) (*Server, error) {
	if opts.Clock == nil {
		opts.Clock = clock.System()
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the Telegram emulator: %w", err)
	}
	s := &Server{
		opts:     opts,
		url:      "http://" + listener.Addr().String(),
		closed:   make(chan struct{}),
		changed:  make(chan struct{}),
		users:    map[int64]User{},
		chats:    map[int64]*Chat{},
		taps:     map[string]*Tap{},
		commands: map[string][]Command{},
		queue:    newQueue(opts.Clock.Now()),
		overall:  window{limit: overallPerSecond, span: time.Second},
	}
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	s.handlers.Go(func() { _ = s.http.Serve(listener) })
	if opts.WebhookTo != "" {
		s.handlers.Go(s.deliverToWebhook)
	}
	return s, nil
}

// Close drops every connection, ends every wait, and returns once all calls have ended.
func (s *Server) Close() {
	s.stop.Do(func() {
		s.mu.Lock()
		close(s.closed)
		s.mu.Unlock()
		_ = s.http.Close()
	})
	s.handlers.Wait()
}

// URL is the API's base address, with no trailing slash.
func (s *Server) URL() string { return s.url }

// Token is the only bot token that the server accepts.
func (s *Server) Token() string { return botToken }

func botUser() User {
	return User{ID: BotID, IsBot: true, FirstName: "Assent", Username: BotUsername}
}

func (s *Server) now() time.Time { return s.opts.Clock.Now() }

// notify wakes every waiter. The caller holds the lock.
func (s *Server) notify() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// unlockAndNotify ends a change of state.
func (s *Server) unlockAndNotify() {
	s.notify()
	s.mu.Unlock()
}
