package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/inbox"
	"github.com/assent/assent/test/check"
)

// visitor is signed in to an archive's inbox, over loopback.
type visitor struct {
	client    http.Client
	base, key string
}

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
	v := &visitor{base: server.URL + "/inbox/private/"}
	v.client.Jar, _ = cookiejar.New(nil) // never fails
	reply, err := v.client.PostForm(v.base+"sign-in", url.Values{"code": {code}})
	check.NoError(tb, err)
	key, err := io.ReadAll(reply.Body)
	check.NoError(tb, errors.Join(err, reply.Body.Close()))
	v.key = string(key)
	return v
}

// open reads a page whole, or the live stream until it has listed what is pending.
func (v *visitor) open(page string) error {
	request, err := http.NewRequest(http.MethodGet, v.base+page, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Assent-Key", v.key)
	reply, err := v.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", page, reply.Status)
	}
	lines := bufio.NewScanner(reply.Body)
	for lines.Scan() {
		if strings.Contains(lines.Text(), `"type":"ready"`) {
			break
		}
	}
	return lines.Err()
}

func inboxProbes() (probes []probe) {
	for _, page := range []string{"live", "history", "history?agent=rare-bot", "history?status=denied&person=Ana", "history?tool=nothing", "overview"} {
		name, _, _ := strings.Cut(page, "?")
		probes = append(probes, probe{"inbox: " + name, page, func(a *archive) error { return a.visitor.open(page) }})
	}
	return append(probes, probe{group: "inbox: one request", run: func(a *archive) error { return a.visitor.open("requests/" + a.oldestID) }})
}

func TestTheInboxOpensOnASeededHistory(t *testing.T) {
	a := newArchive(t, t.TempDir()+"/assent.db", 1000)
	for _, p := range inboxProbes() {
		if err := p.run(a); err != nil {
			t.Error(err)
		}
	}
}
