package main

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/inbox"
	"github.com/assent/assent/test/check"
)

// newVisitor signs in to an archive's inbox, over loopback.
func newVisitor(tb testing.TB, a *archive) *visitor {
	tb.Helper()
	ctx, log, server := tb.Context(), slog.New(slog.DiscardHandler), httptest.NewUnstartedServer(nil)
	g, err := core.New(ctx, a.store, "", gate.Config{}, log)
	check.NoError(tb, err)
	check.NoError(tb, g.Node.Renew(ctx))
	web, err := inbox.New(inbox.Config{Listen: server.Listener.Addr().String()}, g, log)
	check.NoError(tb, err)
	server.Config.Handler = web.Before(http.NotFoundHandler())
	server.Start()
	tb.Cleanup(server.Close)

	_, _, err = directory.New(a.store).SetPerson(ctx, directory.Operator(), "Ana", directory.PersonChange{})
	check.NoError(tb, err)
	code, err := directory.New(a.store).StartLogin(ctx, directory.Operator(), "Ana")
	check.NoError(tb, err)
	return check.Must(signIn(server.URL, code))
}

func inboxProbes(ctx context.Context) (probes []probe) {
	for _, page := range []string{"live", "history", "history?agent=rare-bot", "history?status=denied&person=Ana", "history?tool=nothing", "overview"} {
		name, _, _ := strings.Cut(page, "?")
		probes = append(probes, probe{"inbox: " + name, page, func(a *archive) error { return a.visitor.glance(ctx, page) }})
	}
	return append(probes, probe{group: "inbox: one request", run: func(a *archive) error { return a.visitor.glance(ctx, "requests/"+a.oldestID) }})
}

func TestTheInboxOpensOnASeededHistory(t *testing.T) {
	a := newArchive(t, t.TempDir()+"/assent.db", 1000)
	for _, p := range inboxProbes(t.Context()) {
		if err := p.run(a); err != nil {
			t.Error(err)
		}
	}
}
