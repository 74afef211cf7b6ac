package httpapi_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/web/httpapi/apitest"
	"github.com/assent/assent/test/check"
)

// rig makes raw calls, and holds every reply to the OpenAPI document.
type rig struct {
	*apitest.Server
	t    *testing.T
	spec spec
}

var nobody gatetest.Credential

func newRig(t *testing.T, config gate.Config) *rig {
	t.Parallel()
	g := &rig{Server: apitest.New(t, config), t: t}
	g.do(nobody, "GET /openapi.json", "").into(http.StatusOK, &g.spec)
	return g
}

func queued(t *testing.T) *rig { return newRig(t, gate.Config{Queue: true}) }

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// open takes a line such as "GET /path", and headers as names and values in turn.
func (g *rig) open(as gatetest.Credential, line string, body io.Reader, headers ...string) *http.Response {
	g.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(g.t.Context(), method, g.URL+path, body)
	g.Must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl -d does
	if as.Secret != "" {
		request.Header.Set("Authorization", "Bearer "+as.Secret)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	g.Must(err)
	return response
}

func (g *rig) do(as gatetest.Credential, line, body string, headers ...string) reply {
	g.t.Helper()
	return g.send(as, line, strings.NewReader(body), headers...)
}

func (g *rig) send(as gatetest.Credential, line string, body io.Reader, headers ...string) reply {
	g.t.Helper()
	response := g.open(as, line, body, headers...)
	defer func() { _ = response.Body.Close() }()
	r := read(g.t, response)
	g.spec.check(response.Request, r)
	return r
}

func read(t *testing.T, response *http.Response) reply {
	t.Helper()
	text, err := io.ReadAll(response.Body)
	check.NoError(t, err)
	return reply{t, response.StatusCode, response.Header, string(text)}
}

func (r reply) into(status int, value any) {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("got %d %.300s, want %d", r.status, r.body, status)
	}
	if err := json.Unmarshal([]byte(r.body), value); err != nil {
		r.t.Fatal(err)
	}
}

func (r reply) request(status int) (request api.Request) {
	r.t.Helper()
	r.into(status, &request)
	return request
}

func (r reply) problem(status int, code api.Code) (p api.Problem) {
	r.t.Helper()
	r.into(status, &p)
	if p.Code != code || p.Status != status || p.Detail == "" || r.header.Get("Content-Type") != "application/problem+json" {
		r.t.Fatalf("got %s as %s, want a problem with code %s", r.body, r.header.Get("Content-Type"), code)
	}
	return p
}

// ask submits arguments for a tool, and returns the request's path.
func (g *rig) ask(args string) string {
	g.t.Helper()
	return "/v1/requests/" + g.do(g.Agent, "POST /v1/requests", `{"tool":"pay","args":`+args+`}`).request(http.StatusCreated).ID
}

func idOf(path string) string { return strings.TrimPrefix(path, "/v1/requests/") }

type stream struct {
	t *testing.T
	*bufio.Reader
}

func (g *rig) stream(as gatetest.Credential, query string, headers ...string) stream {
	g.t.Helper()
	response := g.open(as, "GET /v1/events"+query, nil, headers...)
	g.t.Cleanup(func() { _ = response.Body.Close() })
	check.Equal(g.t, response.Header.Get("Content-Type"), "text/event-stream")
	return stream{g.t, bufio.NewReader(response.Body)}
}

// frame returns the next frame without its blank line, or "" at the stream's end.
func (s stream) frame() (frame string) {
	for !strings.HasSuffix(frame, "\n\n") {
		line, err := s.ReadString('\n')
		if err != nil {
			return ""
		}
		frame += line
	}
	return strings.TrimSuffix(frame, "\n\n")
}

func (s stream) event() (event api.Event) {
	s.t.Helper()
	id, data, _ := strings.Cut(s.frame(), "\ndata: ")
	if err := json.Unmarshal([]byte(data), &event); err != nil {
		s.t.Fatal(id, err)
	}
	check.Equal(s.t, id, "id: "+strconv.FormatInt(event.ID, 10))
	return event
}
