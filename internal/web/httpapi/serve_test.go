package httpapi_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/test/check"
)

// brief is a timeout that a test waits out.
const brief = 50 * time.Millisecond

// wire is a server whose clients are bare sockets.
type wire struct {
	*gatetest.World
	t        *testing.T
	address  string
	entered  chan struct{} // a value for each call that reaches the handler
	returned chan struct{} // and for each that leaves it
	stop     context.CancelFunc
	stopped  chan struct{}
}

func newWire(t *testing.T, timeouts httpapi.Timeouts, config gate.Config) *wire {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	w := &wire{
		World: gatetest.New(t, storetest.SQLite(t), config), t: t, address: listener.Addr().String(),
		entered: make(chan struct{}, 9), returned: make(chan struct{}, 9), stop: stop, stopped: make(chan struct{}),
	}
	handler := httpapi.New(w.Core, "test", w.Log)
	go func() {
		defer close(w.stopped)
		if err := timeouts.Serve(ctx, smallBuffers{listener}, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			w.entered <- struct{}{}
			handler.ServeHTTP(out, r)
			w.returned <- struct{}{}
		}), w.Log); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { <-w.stopped })
	return w
}

// smallBuffers lets a modest reply fill the socket of a client that does not read.
type smallBuffers struct{ net.Listener }

func (l smallBuffers) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return conn, conn.(*net.TCPConn).SetWriteBuffer(4096)
}

func (w *wire) dial(text string) net.Conn {
	conn, err := net.Dial("tcp", w.address)
	w.Must(err)
	w.t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, text)
	w.Must(err)
	return conn
}

func head(line string, as gatetest.Credential, length int) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: gate\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", line, as.Secret, length)
}

func (w *wire) reply(conn net.Conn) reply {
	w.t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	w.Must(err)
	defer func() { _ = response.Body.Close() }()
	return read(w.t, response)
}

// hangUp waits for the server to close the connection.
func (w *wire) hangUp(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

func TestStalledHeadersAndIdleConnectionsAreClosed(t *testing.T) {
	w := newWire(t, httpapi.Timeouts{Header: brief, Idle: brief}, gate.Config{})
	for _, text := range []string{"", "POST /v1/requests HTTP/1.1\r\nHost: ga", head("GET /healthz", nobody, 0)} {
		w.hangUp(w.dial(text))
	}
}

func TestAStalledBodyIsRefused(t *testing.T) {
	w := newWire(t, httpapi.Timeouts{Request: brief}, gate.Config{})
	conn := w.dial(head("POST /v1/requests", w.Agent, 100) + `{"tool":"t"}`)
	w.reply(conn).problem(http.StatusRequestTimeout, api.CodeTooSlow)
	w.hangUp(conn)
}

func TestRefusalsDoNotWaitForTheBody(t *testing.T) {
	w := newWire(t, httpapi.Timeouts{}, gate.Config{})
	w.reply(w.dial(head("POST /v1/requests", nobody, 100))).problem(http.StatusUnauthorized, api.CodeUnauthorized)
	w.reply(w.dial(head("POST /v1/requests", w.Ana, 100))).problem(http.StatusForbidden, api.CodeForbidden)
	w.reply(w.dial(head("POST /v1/requests", w.Agent, api.MaxBody+1))).problem(http.StatusRequestEntityTooLarge, api.CodeTooLarge)

	cut := w.dial(head("POST /v1/requests", w.Agent, 100) + `{"tool":"t"}`)
	w.Must(cut.(*net.TCPConn).CloseWrite())
	w.reply(cut).problem(http.StatusBadRequest, api.CodeMalformed)
}

func TestAClientThatDoesNotReadIsDropped(t *testing.T) {
	w := newWire(t, httpapi.Timeouts{Write: brief}, gate.Config{})
	w.dial(head("GET /v1/events", w.Ana, 0))
	large := api.Submission{Tool: "t", Args: []byte(`{"text":"` + strings.Repeat("ab ", 300_000) + `"}`)}
	w.Must(w.Clock.AwaitTimer(t.Context(), w.Clock.Now().Add(15*time.Second)))
	r := w.Submit(w.Agent, large)
	check.Equal(t, r.Status, api.StatusPending)
	<-w.returned
	check.Equal(t, w.Submit(w.Agent, gatetest.Shell("ls")).Status, api.StatusUndeliverable)

	w.dial(head("GET /v1/requests/"+r.ID, w.Ana, 0))
	<-w.returned
}

func TestTimeoutsCutNoWaitOrStream(t *testing.T) {
	const short = 10 * brief // enough to send a call on a busy machine
	w := newWire(t, httpapi.Timeouts{Header: short, Request: short, Write: short, Idle: short}, gate.Config{Queue: true})
	r := w.Submit(w.Agent, api.Submission{Tool: "t", Args: []byte("{}")})
	claim := w.dial(head("POST /v1/requests/"+r.ID+"/claim?wait=1m", w.Agent, 2) + "{}")
	events := w.dial(head("GET /v1/events", w.Ana, 0))
	w.Must(w.Clock.AwaitTimer(t.Context(), w.Clock.Now().Add(time.Minute)))
	w.Must(w.Clock.AwaitTimer(t.Context(), w.Clock.Now().Add(15*time.Second)))
	w.hangUp(w.dial("")) // a later connection has timed out, so every timeout of those two has passed

	w.Decide(w.Ana, r.ID, api.ApproveOnce)
	check.Equal(t, w.reply(claim).request(http.StatusOK).Outcome, api.OutcomeRunning)
	for lines := bufio.NewScanner(events); !strings.Contains(lines.Text(), `"event":"claimed"`); {
		check.Equal(t, lines.Scan(), true)
	}
}

func TestACallerThatHangsUpStopsCountingAsAlive(t *testing.T) {
	w := newWire(t, httpapi.Timeouts{}, gate.Config{Queue: true})
	r := w.Submit(w.Agent, gatetest.Shell("ls"))
	conn := w.dial(head("GET /v1/requests/"+r.ID+"?wait=5m", w.Agent, 2) + "{}")
	w.Must(w.Clock.AwaitTimer(t.Context(), w.Clock.Now().Add(5*time.Minute)))
	w.Must(conn.Close())
	<-w.returned
	w.Advance(gate.DefaultCallerGrace)
	check.Equal(t, w.Request(r.ID).Reason, api.ReasonCallerGone)
}

func TestShutdownFinishesCallsUnderWay(t *testing.T) {
	w := newWire(t, httpapi.Timeouts{}, gate.Config{Queue: true})
	unused := w.dial("")
	conn := w.dial(head("POST /v1/requests", w.Agent, len(`{"tool":"t"}`)))
	<-w.entered
	w.stop()
	w.hangUp(unused)
	_, err := io.WriteString(conn, `{"tool":"t"}`)
	w.Must(err)
	w.reply(conn).request(http.StatusCreated)
	<-w.stopped
}

func TestShutdownDoesNotWaitForAStalledCall(t *testing.T) {
	w := newWire(t, httpapi.Timeouts{Shutdown: brief}, gate.Config{})
	w.dial(head("POST /v1/requests", w.Agent, 100))
	<-w.entered
	w.stop()
	<-w.stopped
	<-w.returned
}

func TestServeReportsABrokenListener(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.Equal(t, err, nil)
	check.Equal(t, listener.Close(), nil)
	err = httpapi.Serve(t.Context(), listener, http.NotFoundHandler(), slog.New(slog.DiscardHandler))
	check.Equal(t, errors.Is(err, net.ErrClosed), true)
}
