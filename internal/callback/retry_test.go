package callback

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/util/health"
	"github.com/assent/assent/test/check"
)

func (s *scene) problem(name string) health.Problem {
	s.Must(s.sender.upkeep(s.TB.Context()))
	return s.Store.Health().State(health.CallbackPart(name)).Problem
}

func TestTheWaitDoublesAcrossRestartsAndTheMessageStaysTheSame(t *testing.T) {
	onEach(t, func(t *testing.T, s *scene) {
		app := newSite(t, "app")
		app.answerWith(http.StatusServiceUnavailable)
		s.configure(app.section)
		id := s.approved("deploy")
		s.sendDue()
		for i, seconds := range []time.Duration{1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300} {
			if i == 3 {
				s.restartWith(app.section)
			}
			s.sendAfter(seconds*time.Second - time.Millisecond)
			check.Equal(t, len(app.messages()), i+1)
			s.sendAfter(time.Millisecond)
			check.Equal(t, len(app.messages()), i+2)
			check.Equal(t, s.problem("app").Cause != "", i >= 3) // from 15 seconds on
		}
		check.Contains(t, s.problem("app").Message, "HTTP 503", id, "See the receiver's log")

		app.answerWith(http.StatusOK)
		s.sendAfter(longestWait)
		for _, m := range app.messages() {
			check.Equal(t, m.id+m.body, app.messages()[0].id+app.messages()[0].body)
		}
		check.DeepEqual(t, s.audited(id), []string{
			"failing request.approved to app: the receiver answered HTTP 503", "delivered request.approved to app",
		})
		check.Equal(t, s.problem("app"), health.Problem{})
		check.Equal(t, strings.Count(s.Logged(), "a callback keeps failing"), 1)
	})
}

func TestACallbackIsGivenUpAtItsLimitAndThatIsRecorded(t *testing.T) {
	onEach(t, func(t *testing.T, s *scene) {
		app := newSite(t, "app")
		app.answerWith(http.StatusGone)
		s.configure(app.section)
		old := s.approved("old")
		s.sendDue()
		for i := range giveUpBatch {
			s.approved(fmt.Sprint("untried ", i))
		}
		s.Clock.Advance(time.Second)
		young := s.approved("young")
		s.Clock.Advance(LimitDays*24*time.Hour - time.Second)

		check.Equal(t, check.Must(s.sender.giveUpOld(t.Context())), giveUpBatch+1)
		check.DeepEqual(t, s.audited(old), []string{
			"given_up request.approved to app: not delivered in 3 days; at the last try, the receiver answered HTTP 410",
		})
		app.answerWith(http.StatusOK)
		s.sendDue()
		check.Equal(t, app.story(old)+", "+app.story(young), "approved, approved")
		check.Equal(t, s.owed(), 0)
	})
}

func TestWhatAgedWhileNoGateRanIsTriedBeforeItIsGivenUp(t *testing.T) {
	s := onSQLite(t)
	app := newSite(t, "app")
	s.configure(app.section)
	id := s.approved("deploy")
	s.Clock.Advance(30 * 24 * time.Hour)
	s.run()
	check.Await(t, "the callback to end", func() bool { return s.owed() == 0 })
	check.DeepEqual(t, s.audited(id), []string{"delivered request.approved to app"})
}

func TestARequestsCallbacksArriveInOrderAfterAnOutage(t *testing.T) {
	onEach(t, func(t *testing.T, s *scene) {
		app := newSite(t, "app")
		app.answerWith(http.StatusBadGateway)
		s.configure(app.section)
		id := s.approved("deploy")
		s.claim(id)
		s.report(id, api.OutcomeSucceeded)
		for range failuresInOrder + 1 { // the first round has two tries
			s.sendAfter(longestWait)
			s.sendAfter(slowInterval)
		}
		refused := app.story(id)
		check.Equal(t, refused, strings.Repeat("approved ", failuresInOrder)+"succeeded approved succeeded approved succeeded")

		app.answerWith(http.StatusOK)
		s.sendAfter(longestWait)
		check.Equal(t, app.story(id), refused+" approved succeeded")
	})
}

func TestAMessageThatIsAlwaysRefusedHoldsUpNoOther(t *testing.T) {
	s := onSQLite(t)
	app := newSite(t, "app")
	s.configure(app.section)
	stuck := s.approved("stuck")
	app.refuse(func(m message) bool { return m.Data.ID == stuck && m.Type == "request.approved" })
	s.claim(stuck)
	s.report(stuck, api.OutcomeFailed)
	for i := range failuresInOrder {
		other := s.approved(fmt.Sprint("other ", i))
		s.sendAfter(longestWait)
		check.Equal(t, app.story(other), "approved")
	}
	check.Equal(t, app.story(stuck), strings.Repeat("approved ", failuresInOrder)+"failed")
	check.Equal(t, s.owed(), 1)
	check.Contains(t, s.problem("app").Message, stuck)
}

