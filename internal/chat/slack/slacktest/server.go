package slacktest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/assent/assent/internal/util/clock"
)

// The emulated app's tokens and ids.
const (
	BotToken = "xoxb-emulator-only"
	AppToken = "xapp-emulator-only"
	Team     = "T0HOME"
	App      = "A0ASSENT"
	BotUser  = "U0ASSENT"
	BotID    = "B0ASSENT"
)

// TB is the part of testing.TB that the emulator uses.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Options configures a Server. Every field may be left out.
type Options struct {
	// Clock drives the 3 seconds for an ack or a trigger_id, the 30 minutes of a response_url, the
	// retries of events and the rate limits. The default stands still.
	Clock clock.Clock
	// RateLimits turns on Slack's limits of calls a minute.
	RateLimits bool
	// PingInterval is the real time between pings on a socket. The default is a second.
	PingInterval time.Duration
	// Command is the name of the app's slash command. The default is "/assent".
	Command string
}

// Server is one app's view of one Slack workspace.
type Server struct {
	opts    Options
	test    TB // nil for a server made by Start
	address string
	http    *http.Server
	closed  chan struct{}
	workers sync.WaitGroup

	mu      sync.Mutex
	changed chan struct{} // closed and replaced at every change of state
	lastID  int
	lastTS  int64 // in microseconds

	scopes     []string
	users      map[string]user
	channels   map[string]*channel
	messages   []*Message // of all channels, ephemeral ones included
	views      []*View
	files      []*File
	triggers   map[string]*trigger
	responders map[string]*responder

	tickets       map[string]bool
	sockets       []*socket
	socketsOpened int
	envelopes     map[string]envelope

	calls         []*Call
	violations    []string
	faults        []*fault
	recentCalls   map[string][]time.Time
	down          bool
	socketModeOff bool
	sharesHeld    bool
}

// New starts a server with the default options. See [NewWith].
func New(t TB) *Server {
	t.Helper()
	return NewWith(t, Options{})
}

// NewWith starts a server that closes when the test ends, and then fails it for each violation.
func NewWith(t TB, opts Options) *Server {
	t.Helper()
	s, err := Start(opts)
	if err != nil {
		t.Fatalf("%v", err)
	}
	s.test = t
	t.Cleanup(func() {
		s.Close()
		for _, violation := range s.TakeViolations() {
			t.Errorf("Slack would refuse this as malformed: %s", violation)
		}
	})
	return s
}

// Start serves on a free loopback port until Close, with no test. An impossible scene then panics.
func Start(opts Options) (*Server, error) {
	if opts.Clock == nil {
		opts.Clock = clock.NewFake()
	}
	if opts.PingInterval == 0 {
		opts.PingInterval = time.Second
	}
	if opts.Command == "" {
		opts.Command = "/assent"
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the Slack emulator: %w", err)
	}
	s := &Server{
		opts:        opts,
		address:     listener.Addr().String(),
		closed:      make(chan struct{}),
		changed:     make(chan struct{}),
		scopes:      DefaultScopes(),
		users:       map[string]user{},
		channels:    map[string]*channel{},
		triggers:    map[string]*trigger{},
		responders:  map[string]*responder{},
		tickets:     map[string]bool{},
		envelopes:   map[string]envelope{},
		recentCalls: map[string][]time.Time{},
	}
	s.http = &http.Server{Handler: s.routes(), ReadHeaderTimeout: time.Minute}
	s.workers.Go(func() { _ = s.http.Serve(listener) })
	return s, nil
}

// Close drops every connection, and returns once all calls have ended.
func (s *Server) Close() {
	s.mu.Lock()
	if !s.isClosed() {
		close(s.closed)
	}
	s.dropSockets()
	s.unlockAndNotify()
	_ = s.http.Close()
	s.workers.Wait()
}

// URL is the Web API's base address. It ends in "/api/".
func (s *Server) URL() string { return "http://" + s.address + "/api/" }

func (s *Server) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

func (s *Server) now() time.Time { return s.opts.Clock.Now() }

// newID returns an id that is unique in the server. Like the other unexported methods that do not
// lock, it expects the caller to hold the lock.
func (s *Server) newID(prefix string) string {
	s.lastID++
	return fmt.Sprintf("%s%08d", prefix, s.lastID)
}

// unlockAndNotify ends a change of state, and wakes every waiter.
func (s *Server) unlockAndNotify() {
	close(s.changed)
	s.changed = make(chan struct{})
	s.mu.Unlock()
}

// failScene stops a test that asked for something that cannot happen on Slack.
func (s *Server) failScene(format string, args ...any) {
	problem := "slacktest: " + fmt.Sprintf(format, args...)
	if s.test != nil {
		s.test.Fatalf("%s", problem)
	}
	panic(problem)
}
