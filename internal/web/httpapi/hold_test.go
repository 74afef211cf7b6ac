package httpapi_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

// These follow from a wait of 30 seconds.
const (
	beatInterval  = 25 * time.Second
	echoAllowance = 5 * time.Second
)

var upgrade = []string{"Connection", "Upgrade", "Upgrade", api.HoldProtocol}

// held is the caller's end of a hold.
type held struct {
	g *rig
	io.ReadWriteCloser
}

func (g *rig) hold(as gatetest.Credential, path string) held {
	g.t.Helper()
	response := g.open(as, "GET "+path+"?wait=30s", nil, upgrade...)
	g.t.Cleanup(func() { _ = response.Body.Close() })
	check.Equal(g.t, response.StatusCode, http.StatusSwitchingProtocols)
	return held{g, response.Body.(io.ReadWriteCloser)}
}

// pass lets exactly the time go by that the gate is waiting for.
func (g *rig) pass(d time.Duration) {
	g.Must(g.Clock.AwaitTimer(g.t.Context(), g.Clock.Now().Add(d)))
	g.Clock.Advance(d)
}

// rest returns all that the gate sends until it closes the connection.
func (h held) rest() string { return string(check.Must(io.ReadAll(h))) }

func (h held) exchangeBeat() {
	h.g.pass(beatInterval)
	beat := make([]byte, 1)
	check.Must(io.ReadFull(h, beat))
	check.Equal(h.g.t, beat[0], api.HoldBeat)
	check.Must(h.Write(beat))
}

// expiresAfterGrace checks that the caller's grace began just now.
func (g *rig) expiresAfterGrace(path string) {
	g.t.Helper()
	g.Advance(gate.DefaultCallerGrace - time.Second)
	check.Equal(g.t, g.Request(idOf(path)).Status, api.StatusPending)
	g.Advance(time.Second)
	check.Equal(g.t, g.Request(idOf(path)).Reason, api.ReasonCallerGone)
}

func TestAHoldKeepsItsRequestAndClaimsNothing(t *testing.T) {
	g := queued(t)
	path := g.ask("{}")
	h := g.hold(g.Agent, path)
	for range 5 {
		h.exchangeBeat()
	}
	g.Must(g.Clock.AwaitTimer(t.Context(), g.Clock.Now().Add(beatInterval))) // the last echo is in
	g.Decide(g.Ana, idOf(path), api.ApproveOnce)
	check.Equal(t, h.rest(), "!")
	check.Equal(t, g.Request(idOf(path)).Outcome, "")
	check.Equal(t, g.hold(g.Agent, path).rest(), "!")
	g.do(g.Agent, "POST "+path+"/claim", "{}").request(http.StatusOK)
}

// To the gate, a frozen caller and one whose machine has vanished are the same, behind a proxy or not.
func TestACallerThatStopsEchoingIsGoneAfterOneWaitAndTheGrace(t *testing.T) {
	g := queued(t)
	path := g.ask("{}")
	h := g.hold(g.Agent, path)
	h.exchangeBeat()
	g.pass(beatInterval)
	g.pass(echoAllowance)
	check.Equal(t, h.rest(), ".!")
	g.expiresAfterGrace(path)
}

func TestAHoldEndsAtAnyByteThatWasNotAskedFor(t *testing.T) {
	for sent, last := range map[string]string{".": "!", "x": ""} {
		t.Run(sent, func(t *testing.T) {
			g := queued(t)
			path := g.ask("{}")
			h := g.hold(g.Agent, path)
			check.Must(io.WriteString(h, sent))
			check.Equal(t, h.rest(), last)
			g.expiresAfterGrace(path)
		})
	}
}

func TestTheGraceOfACallerThatExitsBeginsAtOnce(t *testing.T) {
	g := queued(t)
	path := g.ask("{}")
	conn := check.Must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(g.URL, "http://"))).(*net.TCPConn)
	defer func() { _ = conn.Close() }()
	check.Must(io.WriteString(conn, "GET "+path+"?wait=30s HTTP/1.1\r\nHost: gate\r\nAuthorization: Bearer "+g.Agent.Secret+
		"\r\nConnection: keep-alive, upgrade\r\nUpgrade: assent-hold\r\n\r\n"))
	g.Must(g.Clock.AwaitTimer(t.Context(), g.Clock.Now().Add(beatInterval)))
	g.Must(conn.CloseWrite())
	check.Contains(t, held{g, conn}.rest(), "101 Switching")
	g.expiresAfterGrace(path)
}

