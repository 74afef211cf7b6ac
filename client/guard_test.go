package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/httpapi/apitest"
	"github.com/assent/assent/test/check"
)

func TestGuardRunsOnceAndReports(t *testing.T) {
	s, a := serve(t), action{}
	r, err := s.Client(s.Agent).Guard(t.Context(), deploy(), a.run, whileWaiting(s, func(id string) { s.Decide(s.Ana, id, api.ApproveAlways) }))
	s.Must(err)
	check.Equal(t, a.runs, 1)
	check.Equal(t, r.Result, "deployed")
	check.Equal(t, history(s, r.ID), "requested approved grant_created claimed succeeded")

	r, err = s.Client(s.Agent).Guard(t.Context(), deploy(), a.run, client.OnPending(func(api.Request) { t.Error("asked despite the grant") }))
	s.Must(err)
	check.Equal(t, a.runs, 2)
	check.Equal(t, r.Reason, api.ReasonGrant)
}

func TestGuardRunsNothingWithoutApproval(t *testing.T) {
	for reason, ask := range map[api.Reason]func(*apitest.Server) client.AskOption{
		api.ReasonPerson: func(s *apitest.Server) client.AskOption { return decided(s, api.Deny) },
		api.ReasonTimeout: func(s *apitest.Server) client.AskOption {
			return whileWaiting(s, func(string) { s.Advance(gate.DefaultExpires) })
		},
		api.ReasonNoSurface: func(s *apitest.Server) client.AskOption {
			s.Stop()
			s.Config.Queue = false
			s.Restart()
			s.Start()
			return client.OnPending(nil)
		},
	} {
		t.Run(string(reason), func(t *testing.T) {
			s, a := serve(t), action{}
			r, err := s.Client(s.Agent).Guard(t.Context(), deploy(), a.run, ask(s))
			check.Equal(t, as[*client.NotApprovedError](t, err).Request.Reason, reason)
			check.Equal(t, err.Error(), r.Message)
			check.Equal(t, a.runs, 0)
		})
	}
}

func TestGuardGivesUpWhenPaused(t *testing.T) {
	s, a := serve(t), action{}
	r, err := s.Client(s.Agent).Guard(t.Context(), deploy(), a.run, client.OnPending(func(r api.Request) {
		s.Decide(s.Ana, r.ID, api.ApproveOnce)
		_, err := s.Client(s.Ben).Pause(t.Context())
		s.Must(err)
	}))
	check.Equal(t, as[*client.NotApprovedError](t, err).Request.Reason, api.ReasonPaused)
	check.Contains(t, err.Error(), "paused by Ben")
	check.Equal(t, r.Outcome, api.OutcomeNotRun)
	check.Equal(t, a.runs, 0)
}

func TestAnInterruptedCallerWithdraws(t *testing.T) {
	const claimedInVain = "requested approved claimed failed"
	for name, test := range map[string]struct {
		interrupt func(*apitest.Server, func()) client.AskOption
		history   string
	}{
		"while waiting": {func(s *apitest.Server, stop func()) client.AskOption {
			return whileWaiting(s, func(string) { stop() })
		}, "requested cancelled"},
		"while submitting": {func(s *apitest.Server, stop func()) client.AskOption {
			s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				stop()
				next.ServeHTTP(w, r)
			})
			return client.OnPending(nil)
		}, "requested cancelled"},
		"as its claim goes through": {func(s *apitest.Server, stop func()) client.AskOption {
			loseReplies(s, "/claim", 1, stop)
			return decided(s, api.ApproveOnce)
		}, claimedInVain},
	} {
		t.Run(name, func(t *testing.T) {
			s, a := serve(t), action{}
			ctx, stop := context.WithCancel(t.Context())
			r, err := s.Client(s.Agent, client.WithCleanup(time.Minute)).Guard(ctx, deploy(), a.run, test.interrupt(s, stop))
			check.ErrorIs(t, err, context.Canceled)
			check.Equal(t, history(s, r.ID), test.history)
			check.Equal(t, r.Outcome, s.Request(r.ID).Outcome)
			check.Equal(t, a.runs, 0)
		})
	}
}

func TestGuardLeavesSomeoneElsesClaimAlone(t *testing.T) {
	s, a := serve(t), action{}
	r, err := s.Client(s.Agent).Guard(t.Context(), deploy(), a.run, client.OnPending(func(r api.Request) {
		s.Decide(s.Ana, r.ID, api.ApproveOnce)
		_, err := s.Client(s.Agent).Claim(t.Context(), r.ID, deploy().Args)
		s.Must(err)
	}))
	check.Equal(t, as[*api.Problem](t, err).Code, api.CodeClaimed)
	check.Equal(t, s.Request(r.ID).Outcome, api.OutcomeRunning)
	check.Equal(t, a.runs, 0)
}

