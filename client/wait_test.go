package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/internal/web/httpapi/apitest"
	"github.com/assent/assent/test/check"
)

// beatInterval is the time between heartbeats, for a client with one URL.
const beatInterval = 25 * time.Second

// endFirstWaits lets the brief first calls of so many waits run out.
func endFirstWaits(s *apitest.Server, count int) {
	s.Must(s.Clock.AwaitTimers(s.TB.Context(), s.Clock.Now().Add(client.FirstWait), count))
	s.Advance(client.FirstWait)
}

// awaitHold returns once a hold has begun, or has had its last heartbeat answered.
func awaitHold(s *apitest.Server) {
	s.Must(s.Clock.AwaitTimer(s.TB.Context(), s.Clock.Now().Add(beatInterval)))
}

// beat plays one heartbeat. The clock stops there, so the echo is never late.
func beat(s *apitest.Server) {
	s.Advance(beatInterval)
	awaitHold(s)
}

func TestALongWaitMakesNoCalls(t *testing.T) {
	s, a := serve(t), action{}
	var calls atomic.Int32
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		calls.Add(1)
		next.ServeHTTP(w, r)
	})
	r, err := s.Client(s.Agent).Guard(t.Context(), deploy(), a.run, whileWaiting(s, func(id string) {
		endFirstWaits(s, 1)
		awaitHold(s)
		for range 10 {
			beat(s)
		}
		s.Decide(s.Ana, id, api.ApproveOnce)
	}))
	s.Must(err)
	check.Equal(t, a.runs, 1)
	check.Equal(t, history(s, r.ID), "requested approved claimed succeeded")
	check.Equal(t, calls.Load(), 5) // ask, the first wait, the hold, claim, report
}

func TestAHoldEndsWithItsContext(t *testing.T) {
	s, a := serve(t), action{}
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	r, err := s.Client(s.Agent).Guard(ctx, deploy(), a.run, whileWaiting(s, func(string) {
		endFirstWaits(s, 1)
		awaitHold(s)
		beat(s)
		leave()
	}))
	check.ErrorIs(t, err, context.Canceled)
	check.Equal(t, r.Status, api.StatusCancelled)
}

func TestAHoldOutlivesARestart(t *testing.T) {
	s, a := serve(t), action{}
	_, err := s.Client(s.Agent).Guard(t.Context(), deploy(), a.run, whileWaiting(s, func(id string) {
		endFirstWaits(s, 1)
		awaitHold(s)
		s.Stop()
		s.Restart()
		s.Start()
		s.Must(s.Clock.AwaitTimer(t.Context(), s.Clock.Now().Add(client.FirstWait)))
		s.Decide(s.Ana, id, api.ApproveOnce)
	}))
	s.Must(err)
	check.Equal(t, a.runs, 1)
}

func TestANodeThatFailsInAHoldIsLeftAtOnce(t *testing.T) {
	const switching = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: assent-hold\r\n\r\n"
	for name, failure := range map[string]struct {
		says   string
		closes bool
	}{
		"frozen before the hold": {}, "frozen in the hold": {says: switching + "."}, "giving up": {says: switching, closes: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t)
			id := s.Submit(s.Agent, deploy()).ID
			var callsAfterFailure atomic.Int32
			var failed atomic.Bool
			s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if failed.Load() {
					callsAfterFailure.Add(1)
				}
				if r.Header.Get("Upgrade") == "" {
					r.URL.RawQuery = ""
					next.ServeHTTP(w, r)
					return
				}
				failed.Store(true)
				s.Decide(s.Ana, id, api.ApproveOnce)
				conn, _, err := http.NewResponseController(w).Hijack()
				s.Must(err)
				defer func() { _ = conn.Close() }()
				_, _ = io.WriteString(conn, failure.says)
				if !failure.closes {
					_, _ = io.Copy(io.Discard, conn)
				}
			})
			second := httptest.NewServer(httpapi.New(s.Core, "test", s.Log))
			defer second.Close()
			c, err := client.New(s.URL+","+second.URL, s.Agent.Secret, client.WithPoll(brief), client.WithStall(2*time.Second))
			s.Must(err)
			r, err := c.Wait(t.Context(), id)
			s.Must(err)
			check.Equal(t, r.Status, api.StatusApproved)
			check.Equal(t, callsAfterFailure.Load(), 0)
		})
	}
}

func answerBusy(w http.ResponseWriter, retryAfter string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("Retry-After", retryAfter)
	w.Header().Set("Connection", "close")
	w.WriteHeader(http.StatusTooManyRequests)
	_, _ = io.WriteString(w, `{"status":429,"code":"busy","detail":"there is no room"}`)
}

// busyOnce refuses the first call to each route.
func busyOnce(s *apitest.Server) {
	var seen sync.Map
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, again := seen.LoadOrStore(r.URL.Path, true); again {
			next.ServeHTTP(w, r)
		} else {
			answerBusy(w, "1")
		}
	})
}

func TestABusyGateIsNotLeftAndEvenAPersonsActIsRepeated(t *testing.T) {
	s := serve(t)
	id := s.Submit(s.Agent, deploy()).ID
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the client left a node that works") }))
	defer other.Close()
	busyOnce(s)
	ana, err := client.New(s.URL+","+other.URL, s.Ana.Secret, client.WithPatience(time.Nanosecond))
	s.Must(err)
	r, err := ana.Decide(t.Context(), id, api.Verdict{Decision: api.Deny})
	s.Must(err)
	check.Equal(t, r.Status, api.StatusDenied)
	for event, err := range ana.Events(t.Context(), client.EventQuery{After: 1}) {
		s.Must(err)
		check.Equal(t, event.ID, 2)
		break
	}
}

func TestGivingUpOnABusyGateSaysSo(t *testing.T) {
	s := serve(t)
	large := api.Submission{Tool: "write", Args: check.Must(json.Marshal(map[string]string{"content": strings.Repeat("x", 3<<20)}))}
	s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { answerBusy(w, "3600") })
	_, err := s.Client(s.Agent).Submit(t.Context(), large)
	check.Equal(t, as[*api.Problem](t, err).Code, api.CodeBusy)
	check.Equal(t, errors.Is(err, client.ErrUnreachable), false)
	check.Contains(t, err.Error(), "still busy", "there is no room")
}

func TestTheContextEndsAWaitForABusyGate(t *testing.T) {
	s := serve(t)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	_, err := s.Client(s.Agent, client.WithHTTPClient(&http.Client{Transport: roundTripper(func(*http.Request) (*http.Response, error) {
		defer leave()
		reply := httptest.NewRecorder()
		answerBusy(reply, "60")
		return reply.Result(), nil
	})})).Identity(ctx)
	check.ErrorIs(t, err, context.Canceled)
	check.Equal(t, as[*api.Problem](t, err).Code, api.CodeBusy)
}
