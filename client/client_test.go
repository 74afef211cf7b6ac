package client_test

import (
	"context"
	"io"
	"iter"
	"net/http"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

func TestNewChecksItsInput(t *testing.T) {
	for _, bad := range [][2]string{
		{"", "t"}, {"127.0.0.1:7420", "t"}, {"localhost:7420", "t"}, {"http://", "t"}, {"http://ana:hunter2@127.0.0.1", "t"},
		{"http://127.0.0.1?token=hunter2", "t"}, {"http://127.0.0.1", " \n"}, {"http://127.0.0.1", "Bearer hunter2"}, {"http://127.0.0.1", "hunter2\nX: y"},
	} {
		if _, err := client.New(bad[0], bad[1]); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want an error that repeats no secret", bad, err)
		}
	}
	s := serve(t)
	_, err := client.New(s.URL, "t", client.WithSurface("a\nb"))
	check.Contains(t, err.Error(), "surface")
	c, err := client.New(s.URL+"/", s.Ana.Secret+"\r\n")
	s.Must(err)
	identity, err := c.Identity(t.Context())
	s.Must(err)
	check.Equal(t, identity.Person, "Ana")
}

func TestAnIdStaysAnId(t *testing.T) {
	s := serve(t)
	id := s.Submit(s.Agent, deploy()).ID
	for _, odd := range []string{"", ".", "..", "/", "../identity", id + "?", id + "#", id + "/cancel?", "\n"} {
		_, err := s.Client(s.Agent).Get(t.Context(), odd)
		check.Equal(t, as[*api.Problem](t, err).Code, api.CodeNotFound)
		_, err = s.Client(s.Agent).Cancel(t.Context(), odd)
		check.Equal(t, as[*api.Problem](t, err).Code, api.CodeNotFound)
	}
}

func collect[T any](items iter.Seq2[T, error]) (all []T, _ error) {
	for item, err := range items {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}

func TestAPersonsCalls(t *testing.T) {
	s, ctx := serve(t), t.Context()
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/requests") || strings.HasSuffix(r.URL.Path, "/audit") {
			r.URL.RawQuery += "&limit=1"
		}
		next.ServeHTTP(w, r)
	})
	ana := s.Client(s.Ana, client.WithSurface("cli"))
	first, second, third := s.Submit(s.Agent, deploy()), s.Submit(s.Agent, gatetest.Shell("ls")), s.Submit(s.Host, deploy())
	r, err := ana.Decide(ctx, first.ID, api.Verdict{Decision: api.ApproveAlways, Comment: "fine"})
	s.Must(err)
	check.Equal(t, r.DecidedBySurface+" "+r.Comment, "cli fine")

	pending, err := collect(ana.Requests(ctx, client.RequestQuery{Status: api.StatusPending}))
	s.Must(err)
	check.Equal(t, len(pending), 2)
	check.Equal(t, pending[0].ID+pending[1].ID, third.ID+second.ID)
	entries, err := collect(ana.Audit(ctx, client.AuditQuery{RequestID: first.ID}))
	s.Must(err)
	check.Equal(t, len(entries), 3)
	for newest, err := range ana.Audit(ctx, client.AuditQuery{}) {
		s.Must(err)
		check.Equal(t, newest, entries[0])
		break
	}

	grants, err := ana.Grants(ctx)
	s.Must(err)
	revoked, err := ana.RevokeGrant(ctx, grants[0].ID)
	s.Must(err)
	check.Equal(t, revoked.RequestID, first.ID)
	_, err = s.Client(s.Agent).Grants(ctx)
	check.Equal(t, as[*api.Problem](t, err).Code, api.CodeForbidden)

	for _, step := range []struct {
		set  func(context.Context) (api.Pause, error)
		want bool
	}{{ana.Pause, true}, {ana.Resume, false}} {
		_, err = step.set(ctx)
		s.Must(err)
		state, err := ana.Paused(ctx)
		s.Must(err)
		check.Equal(t, state.Paused, step.want)
	}
}

func TestAnotherServicesJSONIsNotAnAnswer(t *testing.T) {
	s := serve(t)
	for _, body := range []string{`{"ok":true}`, `[]`} {
		s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, body)
		})
		c := s.Client(s.Ana)
		_, err := c.Identity(t.Context())
		check.ErrorIs(t, err, client.ErrUnreachable)
		_, err = c.Grants(t.Context())
		check.ErrorIs(t, err, client.ErrUnreachable)
		_, err = collect(c.Events(t.Context(), client.EventQuery{}))
		check.ErrorIs(t, err, client.ErrUnreachable)
	}
}
