package mcpproxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/assent/assent/api"
)

const (
	dialTimeout = 10 * time.Second
	// orderTimeout is how long a message that others must not overtake may hold them up.
	orderTimeout = 10 * time.Second
)

// Endpoint is a server that is spoken to over Streamable HTTP. Every request carries header.
func Endpoint(address string, header http.Header) (Upstream, error) {
	u, err := url.Parse(address)
	valid := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && u.User == nil
	if !valid {
		return nil, errors.New("write the server's URL as https://HOST/PATH or http://HOST:PORT/PATH, with no password")
	}
	return &endpoint{url: address, header: header, streams: map[identifier]context.CancelFunc{}, client: &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext,
			TLSHandshakeTimeout: dialTimeout, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32,
			// Below the 5 seconds of Node and uvicorn: a call sent as the server hangs up cannot be repeated.
			IdleConnTimeout: 4 * time.Second,
		},
		// A redirect would take an approved call, and the headers, to a server that nobody chose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

type endpoint struct {
	url    string
	header http.Header
	client *http.Client

	s         *session
	life      context.Context // outlasts the session's, for the last answers
	end       context.CancelFunc
	posts     sync.WaitGroup
	listening sync.WaitGroup

	mu      sync.Mutex
	stopped bool
	streams map[identifier]context.CancelFunc
	// sessionID and agreed come from the handshake of the legacy era.
	sessionID, agreed string
	// declared is the version that the client last named in the modern era.
	declared string
}

func (e *endpoint) start(s *session) error {
	e.s = s
	e.life, e.end = context.WithCancel(context.WithoutCancel(s.life))
	return nil
}

func (e *endpoint) send(m *message) {
	if m.method == methodCancelled {
		defer e.closeStream(identify(m.params.RequestID))
		if !e.legacy() {
			return // closing the stream says it all
		}
	}
	ctx, cancel := context.WithCancel(e.life)
	header, done := e.headerFor(m), make(chan struct{})
	e.mu.Lock()
	if e.stopped {
		e.mu.Unlock()
		cancel()
		return
	}
	if m.isRequest() {
		e.streams[m.id] = cancel
	}
	e.posts.Go(func() {
		defer cancel()
		defer close(done)
		e.post(ctx, m, header)
	})
	e.mu.Unlock()
	// Requests run side by side. The handshake and notifications keep their place in the order.
	if !m.isRequest() || m.method == methodInitialize {
		e.s.within(orderTimeout, done)
	}
}

// legacy reports whether the two ends have agreed on a version by handshake.
func (e *endpoint) legacy() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.agreed != ""
}

// forgetStream returns what closes a request's stream, if it is still open.
func (e *endpoint) forgetStream(id identifier) context.CancelFunc {
	e.mu.Lock()
	defer e.mu.Unlock()
	cancel := e.streams[id]
	delete(e.streams, id)
	return cancel
}

func (e *endpoint) closeStream(id identifier) {
	if cancel := e.forgetStream(id); cancel != nil {
		cancel()
	}
}

// do makes one HTTP request. Its error leaves out the URL, whose query may hold a key.
func (e *endpoint) do(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, e.header)
	maps.Copy(request.Header, header)
	response, err := e.client.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return response, err
}

// post sends a message once, and relays whatever comes back.
func (e *endpoint) post(ctx context.Context, m *message, header http.Header) {
	response, err := e.do(ctx, http.MethodPost, header, m.line)
	if err != nil {
		failure, ok := errors.AsType[*net.OpError](err)
		unsent := ok && failure.Op == "dial"
		e.giveUp(ctx, m, !unsent, fmt.Errorf("%w; check that it is running", err))
		return
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		e.handleErrorStatus(ctx, m, response)
		return
	}
	if m.method == methodInitialize {
		e.mu.Lock()
		e.sessionID = response.Header.Get(headerSession)
		e.mu.Unlock()
	}
	if m.method == methodInitialized {
		e.listening.Go(e.listen)
	}
	if m.isRequest() {
		if err := (&stream{endpoint: e, request: m}).follow(ctx, response); err != nil {
			e.giveUp(ctx, m, true, err)
		}
	}
}

// handleErrorStatus handles a status that is no success. The server's own JSON-RPC error is kept, since
// clients tell the protocol's eras apart by it. But only the proxy knows where its credentials are.
func (e *endpoint) handleErrorStatus(ctx context.Context, m *message, reply *http.Response) {
	status := reply.StatusCode
	body, _ := io.ReadAll(io.LimitReader(reply.Body, 1<<20)) // the status is enough without it
	answer, err := parseServer(body)
	explained := err == nil && answer.hasValidError() && m.isRequest() && !refusesCredentials(status)
	sessionLost := status == http.StatusNotFound && reply.Request.Header.Get(headerSession) != ""
	switch {
	case explained && answer.id == m.id:
		e.receive(m, errorAnswer(m, answer.Error))
	case sessionLost:
		e.giveUp(ctx, m, false, errSessionLost)
		e.s.end(errSessionLost)
	case explained && status < http.StatusInternalServerError:
		e.receive(m, errorAnswer(m, answer.Error))
	default:
		e.giveUp(ctx, m, status >= http.StatusInternalServerError, statusError(status))
	}
}

func refusesCredentials(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

var errSessionLost = errors.New("the MCP server has forgotten this session; reconnect to it")

func statusError(status int) error {
	switch {
	case status/100 == 3:
		return fmt.Errorf("HTTP %d, and redirects are not followed; give --upstream the final URL", status)
	case refusesCredentials(status):
		return fmt.Errorf("HTTP %d; check the credentials in --header-file", status)
	}
	return fmt.Errorf("HTTP %d; check --upstream and the server's log", status)
}

// receive relays a message that came in reply to request, and reports whether it is the answer.
func (e *endpoint) receive(request, m *message) (answered bool) {
	answered = request != nil && m.method == "" && m.id == request.id
	if answered {
		e.forgetStream(m.id)
	}
	if answered && request.method == methodInitialize {
		var result struct {
			Version string `json:"protocolVersion"`
		}
		_ = decodeLoosely(m.Result, &result) // an error agrees on nothing
		e.mu.Lock()
		e.agreed = result.Version
		e.mu.Unlock()
	}
	e.s.fromServer(m)
	return answered
}

// giveUp ends a message that will get no answer. arrived says that the server may have acted on it.
func (e *endpoint) giveUp(ctx context.Context, m *message, arrived bool, cause error) {
	if m.isRequest() {
		e.forgetStream(m.id)
	}
	switch {
	case ctx.Err() != nil: // cancelled, or the session is over
	case !m.isRequest():
		e.s.Log.Warn("the MCP server did not take a message", "error", cause)
	case arrived:
		e.s.fail(m.id, api.OutcomeUnknown, fmt.Sprintf("The MCP server gave no answer: %v. %s", cause, mayHaveRun))
	default:
		e.s.fail(m.id, api.OutcomeFailed, fmt.Sprintf("The MCP server did not take the request: %v.", cause))
	}
}

func (e *endpoint) stop() {
	e.mu.Lock()
	e.stopped = true
	e.mu.Unlock()
	answered := background(e.posts.Wait)
	e.s.within(shutdownStep, answered)
	e.end()
	<-answered
	e.listening.Wait()
	defer e.client.CloseIdleConnections()
	header := e.sessionHeader()
	if header.Get(headerSession) == "" {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	e.s.within(shutdownStep, background(func() {
		if response, err := e.do(ctx, http.MethodDelete, header, nil); err == nil {
			_ = response.Body.Close()
		}
	}))
}
