package httpapi_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

var (
	largeArgs = `{"text":"` + strings.Repeat("x", 200<<10) + `"}`
	largeCall = `{"tool":"pay","args":` + largeArgs + `}`
)

// post sends the head of a call on a connection of its own.
func (g *rig) post(as gatetest.Credential, path string, size int, headers string) net.Conn {
	conn := check.Must(net.Dial("tcp", strings.TrimPrefix(g.URL, "http://")))
	g.t.Cleanup(func() { _ = conn.Close() })
	check.Must(fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: gate\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n%s\r\n", path, as.Secret, size, headers))
	return conn
}

// stall has the gate admit calls of the largest size, whose bodies then never come.
func (g *rig) stall(as gatetest.Credential, path string, count int) (stalled []net.Conn) {
	g.t.Helper()
	for range count {
		conn := g.post(as, path, api.MaxBody, "Expect: 100-continue\r\n")
		check.Contains(g.t, check.Must(bufio.NewReader(conn).ReadString('\n')), "100 Continue")
		stalled = append(stalled, conn)
	}
	return stalled
}

func (r reply) busy() {
	r.t.Helper()
	r.problem(http.StatusTooManyRequests, api.CodeBusy)
	check.Equal(r.t, r.header.Get("Retry-After"), "1")
}

func TestATokenWithSlowBodiesHoldsUpOnlyItsOwnLargeCalls(t *testing.T) {
	g := queued(t)
	path := g.ask(largeArgs)
	stalled := g.stall(g.Agent, "/v1/requests", 2)
	entries := len(g.Entries(""))

	for _, line := range []string{"POST /v1/requests", "POST /v1/hooks", "POST /rpc"} {
		g.do(g.Agent, line, largeCall).busy()
	}
	g.send(g.Agent, "POST /v1/requests", io.MultiReader(strings.NewReader(largeCall))).busy() // with no Content-Length
	for _, line := range []string{"GET " + path, "GET /v1/requests", "GET /v1/requests?search=pay"} {
		g.do(g.Agent, line, "").busy()
	}
	check.Equal(t, g.stream(g.Agent, "", "Last-Event-ID", "0").rest(), "retry: 1000\nid: 0\n\n")
	check.Equal(t, len(g.Entries("")), entries)

	g.ask(`{}`)
	g.do(g.Host, "POST /v1/requests", largeCall).request(http.StatusCreated)
	check.NoError(t, stalled[0].Close())
	check.Await(t, "the room to come free", func() bool { return g.do(g.Agent, "GET "+path, "").status == http.StatusOK })
}

func (s stream) rest() string { return string(check.Must(io.ReadAll(s))) }

func TestPeopleAndClaimsGetThroughWhenAgentsHaveFilledTheGate(t *testing.T) {
	g := queued(t)
	path := g.ask(largeArgs)
	for _, as := range []gatetest.Credential{g.Agent, g.Host, g.Token(approval.Token{Agent: "third"})} {
		g.stall(as, "/v1/requests", 2)
	}
	g.do(g.Token(approval.Token{Agent: "fourth"}), "POST /v1/requests", largeCall).busy()

	g.do(g.Ana, "POST "+path+"/decision", `{"decision":"approve_once"}`).request(http.StatusOK)
	g.do(g.Agent, "POST "+path+"/claim", `{"args":`+largeArgs+`}`).request(http.StatusOK)
	g.do(g.Agent, "POST "+path+"/outcome", `{"outcome":"succeeded"}`).request(http.StatusOK)
	check.Equal(t, g.do(g.Ana, "POST /v1/pause", "").status, http.StatusOK)
}

func TestARefusedCallChangesNothingAndKeepsItsCaller(t *testing.T) {
	g := queued(t)
	path := g.ask(largeArgs)
	g.stall(g.Agent, path+"/claim", 3)
	g.do(g.Agent, "POST "+path+"/cancel", "").busy()
	for range 3 {
		g.Advance(gate.DefaultCallerGrace - 1)
		g.do(g.Agent, "POST "+path+"/claim", `{"args":`+largeArgs+`}`).busy()
	}
	check.Equal(t, g.Request(idOf(path)).Status, api.StatusPending)
}

// onAnswer calls a function as an answer begins.
type onAnswer struct {
	http.ResponseWriter
	do func()
}

func (w onAnswer) WriteHeader(status int) {
	w.do()
	w.ResponseWriter.WriteHeader(status)
}

// A client may hang up on its answer, and that ends whatever its call still had to do.
func TestARefusedCallIsASignOfLifeBeforeItIsAnswered(t *testing.T) {
	g := queued(t)
	path := g.ask(largeArgs)
	g.stall(g.Agent, path+"/claim", 3)
	g.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(onAnswer{w, func() { g.Advance(gate.DefaultCallerGrace - 1) }}, r)
	})
	g.Advance(gate.DefaultCallerGrace - 1)
	g.do(g.Agent, "POST "+path+"/claim", `{"args":`+largeArgs+`}`).busy()
	check.Equal(t, g.Request(idOf(path)).Status, api.StatusPending)
}

func TestAClientThatSendsItsWholeBodyFirstStillReadsTheRefusal(t *testing.T) {
	g := queued(t)
	g.stall(g.Agent, "/v1/requests", 2)
	conn := g.post(g.Agent, "/v1/requests", api.MaxBody, "")
	_, err := conn.Write(make([]byte, api.MaxBody))
	check.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	read(t, response).busy()
}

func TestAnAgentHasOnlySoManyStreams(t *testing.T) {
	g := queued(t)
	for range 64 {
		g.stream(g.Agent, "")
	}
	g.do(g.Agent, "GET /v1/events", "").busy()
	g.stream(g.Host, "")
	g.stream(g.Ana, "")
}
