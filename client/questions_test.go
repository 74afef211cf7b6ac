package client_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/httpapi/apitest"
	"github.com/assent/assent/test/check"
)

func whichDatabase() api.Question {
	return api.Question{Question: "Which database?", Choices: []string{"SQLite", "PostgreSQL"}}
}

func answerAsAna(s *apitest.Server, id, text string) {
	_, err := s.Client(s.Ana).Answer(context.Background(), id, text) // the test may end before the reply is in
	s.Must(err)
}

func TestAskOutlivesALostReplyAndARestart(t *testing.T) {
	s := serve(t)
	calls := loseReplies(s, "/questions", 2, func() {})
	failures := make(chan struct{}, 1000)
	c := s.Client(s.Agent, onFailure(func() { failures <- struct{}{} }))
	r, err := c.Ask(t.Context(), whichDatabase(), whileWaiting(s, func(id string) {
		s.Stop()
		for range 4 { // two for the lost replies, and two while the gate is down
			<-failures
		}
		s.Restart()
		s.Start()
		s.Must(s.Clock.AwaitTimers(t.Context(), s.Clock.Now().Add(client.FirstWait), 2))
		answerAsAna(s, id, "postgresql")
	}))
	s.Must(err)
	check.DeepEqual(t, r.Answer, []string{"PostgreSQL"})
	check.Equal(t, calls.Load(), 3)
	check.Equal(t, history(s, r.ID), "requested answered")
}

func TestSilenceIsNoAnswer(t *testing.T) {
	for reason, ask := range map[api.Reason]func(*apitest.Server) client.AskOption{
		api.ReasonPerson: func(s *apitest.Server) client.AskOption { return decided(s, api.Deny) },
		api.ReasonTimeout: func(s *apitest.Server) client.AskOption {
			return whileWaiting(s, func(string) { s.Advance(gate.DefaultExpires) })
		},
		api.ReasonPaused: func(s *apitest.Server) client.AskOption {
			_, err := s.Client(s.Ben).Pause(s.TB.Context())
			s.Must(err)
			return client.OnPending(func(api.Request) { s.TB.Error("a paused gate took a question") })
		},
	} {
		t.Run(string(reason), func(t *testing.T) {
			s := serve(t)
			r, err := s.Client(s.Agent).Ask(t.Context(), whichDatabase(), ask(s))
			check.Equal(t, as[*client.NoAnswerError](t, err).Request.Reason, reason)
			check.Contains(t, err.Error(), "No answer", "Do not assume one")
			check.Equal(t, len(r.Answer), 0)
		})
	}
}

func TestAskWithdrawsItsQuestionWhenItsContextEnds(t *testing.T) {
	s := serve(t)
	ctx, cancel := context.WithCancel(t.Context())
	r, err := s.Client(s.Agent).Ask(ctx, whichDatabase(), whileWaiting(s, func(string) { cancel() }))
	check.ErrorIs(t, err, context.Canceled)
	check.Equal(t, r.Reason, api.ReasonCallerCancelled)
	check.Equal(t, s.Request(r.ID).Status, api.StatusCancelled)

	// Even if it ends before the gate has said which id the question has.
	ctx, cancel = context.WithCancel(t.Context())
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		cancel()
		next.ServeHTTP(w, r)
	})
	r, err = s.Client(s.Agent).Ask(ctx, whichDatabase())
	check.ErrorIs(t, err, context.Canceled)
	check.Equal(t, s.Request(r.ID).Status, api.StatusCancelled)
}

func TestAskTakesNothingElseForAnAnswer(t *testing.T) {
	s := serve(t)
	for _, fields := range []string{`"status": "answered"`, `"status": "approved", "answer": ["yes"]`, `"status": "guessed", "answer": ["yes"]`} {
		s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write([]byte(`{"id": "one", ` + fields + `}`))
		})
		if _, err := s.Client(s.Agent).Ask(t.Context(), whichDatabase()); err == nil {
			t.Errorf("%s was taken for an answer", fields)
		}
	}
}

func TestTextThatIsNotUTF8IsNotSent(t *testing.T) {
	s := serve(t)
	c, bad := s.Client(s.Agent), "caf\xe9"
	_, inQuestion := c.Ask(t.Context(), api.Question{Question: bad})
	_, inChoice := c.Ask(t.Context(), api.Question{Question: "Where?", Choices: []string{"home", bad}})
	_, inAnswer := c.Answer(t.Context(), "one", bad)
	_, inNotice := c.Notify(t.Context(), api.Notice{Text: bad})
	for _, err := range []error{inQuestion, inChoice, inAnswer, inNotice} {
		check.Contains(t, as[*api.Problem](t, err).Detail, "not valid UTF-8")
	}
}
