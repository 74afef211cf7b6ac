package mcpproxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/test/check"
)

// patience bounds each wait for an event. Only a failing test uses it up.
const patience = 30 * time.Second

// world is a gate on loopback, whose events a test reads in order.
type world struct {
	*gatetest.World
	t      *testing.T
	ctx    context.Context
	server *httptest.Server
	events chan api.Event
	// around, if set, stands between the proxy and the gate.
	around atomic.Pointer[func(http.ResponseWriter, *http.Request, http.Handler)]
}

func newWorld(t *testing.T, rules ...policy.Rule) *world {
	t.Helper()
	compiled, err := policy.Compile(rules, policy.Options{})
	check.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 4*patience)
	w := &world{t: t, ctx: ctx, events: make(chan api.Event, 1000)}
	w.World = gatetest.New(t, storetest.SQLite(t), gate.Config{Queue: true, Policy: compiled})
	handler := httpapi.New(w.Core, "test", w.Log)
	w.server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if around := w.around.Load(); around != nil {
			(*around)(out, r, handler)
		} else {
			handler.ServeHTTP(out, r)
		}
	}))
	followed := background(func() {
		_ = w.Views.For(w.Agent.Token).Follow(ctx, 0, func(event api.Event) error { w.events <- event; return nil })
	})
	t.Cleanup(func() { cancel(); <-followed; w.server.Close() })
	return w
}

func allow(tools ...string) policy.Rule {
	return policy.Rule{Name: "free", Tool: tools, Effect: "allow"}
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// until returns the next request that an event shows in the wanted state, such as "approved/failed".
func (w *world) until(state string) api.Request {
	w.t.Helper()
	for {
		if r := receive(w.t, w.events).Request; r != nil && strings.TrimSuffix(string(r.Status)+"/"+string(r.Outcome), "/") == state {
			return *r
		}
	}
}

func (w *world) approve() string {
	w.t.Helper()
	id := w.until("pending").ID
	w.Decide(w.Ana, id, api.ApproveOnce)
	return id
}

// script is a server that the test plays.
type script struct {
	s   *session
	got chan string
}

func (p *script) start(s *session) error { p.s = s; return nil }
func (p *script) send(m *message)        { p.got <- string(m.line) }
func (p *script) stop()                  {}

// scene is a running proxy, with the test as its client. Its clock is not the gate's.
type scene struct {
	*world
	clock    *clock.Fake
	upstream *script
	in       *io.PipeWriter
	replies  chan string
	done     <-chan struct{}
	err      error
}

func newScene(t *testing.T, rules ...policy.Rule) *scene {
	t.Helper()
	upstream := &script{got: make(chan string, 100)}
	s := newWorld(t, rules...).proxy(upstream)
	s.upstream = upstream
	return s
}

func (w *world) proxy(upstream Upstream) *scene {
	agent, err := client.New(w.server.URL, w.Agent.Secret, client.WithPatience(0))
	w.Must(err)
	input, in := io.Pipe()
	out, output := io.Pipe()
	s := &scene{world: w, clock: clock.NewFake(), in: in, replies: make(chan string, 100)}
	config := Config{Name: "files", Hold: DefaultHold, Gate: agent, Upstream: upstream, Clock: s.clock, Log: w.Log}
	s.done = background(func() { s.err = errors.Join(Run(context.Background(), config, input, output), output.Close()) })
	go func() {
		for lines := bufio.NewScanner(out); lines.Scan(); {
			s.replies <- lines.Text()
		}
	}()
	w.t.Cleanup(s.leave)
	return s
}

func (s *scene) leave() {
	s.t.Helper()
	s.Must(s.in.Close())
	receive(s.t, s.done)
}

func (s *scene) say(line string) {
	s.t.Helper()
	_, err := io.WriteString(s.in, line+"\n")
	s.Must(err)
}

func callLine(id int, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{%s}}`, id, params)
}

func cancelLine(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

func resultLine(id int, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{%s}}`, id, result)
}

// hear checks that the next line to the client holds every part.
func (s *scene) hear(parts ...string) string {
	s.t.Helper()
	line := receive(s.t, s.replies)
	for _, part := range parts {
		if !strings.Contains(line, part) {
			s.t.Fatalf("the client got %s, want %s in it", line, part)
		}
	}
	return line
}

// arrives checks that the next line to the server is exactly this one.
func (s *scene) arrives(want string) {
	s.t.Helper()
	if got := receive(s.t, s.upstream.got); got != want {
		s.t.Fatalf("the server got %s, want %s", got, want)
	}
}

func (s *scene) serve(line string) {
	for _, m := range s.upstream.s.parseAll([]byte(line)) {
		s.upstream.s.fromServer(m)
	}
}

// quiet shows that the proxy has read all so far, and sent the server none of it.
func (s *scene) quiet() {
	s.t.Helper()
	const marker = `{"jsonrpc":"2.0","method":"notifications/marker"}`
	s.say(marker)
	s.arrives(marker)
}

// nothingArrived ends the session, and checks that the server got nothing more.
func (s *scene) nothingArrived() {
	s.t.Helper()
	if s.leave(); len(s.upstream.got) > 0 {
		s.t.Fatalf("the server got %s", <-s.upstream.got)
	}
}

// pass moves the proxy's clock on, once something waits for that moment.
func (s *scene) pass(d time.Duration) {
	s.t.Helper()
	s.Must(s.clock.AwaitTimer(s.ctx, s.clock.Now().Add(d)))
	s.clock.Advance(d)
}