func TestANodeThatCannotReadItsDatabaseSendsNoHeartbeat(t *testing.T) {
	g := queued(t)
	h := g.hold(g.Agent, g.ask("{}"))
	g.SetFault(func(string, bool) error { return errors.New("the database has gone") })
	defer g.SetFault(nil)
	g.pass(beatInterval)
	check.Equal(t, h.rest(), "")
}

func TestAHoldEndsWithTheLeaseUnderWhichOthersKnowOfItsCaller(t *testing.T) {
	g := queued(t)
	h := g.hold(g.Agent, g.ask("{}"))
	g.Node.Leave(t.Context())
	g.pass(beatInterval)
	check.Equal(t, h.rest(), "!")
}

func TestAHoldEndsWhenItsTokenIsRevoked(t *testing.T) {
	g := queued(t)
	path := g.ask("{}")
	agents, anas := g.hold(g.Agent, path), g.hold(g.Ana, path)
	g.Must(g.Clock.AwaitTimers(t.Context(), g.Clock.Now().Add(beatInterval), 2))
	revoke(g, g.Ana)
	g.pass(beatInterval)
	check.Equal(t, anas.rest(), "!")

	revoke(g, g.Agent)
	g.Advance(0)
	check.Equal(t, strings.TrimPrefix(agents.rest(), "."), "!")
	check.Equal(t, g.Request(idOf(path)).Reason, api.ReasonTokenRevoked)
}

func revoke(g *rig, holder gatetest.Credential) {
	g.Must(g.Keeper.RevokeToken(g.t.Context(), directory.Operator(), holder.ID))
}

func TestAHoldEndsWhenTheGateStops(t *testing.T) {
	g := queued(t)
	h := g.hold(g.Agent, g.ask("{}"))
	g.Stop()
	check.Equal(t, h.rest(), "")
}

func TestAHoldEndsWhenItsRequestIsDue(t *testing.T) {
	g := queued(t)
	r := g.do(g.Agent, "POST /v1/requests", `{"tool":"pay","expires_in":"10s"}`).request(http.StatusCreated)
	h := g.hold(g.Agent, "/v1/requests/"+r.ID)
	g.pass(10 * time.Second)
	check.Equal(t, h.rest(), "!")
}

func TestWhatCannotBeAHoldIsAnsweredAsEver(t *testing.T) {
	g := queued(t)
	path := g.ask("{}")
	g.Decide(g.Ana, idOf(path), api.Deny)
	g.do(g.Agent, "GET "+path+"?wait=1s", "", upgrade...).request(http.StatusOK)
	g.do(g.Agent, "GET "+path+"?wait=30s", "", "Upgrade", api.HoldProtocol).request(http.StatusOK)
	g.do(g.Agent, "GET "+path+"?wait=30s", "", "Connection", "Upgrade", "Upgrade", "h2c").request(http.StatusOK)
	g.do(g.Agent, "GET /v1/requests/none?wait=30s", "", upgrade...).problem(http.StatusNotFound, api.CodeNotFound)
	g.do(nobody, "GET "+path+"?wait=30s", "", upgrade...).problem(http.StatusUnauthorized, api.CodeUnauthorized)
}

func TestAHoldCountsAmongItsTokensWaitsUntilItEnds(t *testing.T) {
	g := queued(t)
	path := g.ask(`{"text":"` + strings.Repeat("a b ", 900<<10) + `"}`)
	first := g.hold(g.Agent, path)
	for range 10 { // with the request that each keeps, these are more than a token's share
		response := g.open(g.Agent, "GET "+path+"?wait=30s", nil, upgrade...)
		t.Cleanup(func() { _ = response.Body.Close() })
	}
	g.do(g.Agent, "GET "+path+"?wait=30s", "", upgrade...).problem(http.StatusTooManyRequests, api.CodeBusy)
	check.Must(io.WriteString(first, "."))
	check.Equal(t, first.rest(), "!")
	g.hold(g.Agent, path)
}

func TestABusyAnswerKeepsACallerThatIsNewToTheNode(t *testing.T) {
	g := queued(t)
	id := idOf(g.ask("{}"))
	g.Restart()
	g.Advance(gate.DefaultCallerGrace - time.Second)
	g.Gate.KeepCaller(t.Context(), g.Agent.Token, id)
	g.expiresAfterGrace("/v1/requests/" + id)
}

func TestACallInTheQueueKeepsOnlyItsOwnTokensRequest(t *testing.T) {
	g := queued(t)
	own, others := g.ask(`{"n":1}`), g.ask(`{"n":2}`)
	done := g.Gate.CallerQueues(g.Agent.Token, idOf(own))
	defer g.Gate.CallerQueues(g.Ana.Token, idOf(others))()
	g.expiresAfterGrace(others)
	done()
	g.expiresAfterGrace(own)
}
