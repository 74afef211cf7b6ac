// Package apitest serves a test gate on loopback, for tests that go through HTTP.
package apitest

import (
	"context"
	"net"
	"net/http"
	"sync"
	"testing"

	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/web/httpapi"
)

// Server is a world with its API. It stops with the test.
type Server struct {
	*gatetest.World
	URL string
	// Stop shuts the API down, and leaves the gate as it is.
	Stop func()

	address string
	mu      sync.Mutex
	wrap    func(http.ResponseWriter, *http.Request, http.Handler)
}

// New serves a new world on SQLite.
func New(tb testing.TB, config gate.Config) *Server {
	tb.Helper()
	s := &Server{World: gatetest.New(tb, storetest.SQLite(tb), config), address: "127.0.0.1:0"}
	s.Start()
	s.URL = "http://" + s.address
	return s
}

// Start serves the world's current gate, at the same address as before.
func (s *Server) Start() {
	s.TB.Helper()
	listener, err := net.Listen("tcp", s.address)
	s.Must(err)
	s.address = listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	handler, done := s.intercepted(httpapi.New(s.Core, "test", s.Log)), make(chan error, 1)
	go func() { done <- httpapi.Serve(ctx, listener, handler, s.Log) }()
	s.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			s.TB.Error(err)
		}
	})
	s.TB.Cleanup(s.Stop)
}

// Intercept hands each call from now on to wrap, with the real handler; nil ends that.
func (s *Server) Intercept(wrap func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wrap = wrap
}

func (s *Server) intercepted(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		wrap := s.wrap
		s.mu.Unlock()
		if wrap == nil {
			next.ServeHTTP(w, r)
		} else {
			wrap(w, r, next)
		}
	}
}

// Client returns the real client, with a token.
func (s *Server) Client(holder gatetest.Credential, options ...client.Option) *client.Client {
	s.TB.Helper()
	c, err := client.New(s.URL, holder.Secret, options...)
	s.Must(err)
	return c
}