func TestADeadReceiverGetsOneCallASecondWhateverItIsOwed(t *testing.T) {
	const backlog = 100
	s := onSQLite(t)
	app := newSite(t, "app")
	app.answerWith(http.StatusBadGateway)
	s.configure(app.section)
	for i := range backlog {
		s.approved(fmt.Sprint("job ", i))
	}
	s.sendDue()
	burst := len(app.messages())
	if burst >= maxCalls+slowAfter {
		t.Fatalf("it got %d calls at once", burst)
	}
	for i := range 20 {
		s.sendAfter(time.Second)
		check.Equal(t, len(app.messages()), burst+i+1)
	}
	check.Equal(t, s.problem("app").Cause, health.Refused)

	app.answerWith(http.StatusOK)
	s.sendAfter(time.Second)
	check.Equal(t, s.owed(), 0)
}

func TestANewMessageGoesAheadOfManyThatAreRefused(t *testing.T) {
	s := onSQLite(t)
	app := newSite(t, "app")
	app.refuse(func(m message) bool { return strings.Contains(string(m.Data.Args), "bad") })
	s.configure(app.section)
	for i := range 2 * slowAfter {
		s.approved(fmt.Sprint("bad ", i))
	}
	s.sendDue()
	s.Clock.Advance(time.Minute)
	good := s.approved("good")
	s.sendDue()
	check.Equal(t, app.messages()[2*slowAfter].Data.ID, good)
}

func TestAHangingReceiverHoldsUpNobody(t *testing.T) {
	s := onSQLite(t)
	stuck, app := newSite(t, "stuck"), newSite(t, "app")
	stuck.hang()
	s.configure(stuck.section, app.section)
	stop := s.run()
	for i := range maxCalls + 3 {
		s.approved(fmt.Sprint("job ", i))
	}
	stuck.await(t, maxCallsOfAgent)
	check.Await(t, "the other receiver to have all", func() bool { return s.owed() == maxCalls+3 })
	stop()
	check.Equal(t, len(stuck.messages()), maxCallsOfAgent)

	stuck.answerWith(http.StatusOK)
	s.restartWith(stuck.section, app.section)
	s.sendDue() // with no wait, since a stop is no failure
	check.Equal(t, s.owed(), 0)
	check.Equal(t, len(app.messages()), maxCalls+3)
}

func TestAReceiverHasItsTimeoutToAnswer(t *testing.T) {
	for timeout, want := range map[time.Duration]time.Duration{0: 5 * time.Minute, time.Hour: time.Hour} {
		s := onSQLite(t)
		app := newSite(t, "app")
		app.hang()
		app.section.Timeout = timeout
		s.configure(app.section)
		s.approved("deploy")
		l := s.sender.lanes[0]
		s.Must(l.startDue(t.Context()))
		app.await(t, 1)
		check.Equal(t, s.Clock.Timers(s.Clock.Now().Add(want)), 1)
		s.Clock.Advance(want)
		check.Equal(t, (<-l.results).failure, timedOut)
		check.Contains(t, s.problem("app").Message, "did not answer in time", "raise the callback's timeout")
	}
}

func TestAFailureIsNamedWithNoWordOfTheAddressOrTheReply(t *testing.T) {
	var redirected atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { redirected.Store(true) }))
	defer elsewhere.Close()
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	raw := func(reply string) func(*site) {
		return func(app *site) {
			app.answerBy(func(w http.ResponseWriter, _ *http.Request, _ message) {
				conn, _, _ := http.NewResponseController(w).Hijack()
				_, _ = io.WriteString(conn, reply)
				_ = conn.Close()
			})
		}
	}
	for name, c := range map[string]struct {
		prepare func(*site)
		want    string
	}{
		"down":      {func(app *site) { app.Close() }, "no connection could be made"},
		"untrusted": {func(app *site) { app.section.URL = untrusted.URL + "/" + urlSecret }, "certificate was not accepted"},
		"redirect":  {raw("HTTP/1.1 307 Go\r\nLocation: " + elsewhere.URL + "/" + urlSecret + "\r\n\r\n"), "A redirect is never followed"},
		"echo":      {raw("HTTP/1.1 404 " + urlSecret + "\r\n\r\nCannot POST /" + urlSecret), "Check the path"},
		"unsigned":  {raw("HTTP/1.1 401 No\r\n\r\n"), "secret_file"},
		"not HTTP":  {raw(urlSecret + "\r\n\r\n"), "without an HTTP reply"},
		"too long":  {raw("HTTP/1.1 200 OK\r\nX: " + strings.Repeat("x", 1<<19) + "\r\n\r\n"), "without an HTTP reply"},
	} {
		t.Run(name, func(t *testing.T) {
			s, app := onSQLite(t), newSite(t, "app")
			c.prepare(app)
			s.configure(app.section)
			id := s.approved("deploy")
			s.sendDue()
			s.sendAfter(failingAfter)
			check.Contains(t, s.problem("app").Message, c.want)
			check.Equal(t, len(s.audited(id)), 1)
			said := s.problem("app").Message + s.Logged() + string(check.Must(json.Marshal(s.Entries(""))))
			if strings.Contains(said, urlSecret) || strings.Contains(said, "127.0.0.1") {
				t.Errorf("the address is in: %s", said)
			}
		})
	}
	check.Equal(t, redirected.Load(), false)
	check.Equal(t, failureOfError(t.Context(), &net.OpError{Op: "dial", Err: &net.DNSError{}}), unknownHost)
}

