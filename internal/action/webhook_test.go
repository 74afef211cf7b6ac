package action_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

func receiver(t *testing.T, handle http.HandlerFunc) (url string, calls *atomic.Int32) {
	calls = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/hook?key=hunter2", calls
}

func TestACallIsSignedAsStandardWebhooksSays(t *testing.T) {
	verifier, err := standardwebhooks.NewWebhook(webhookSecret)
	check.NoError(t, err)
	url, _ := receiver(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := verifier.Verify(body, r.Header); err != nil || r.Method != http.MethodPost || r.Header.Get("Webhook-Id") != "r1" {
			t.Errorf("%s %v: %v", r.Method, r.Header, err)
		}
		_, _ = w.Write(body)
	})
	a, _ := load(t, hook(t, url))
	ends(t, a.Run(t.Context(), confirmed(), []byte(`{"n":12345678901234567890.10}`)), api.OutcomeSucceeded,
		`{"type":"send","timestamp":"0001-01-01T00:00:00Z","data":{"n":12345678901234567890.10},"agent":"bot","project":"shop","initiator":"Ben","decided_by":"Ana"}`)
}

func TestAStatusIsTheAnswerAndNothingIsRepeated(t *testing.T) {
	for outcome, statuses := range map[api.Outcome][]int{
		api.OutcomeSucceeded: {200, 202}, api.OutcomeFailed: {302, 307, 401, 429, 500, 503}, api.OutcomeUnknown: {502, 504, 524},
	} {
		for _, status := range statuses {
			url, calls := receiver(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
				for _, err := io.WriteString(w, strconv.Itoa(status)); err == nil; { // a body without end
					_, err = io.WriteString(w, strings.Repeat("x", 4096))
				}
			})
			a, _ := load(t, hook(t, url))
			if ends(t, a.Run(t.Context(), confirmed(), []byte("{}")), outcome, strconv.Itoa(status)); calls.Load() != 1 {
				t.Errorf("HTTP %d: %d calls", status, calls.Load())
			}
		}
	}
}

func TestALostReplyIsUnknownEvenAfterACallThatWorked(t *testing.T) {
	var hangUp atomic.Bool
	url, calls := receiver(t, func(http.ResponseWriter, *http.Request) {
		if hangUp.Swap(true) {
			panic(http.ErrAbortHandler)
		}
	})
	a, _ := load(t, hook(t, url))
	ends(t, a.Run(t.Context(), confirmed(), []byte("{}")), api.OutcomeSucceeded, "")
	got := a.Run(t.Context(), confirmed(), []byte("{}"))
	if ends(t, got, api.OutcomeUnknown, "no reply came"); calls.Load() != 2 || strings.Contains(got.Result, "hunter2") {
		t.Errorf("%d calls, and %s", calls.Load(), got.Result)
	}
}

func TestATimeoutAfterSendingIsUnknown(t *testing.T) {
	arrived, report := make(chan struct{}), make(chan api.Report)
	url, _ := receiver(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		close(arrived)
		<-r.Context().Done()
	})
	a, clk := load(t, hook(t, url))
	go func() { report <- a.Run(t.Context(), confirmed(), []byte("{}")) }()
	<-arrived
	clk.Advance(time.Minute)
	ends(t, <-report, api.OutcomeUnknown, "timeout of 1m0s")
}

func TestACallThatNeverLeftFailed(t *testing.T) {
	down, untrusted := httptest.NewServer(nil), httptest.NewTLSServer(nil)
	defer untrusted.Close()
	down.Close()
	for _, url := range []string{down.URL, untrusted.URL} {
		a, _ := load(t, hook(t, url+"/hunter2"))
		got := a.Run(t.Context(), confirmed(), []byte("{}"))
		if ends(t, got, api.OutcomeFailed, "It was not sent"); strings.Contains(got.Result, "hunter2") {
			t.Error(got.Result)
		}
	}
}

func TestAnAnswerThatMayFollowAnEffectSaysSo(t *testing.T) {
	for status, may := range map[int]bool{
		301: true, 302: true, 303: true, 500: true, 502: true, 507: true, 307: false, 308: false, 404: false, 501: false, 503: false,
	} {
		url, _ := receiver(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		a, _ := load(t, hook(t, url))
		if got := a.Run(t.Context(), confirmed(), []byte("{}")); strings.Contains(got.Result, "may have taken effect: check before") != may {
			t.Errorf("HTTP %d gave %q", status, got.Result)
		}
	}
}