func TestGuardReportsAFailureAfterItsContextEnds(t *testing.T) {
	s := serve(t)
	ctx, stop := context.WithCancel(t.Context())
	r, err := s.Client(s.Agent).Guard(ctx, deploy(), func(ctx context.Context) (string, error) {
		stop()
		return strings.Repeat("log \xff\n", 1<<20), ctx.Err()
	}, decided(s, api.ApproveOnce))
	check.Equal(t, err, context.Canceled)
	check.Equal(t, r.Status, api.StatusApproved)
	check.Equal(t, r.Outcome, api.OutcomeFailed)
	check.Contains(t, r.Result, "context canceled\nlog ")
}

func TestGuardReportsAPanicAndPassesItOn(t *testing.T) {
	s := serve(t)
	defer func() {
		check.Equal(t, recover(), "boom")
		entries := s.Entries("")
		check.Equal(t, entries[len(entries)-1].Event, "failed")
	}()
	_, _ = s.Client(s.Agent).Guard(t.Context(), deploy(), func(context.Context) (string, error) { panic("boom") }, decided(s, api.ApproveOnce))
}

func TestAFailedReportIsNotAFailedRun(t *testing.T) {
	s, broken := serve(t), errors.New("broken")
	for _, runErr := range []error{nil, broken} {
		r, err := s.Client(s.Agent, client.WithPatience(0)).Guard(t.Context(), deploy(), func(context.Context) (string, error) {
			s.Stop()
			return "", runErr
		}, decided(s, api.ApproveOnce))
		check.ErrorIs(t, as[*client.ReportError](t, err).Err, client.ErrUnreachable)
		check.Contains(t, err.Error(), "the action ran")
		check.Equal(t, errors.Is(err, client.ErrUnreachable), false)
		check.Equal(t, errors.Is(err, broken), runErr != nil)
		check.Equal(t, r.Outcome, api.OutcomeRunning)
		s.Start()
	}
}

func TestOnlyAHeldClaimRunsTheFunction(t *testing.T) {
	const running = `{"id":"ID","status":"approved","outcome":"running"}`
	s := serve(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for _, test := range []struct {
		status      int
		media, body string
		runs        int
	}{
		{200, "application/json", running, 1},
		{201, "application/json", running, 0},
		{202, "application/json", running, 0},
		{204, "application/json", "", 0},
		{307, "application/json", running, 0},
		{302, "application/json", running, 0},
		{409, "application/json", running, 0},
		{200, "text/html", "<h1>Sign in</h1>", 0},
		{200, "text/html", running, 0},
		{200, "application/json", `{}`, 0},
		{200, "application/json", running[:20], 0},
		{200, "application/json", `{"id":"other","status":"approved","outcome":"running"}`, 0},
		{200, "application/json", `{"id":"ID","status":"approved"}`, 0},
		{200, "application/json", `{"id":"ID","status":"approved","outcome":"succeeded"}`, 0},
		{200, "application/json", `{"id":"ID","status":"denied","outcome":"running"}`, 0},
	} {
		s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if !strings.HasSuffix(r.URL.Path, "/claim") {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", test.media)
			w.Header().Set("Location", elsewhere.URL)
			w.WriteHeader(test.status)
			_, _ = w.Write([]byte(strings.Replace(test.body, "ID", strings.Split(r.URL.Path, "/")[3], 1)))
		})
		var a action
		r, err := s.Client(s.Agent, client.WithHTTPClient(&http.Client{})).Guard(t.Context(), deploy(), a.run)
		if a.runs != test.runs || a.runs == 0 && (!errors.Is(err, client.ErrUnreachable) || r.Status != api.StatusCancelled) {
			t.Errorf("%+v: %d runs, request %s, error %v", test, a.runs, r.Status, err)
		}
	}
}

func TestArgumentsArriveExactlyOrNotAtAll(t *testing.T) {
	s := serve(t)
	c := s.Client(s.Agent)
	const exact = `{"n":123456789012345678901234567890,"x":1e999,"s":"<é&>"}`
	for args, shown := range map[string]string{exact: exact, "": "{}"} {
		r, err := c.Acquire(t.Context(), api.Submission{Tool: "t", Args: json.RawMessage(args)}, decided(s, api.ApproveOnce))
		s.Must(err)
		check.Equal(t, string(r.Args), shown)
	}
	before := len(s.Entries(""))
	for args, code := range map[string]api.Code{
		"{\"a\":\"\xff\"}": api.CodeMalformed, `{"a":"\ud800"}`: api.CodeMalformed, `{"a":`: api.CodeMalformed,
		`{},"tool":"other"`: api.CodeMalformed, `{"a":1,"a":2}`: api.CodeDuplicateKey,
		`{"a":"` + strings.Repeat("x", api.MaxBody) + `"}`: api.CodeTooLarge,
	} {
		_, err := c.Acquire(t.Context(), api.Submission{Tool: "t", Args: json.RawMessage(args)})
		check.Equal(t, as[*api.Problem](t, err).Code, code)
		_, err = c.Claim(t.Context(), "x", json.RawMessage(args))
		check.Equal(t, as[*api.Problem](t, err).Code, code)
	}
	_, err := c.Submit(t.Context(), api.Submission{Tool: "t", Cwd: "/srv/\xff"})
	check.Contains(t, err.Error(), "cwd is not valid UTF-8")
	check.Equal(t, len(s.Entries("")), before)
}
