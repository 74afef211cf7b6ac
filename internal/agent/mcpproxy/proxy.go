// Package mcpproxy stands between an MCP client and an MCP server, and lets a tool call through only
// once the gate has approved it.
//
// It relays raw JSON-RPC, so that the two ends agree on a protocol version themselves, and fields
// that the proxy does not know arrive unchanged.
package mcpproxy

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"sync"
	"time"

	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/util/clock"
)

// DefaultHold is below the shortest timeout of the common clients, which is a minute.
const DefaultHold = 50 * time.Second

const (
	// heartbeat spaces progress notifications, signs of life to the gate, and tries of a report.
	heartbeat = 5 * time.Second
	// retention is how long an ending or an unanswered request for input waits for the client.
	retention = 10 * time.Minute
	// shutdownStep is how long each step of a shutdown may take.
	shutdownStep = 2 * time.Second
	// flushTimeout is how long the gate has to hear of the last withdrawals and outcomes.
	flushTimeout = 10 * time.Second
)

// Config says what to gate. Only Project may be left out.
type Config struct {
	// Name makes the server's tool T known to the gate as mcp__Name__T. It must pass CheckName.
	Name    string
	Project string
	// Hold is how long a call waits for a person before it is answered "still pending".
	Hold     time.Duration
	Gate     *client.Client
	Upstream Upstream
	Clock    clock.Clock
	Log      *slog.Logger
}

// CheckName accepts a server's name if no tool of another server could get the same full name.
func CheckName(name string) error {
	if len(name) > 64 || !regexp.MustCompile(`^[A-Za-z0-9]+([._-][A-Za-z0-9]+)*$`).MatchString(name) {
		return errors.New("use up to 64 letters and digits, with single dots, hyphens or underscores between them")
	}
	return nil
}

// Upstream is the way to a server: a Command or an Endpoint. It serves one Run.
type Upstream interface {
	start(s *session) error
	// send is called with one message at a time, in the client's order.
	send(m *message)
	// stop gives the server a moment to finish, and returns once nothing more will be received.
	stop()
}

// session is one client's connection to one server.
type session struct {
	Config
	id     string
	life   context.Context
	end    context.CancelCauseFunc
	out    lineWriter
	outbox chan *exchange
	tools  catalog
	work   sync.WaitGroup // everything that may still have something to tell the gate

	mu        sync.Mutex
	open      map[identifier]*exchange // the client's unanswered requests
	parked    waiting[ticket]
	suspended waiting[suspension]
}

var errClientLeft = errors.New("the client closed the connection")

// Run relays until the client or the server leaves, or ctx ends. It then withdraws every request
// that is still held, and reports what it knows of the rest. The client's leaving is no error.
func Run(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	s := &session{
		Config: config, id: "mcp-" + rand.Text(), out: lineWriter{to: out}, outbox: make(chan *exchange, 1024),
		open: map[identifier]*exchange{}, parked: waiting[ticket]{}, suspended: waiting[suspension]{},
	}
	s.life, s.end = context.WithCancelCause(ctx)
	defer s.end(nil)
	if err := s.Upstream.start(s); err != nil {
		return err
	}
	go s.readClient(bufio.NewReaderSize(in, 64<<10))
	drained := background(s.drainOutbox)
	<-s.life.Done()

	s.within(shutdownStep, drained)
	s.within(flushTimeout, background(s.Upstream.stop))
	reported := background(func() {
		s.abandonAll()
		s.work.Wait()
	})
	if !s.within(flushTimeout, reported) {
		s.Log.Warn("left before the gate had heard how every call ended")
	}
	if cause := context.Cause(s.life); !errors.Is(cause, errClientLeft) && ctx.Err() == nil {
		return cause
	}
	return nil
}

// background starts a task, and returns a channel that is closed when it ends.
func background(task func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		task()
	}()
	return done
}

func (s *session) after(d time.Duration) <-chan time.Time { return s.Clock.At(s.Clock.Now().Add(d)) }

// within waits for done, and reports whether it came within the limit.
func (s *session) within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-s.after(limit):
		return false
	}
}

// sleep reports whether the time passed before ctx ended.
func (s *session) sleep(ctx context.Context, d time.Duration) bool { return !s.within(d, ctx.Done()) }

func (s *session) readClient(in *bufio.Reader) {
	for s.life.Err() == nil {
		line, err := readLine(in)
		switch {
		case errors.Is(err, errTooLong):
			s.reject(nil, err)
		case errors.Is(err, io.EOF):
			s.end(errClientLeft)
		case err != nil:
			s.end(fmt.Errorf("reading from the client: %w", err))
		case !blank(line):
			s.fromClient(line)
		}
	}
}

func (s *session) toClient(line []byte) {
	if err := s.out.write(line); err != nil {
		s.end(errClientLeft)
	}
}

// enqueue puts a message in the outbox, so that a server that is slow to read cannot hide the
// client's cancellations.
func (s *session) enqueue(e *exchange) {
	select {
	case s.outbox <- e:
	case <-s.life.Done():
	}
}

func (s *session) drainOutbox() {
	for s.life.Err() == nil || len(s.outbox) > 0 {
		select {
		case e := <-s.outbox:
			m := s.release(e)
			if m != nil {
				s.Upstream.send(m)
			}
		case <-s.life.Done():
		}
	}
}
