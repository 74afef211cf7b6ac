package client_test

import (
	"context"
	"errors"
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
	"github.com/assent/assent/internal/web/httpapi/apitest"
)

// brief is a timeout that a test waits out.
const brief = 50 * time.Millisecond

func serve(t *testing.T) *apitest.Server {
	t.Parallel()
	return apitest.New(t, gate.Config{Queue: true})
}

func deploy() api.Submission { return gatetest.Shell("make deploy") }

// action counts its runs.
type action struct{ runs int }

func (a *action) run(context.Context) (string, error) {
	a.runs++
	return "deployed", nil
}

// decided has Ana answer as soon as she is asked.
func decided(s *apitest.Server, decision api.Decision) client.AskOption {
	return client.OnPending(func(r api.Request) { s.Decide(s.Ana, r.ID, decision) })
}

// whileWaiting runs act in the background once the gate holds the client's wait.
func whileWaiting(s *apitest.Server, act func(id string)) client.AskOption {
	return client.OnPending(func(r api.Request) {
		until, done := s.Clock.Now().Add(client.FirstWait), make(chan struct{})
		s.TB.Cleanup(func() { <-done })
		go func() {
			defer close(done)
			if s.Clock.AwaitTimer(s.TB.Context(), until) == nil {
				act(r.ID)
			}
		}()
	})
}

// loseReplies lets the next calls to a route take effect, and breaks their connections.
func loseReplies(s *apitest.Server, suffix string, count int32, meanwhile func()) (calls *atomic.Int32) {
	calls = new(atomic.Int32)
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.HasSuffix(r.URL.Path, suffix) || calls.Add(1) > count {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		meanwhile()
		panic(http.ErrAbortHandler)
	})
	return calls
}

// roundTripper lets a test see each try.
type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// onFailure calls notify after each try that could not connect or broke off.
func onFailure(notify func()) client.Option {
	transport := &http.Transport{DisableKeepAlives: true}
	return client.WithHTTPClient(&http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		response, err := transport.RoundTrip(r)
		if err != nil {
			notify()
		}
		return response, err
	})})
}

func as[E error](t *testing.T, err error) E {
	t.Helper()
	found, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got %v, want a %T", err, found)
	}
	return found
}

func history(s *apitest.Server, id string) string { return strings.Join(s.Events(id), " ") }
