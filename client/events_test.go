package client_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/httpapi/apitest"
	"github.com/assent/assent/test/check"
)

func TestEventsResumeWithNoGapAndNoRepeat(t *testing.T) {
	s := serve(t)
	var states []bool
	var made, seen []string
	stop := sync.OnceFunc(s.Stop) // before any event, so that only the starting id can place the stream
	query := client.EventQuery{OnState: func(connected bool) {
		if states = append(states, connected); connected {
			stop()
			return
		}
		s.Restart()
		made = append(made, s.Submit(s.Agent, deploy()).ID, s.Submit(s.Agent, deploy()).ID)
		s.Start()
	}}
	for event, err := range s.Client(s.Ana, client.WithPatience(0)).Events(t.Context(), query) {
		s.Must(err)
		if seen = append(seen, event.Request.ID); len(seen) == 2 {
			s.Stop()
		} else if len(seen) == 4 {
			break
		}
	}
	check.Equal(t, fmt.Sprint(seen), fmt.Sprint(made))
	check.Equal(t, fmt.Sprint(states), "[true false true false true]")
}

func TestEventsAreASurfaceOnceSubscribed(t *testing.T) {
	t.Parallel()
	s := apitest.New(t, gate.Config{})
	for _, want := range []api.Status{api.StatusUndeliverable, api.StatusPending} {
		query := client.EventQuery{Passive: want != api.StatusPending, OnState: func(bool) { s.Submit(s.Agent, deploy()) }}
		for event, err := range s.Client(s.Ana).Events(t.Context(), query) {
			s.Must(err)
			check.Equal(t, event.Request.Status, want)
			break
		}
	}
}

func TestEventsSurviveASilentStreamAndAHalfFrame(t *testing.T) {
	s := serve(t)
	s.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		s.Intercept(nil)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "id: 1\r\n\r\n: alive\n\nid: 2\ndata: {\"id\":")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	for event, err := range s.Client(s.Ana, client.WithStall(4*brief)).Events(t.Context(), client.EventQuery{After: 1}) {
		s.Must(err)
		check.Equal(t, event.AuditEntry, s.Entries("")[1])
		break
	}
}

func TestEventsEndWithTheirCause(t *testing.T) {
	s := serve(t)
	ctx, stop := context.WithCancel(t.Context())
	_, err := collect(s.Client(s.Ana).Events(ctx, client.EventQuery{OnState: func(bool) { stop() }}))
	check.ErrorIs(t, err, context.Canceled)

	revoke := sync.OnceFunc(func() { s.Must(s.Keeper.RevokeToken(t.Context(), directory.Operator(), s.Ana.ID)) })
	_, err = collect(s.Client(s.Ana).Events(t.Context(), client.EventQuery{OnState: func(bool) { revoke() }}))
	check.Equal(t, as[*api.Problem](t, err).Code, api.CodeUnauthorized)

	s.Stop()
	_, err = collect(s.Client(s.Ben, client.WithPatience(brief)).Events(t.Context(), client.EventQuery{}))
	check.ErrorIs(t, err, client.ErrUnreachable)
}