func TestTheStatusIsTheAnswerThoughTheBodyNeverEnds(t *testing.T) {
	s, app := onSQLite(t), newSite(t, "app")
	app.answerBy(func(w http.ResponseWriter, r *http.Request, _ message) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	s.configure(app.section)
	s.approved("deploy")
	s.sendDue()
	check.Equal(t, s.owed(), 0)
}

func TestACommitWhoseResultIsLostLosesNothingAndCountsOnce(t *testing.T) {
	for _, lost := range []int64{1, 2} { // that which takes the callback, and that which records the try
		onEach(t, func(t *testing.T, s *scene) {
			app := newSite(t, "app")
			s.configure(app.section)
			id := s.approved("deploy")
			var commits atomic.Int64
			s.SetFault(func(statement string, done bool) error {
				if statement == "COMMIT" && done && commits.Add(1) == lost {
					return errors.New("the connection broke")
				}
				return nil
			})
			l := s.sender.lanes[0]
			s.Must(l.startDue(t.Context()))
			s.Must(s.Clock.AwaitTimer(t.Context(), s.Clock.Now().Add(lookInterval)))
			s.sendAfter(lookInterval)
			check.Equal(t, app.story(id), "approved")
			check.DeepEqual(t, s.audited(id), []string{"delivered request.approved to app"})
		})
	}
}

func TestASecretThatIsUnfitOrAnActionsIsRefused(t *testing.T) {
	own, _ := secretFile(t, "own")
	actions, secret := secretFile(t, "action")
	copyOfActions, _ := secretFile(t, "action")
	const url = "http://127.0.0.1:1/refund"
	c := &config.Config{Actions: []config.Action{{Name: "list"}, {Name: "refund", URL: url, SecretFile: actions}}}
	for name, section := range map[string]config.Callback{
		"own_secret": {URL: url, SecretFile: own}, "own_url": {URL: url + "/news", SecretFile: actions},
		"copied": {URL: url, SecretFile: copyOfActions}, "missing": {URL: url, SecretFile: own + ".gone"},
	} {
		section.Name = name
		c.Callbacks = append(c.Callbacks, section)
	}
	_, err := Load(c)
	check.Contains(t, err.Error(), "[callbacks.copied] has the same url and secret as [actions.refund]", "[callbacks.missing] secret_file: cannot read")
	if strings.Contains(err.Error(), "callbacks.own") || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v", err)
	}
}

func TestOneAgentsFloodHoldsUpNoOtherAgentsMessages(t *testing.T) {
	onEach(t, func(t *testing.T, s *scene) {
		app := newSite(t, "app")
		app.answerWith(http.StatusServiceUnavailable)
		s.configure(app.section)
		for i := range 2 * maxCalls { // which takes no person
			check.Must(s.Gate.Cancel(t.Context(), s.Agent.Token, s.Submit(s.Agent, detached(fmt.Sprint("job ", i))).ID))
		}
		s.sendDue()

		other := s.Decide(s.Ana, s.Submit(s.Host, detached("deploy")).ID, api.ApproveOnce).ID
		s.sendAfter(slowInterval)
		check.Equal(t, app.story(other), "approved")
		s.sendAfter(slowInterval)
		check.Equal(t, app.story(other), "approved") // nor does its retry take the first agent's turn
		s.sendAfter(slowInterval)
		check.Equal(t, app.story(other), "approved approved")
	})
}

func TestOneAgentsSlowCallbacksLeaveRoomForAnothers(t *testing.T) {
	s, app := onSQLite(t), newSite(t, "app")
	app.hang()
	s.configure(app.section)
	for i := range maxCalls {
		s.approved(fmt.Sprint("job ", i))
	}
	defer s.run()()
	app.await(t, maxCallsOfAgent)

	other := s.Decide(s.Ana, s.Submit(s.Host, detached("deploy")).ID, api.ApproveOnce).ID
	app.await(t, maxCallsOfAgent+1)
	check.Equal(t, app.story(other), "approved")
}

func TestOneRefusalBesideALongCallIsNoProblem(t *testing.T) {
	s, app := onSQLite(t), newSite(t, "app")
	app.hang() // as when it resumes a whole run
	s.configure(app.section)
	s.approved("long")
	l := s.sender.lanes[0]
	s.Must(l.startDue(t.Context()))
	app.await(t, 1)
	s.Clock.Advance(time.Minute)

	app.answerWith(http.StatusServiceUnavailable)
	s.approved("early")
	s.Must(l.startDue(t.Context()))
	check.Equal(t, (<-l.results).failure, "503")
	check.Equal(t, s.problem("app"), health.Problem{})
}
