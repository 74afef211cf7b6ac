//go:build unix

package sdk_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

// watchingHolds is a proxy that carries holds, and tells of each that the gate grants.
func (g *gate) watchingHolds() (address string, granted chan struct{}) {
	granted = make(chan struct{}, 100)
	server := g.proxy(func(reply *http.Response) error {
		if reply.StatusCode == http.StatusSwitchingProtocols {
			granted <- struct{}{}
		}
		return nil
	})
	return server.URL, granted
}

// before is a proxy that hands each call to intercept, with the way on to the gate.
func (g *gate) before(intercept func(w http.ResponseWriter, r *http.Request, next http.Handler)) (address string) {
	next := g.proxy(nil).Config.Handler
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, next) }))
	g.t.Cleanup(func() { hangUp(server) })
	return server.URL
}

func approvalInAHold(t *testing.T, g *gate, p program) {
	address, granted := g.watchingHolds()
	caller := g.start(p.at(address), guardRefund)
	id := caller.pending()
	<-granted
	g.approveEdited(id, `{"amount":4}`)
	caller.finish().is(t, "ok", edited)
	g.only(api.StatusApproved, api.OutcomeSucceeded)
}

func restartAndCancellationInAHold(t *testing.T, g *gate, p program) {
	address, granted := g.watchingHolds()
	caller := g.start(p.at(address), askDatabase)
	caller.pending()
	<-granted
	g.down(syscall.SIGKILL)
	g.up()
	<-granted
	caller.interrupt()
	caller.finish().is(t, "cancelled")
	g.only(api.StatusCancelled, "")
}

// The first node plays the gate's side of a hold, with no time between heartbeats.
func heartbeatsAreEchoed(t *testing.T, g *gate, p program) {
	var gaveUp atomic.Bool
	echoes := make(chan string, 1)
	first := g.before(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if gaveUp.Load() {
			t.Error("the caller came back to a node that gave up")
		}
		if r.Header.Get("Upgrade") != api.HoldProtocol {
			next.ServeHTTP(w, r)
			return
		}
		conn, _, err := http.NewResponseController(w).Hijack()
		check.NoError(t, err)
		defer func() { _ = conn.Close() }()
		var heard strings.Builder
		for _, beat := range []string{"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: assent-hold\r\n\r\n.", ".", "."} {
			_, _ = io.WriteString(conn, beat)
			_, _ = io.CopyN(&heard, conn, 1)
		}
		gaveUp.Store(true)
		echoes <- heard.String()
	})
	caller := g.start(p.at(first, g.url), guardRefund)
	id := caller.pending()
	check.Equal(t, <-echoes, "...")
	g.approve(id)
	caller.finish().is(t, "ok", asked)
}

// The proxy also cuts each wait short, so that the caller's next ones show at once.
func pollsWhereThereIsNoHold(t *testing.T, g *gate, p program) {
	waits := make(chan string, 1000)
	address := g.before(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("wait") {
			waits <- r.Method + " " + check.Must(time.ParseDuration(r.URL.Query().Get("wait"))).String()
		}
		r.Header.Del("Upgrade")
		r.URL.RawQuery = ""
		next.ServeHTTP(w, r)
	})
	caller := g.start(p.at(address), guardRefund)
	id := caller.pending()
	check.DeepEqual(t, []string{<-waits, <-waits, <-waits, <-waits}, []string{"POST 1s", "GET 30s", "POST 30s", "POST 30s"})
	g.approve(id)
	caller.finish().is(t, "ok", asked)
}

// answerBusy reads none of the body, and hangs up.
func answerBusy(w http.ResponseWriter, retryAfter string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("Retry-After", retryAfter)
	w.Header().Set("Connection", "close")
	w.WriteHeader(http.StatusTooManyRequests)
	_, _ = io.WriteString(w, `{"status":429,"code":"busy","detail":"there is no room"}`)
}

func busyGateIsWaitedFor(t *testing.T, g *gate, p program) {
	var seen sync.Map
	address := g.before(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, again := seen.LoadOrStore(r.URL.Path, true); again {
			next.ServeHTTP(w, r)
		} else {
			answerBusy(w, "1")
		}
	})
	other := g.before(func(http.ResponseWriter, *http.Request, http.Handler) { t.Error("the caller left a node that works") })
	caller := g.start(p.at(address, other), guardRefund)
	g.approve(caller.pending())
	caller.finish().is(t, "ok", asked)
	g.only(api.StatusApproved, api.OutcomeSucceeded)
}

func givingUpOnABusyGate(t *testing.T, g *gate, p program) {
	address := g.before(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { answerBusy(w, "3600") })
	check.Contains(t, g.run(p.at(address), guardRefund).is(t, "refused").Message, "still busy", "there is no room")
}
