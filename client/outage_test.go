package client_test

import (
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/test/check"
)

func TestLostRepliesAreRecovered(t *testing.T) {
	for _, route := range []string{"requests", "claim", "outcome"} {
		t.Run(route, func(t *testing.T) {
			s, a := serve(t), action{}
			before := len(s.Entries(""))
			calls := loseReplies(s, "/"+route, 3, func() {})
			r, err := s.Client(s.Agent).Guard(t.Context(), deploy(), a.run, decided(s, api.ApproveOnce))
			s.Must(err)
			check.Equal(t, calls.Load(), 4)
			check.Equal(t, a.runs, 1)
			check.Equal(t, history(s, r.ID), "requested approved claimed succeeded")
			check.Equal(t, len(s.Entries("")), before+4)
		})
	}
}

func TestAWaitOutlivesARestartWhateverThePatience(t *testing.T) {
	s, a := serve(t), action{}
	failures := make(chan struct{}, 1000)
	c := s.Client(s.Agent, client.WithPatience(0), onFailure(func() { failures <- struct{}{} }))
	r, err := c.Guard(t.Context(), deploy(), a.run, whileWaiting(s, func(id string) {
		s.Stop()
		<-failures
		<-failures
		s.Restart()
		s.Start()
		s.Must(s.Clock.AwaitTimers(t.Context(), s.Clock.Now().Add(client.FirstWait), 2))
		s.Decide(s.Ana, id, api.ApproveOnce)
	}))
	s.Must(err)
	check.Equal(t, a.runs, 1)
	check.Equal(t, history(s, r.ID), "requested approved claimed succeeded")
}

func TestAnOutageIsWaitedOutOnlyUntilTheExpiry(t *testing.T) {
	s, a := serve(t), action{}
	submission := deploy()
	submission.ExpiresIn = api.Duration(brief)
	c := s.Client(s.Agent, client.WithPatience(time.Hour), client.WithCleanup(brief))
	r, err := c.Guard(t.Context(), submission, a.run, client.OnPending(func(api.Request) { s.Stop() }))
	check.ErrorIs(t, err, client.ErrUnreachable)
	check.Equal(t, r.Status, api.StatusPending)
	check.Equal(t, a.runs, 0)
}

func TestPatienceGrowsOnceTheGateHasAnswered(t *testing.T) {
	s := serve(t)
	var failed func()
	c := s.Client(s.Agent, client.WithFirstContact(0), onFailure(func() { failed() }))
	s.Stop()
	failed = func() {}
	_, err := c.Identity(t.Context())
	check.ErrorIs(t, err, client.ErrUnreachable)
	check.Contains(t, err.Error(), s.URL)
	check.Contains(t, err.Error(), "assent serve")

	s.Start()
	_, err = c.Identity(t.Context())
	s.Must(err)
	s.Stop()
	failed = s.Start
	_, err = c.Identity(t.Context())
	s.Must(err)
}

func TestAFailingStoreIsRiddenOut(t *testing.T) {
	s, a := serve(t), action{}
	var commits atomic.Int32
	s.SetFault(func(statement string, done bool) error {
		if statement == "COMMIT" && !done && commits.Add(1) <= 3 {
			return errors.New("disk is full")
		}
		return nil
	})
	_, err := s.Client(s.Agent, client.WithPatience(0)).Guard(t.Context(), deploy(), a.run)
	check.ErrorIs(t, err, client.ErrUnreachable)
	check.Equal(t, as[*api.Problem](t, err).Code, api.CodeUnavailable)
	check.Equal(t, a.runs, 0)

	_, err = s.Client(s.Agent).Guard(t.Context(), deploy(), a.run, decided(s, api.ApproveOnce))
	s.Must(err)
	check.Equal(t, a.runs, 1)
}

func TestAPersonsActIsRepeatedOnlyIfItNeverLeft(t *testing.T) {
	s := serve(t)
	ana, id := s.Client(s.Ana), s.Submit(s.Agent, deploy()).ID
	for _, act := range []func() error{
		func() error { _, err := ana.Decide(t.Context(), id, api.Verdict{Decision: api.Deny}); return err },
		func() error { _, err := ana.Answer(t.Context(), id, "yes"); return err },
		func() error { _, err := ana.Edit(t.Context(), id, api.Edit{Edit: []byte(`{}`)}); return err },
		func() error { _, err := ana.Pause(t.Context()); return err },
		func() error { _, err := ana.Resume(t.Context()); return err },
		func() error { _, err := ana.RevokeGrant(t.Context(), "x"); return err },
	} {
		calls := loseReplies(s, "", 1, func() {})
		err := act()
		check.ErrorIs(t, err, client.ErrUnreachable)
		check.Contains(t, err.Error(), "may have taken effect")
		check.Equal(t, calls.Load(), 1)
	}
	s.Stop()
	state, err := s.Client(s.Ana, onFailure(sync.OnceFunc(s.Start))).Pause(t.Context())
	s.Must(err)
	check.Equal(t, state.Paused, true)
}

func TestAHungConnectionIsGivenUp(t *testing.T) {
	s := serve(t)
	for _, sendHeaders := range []bool{false, true} {
		s.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			if sendHeaders {
				w.Header().Set("Content-Length", "10")
				_ = http.NewResponseController(w).Flush()
			}
			<-r.Context().Done()
		})
		_, err := s.Client(s.Agent, client.WithStall(brief), client.WithPatience(0)).Identity(t.Context())
		check.ErrorIs(t, err, client.ErrUnreachable)
		check.Contains(t, err.Error(), "did not answer in time")
	}
}

func TestAProxysErrorPageIsAnOutage(t *testing.T) {
	s := serve(t)
	s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		s.Intercept(nil)
		http.Error(w, "<h1>Bad gateway</h1>", http.StatusBadGateway)
	})
	identity, err := s.Client(s.Agent).Identity(t.Context())
	s.Must(err)
	check.Equal(t, identity.Agent, "bot")
}

func TestWaitAndClaimSpanManyPollsBehindAProxyThatCarriesNoHold(t *testing.T) {
	s := serve(t)
	var upgrades atomic.Int32
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Upgrade") != "" {
			upgrades.Add(1)
			r.Header.Del("Upgrade")
		}
		next.ServeHTTP(w, r)
	})
	c := s.Client(s.Agent)
	r, err := c.Submit(t.Context(), deploy())
	s.Must(err)
	var waiting sync.WaitGroup
	var waited, claimed api.Request
	var waitErr, claimErr error
	waiting.Go(func() { waited, waitErr = c.Wait(t.Context(), r.ID) })
	waiting.Go(func() { claimed, claimErr = c.Claim(t.Context(), r.ID, deploy().Args) })
	endFirstWaits(s, 2)
	for range 3 {
		s.Must(s.Clock.AwaitTimers(t.Context(), s.Clock.Now().Add(30*time.Second), 2))
		s.Advance(gate.DefaultCallerGrace)
	}
	s.Decide(s.Ana, r.ID, api.ApproveOnce)
	waiting.Wait()
	s.Must(errors.Join(waitErr, claimErr))
	check.Equal(t, waited.Status, api.StatusApproved)
	check.Equal(t, claimed.Outcome, api.OutcomeRunning)
	check.Equal(t, upgrades.Load(), 2)
}
