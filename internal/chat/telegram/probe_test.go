package telegram_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
)

const (
	secret = "AAH-kept_out-of-every-error"
	token  = "123456:" + secret
)

func TestAProbeConfirmsNoUpdate(t *testing.T) {
	s := unhurried(t)
	said := s.anaChat.Say(s.ana, "/status")
	for _, poll := range []bool{false, true, true} {
		config := telegram.Config{Token: " " + s.tg.Token() + "\r\n", APIURL: s.tg.URL() + "/"}
		if result, err := telegram.Probe(s.ctx, config, poll); err != nil || result != (telegram.ProbeResult{Username: tt.BotUsername}) {
			t.Fatalf("the probe gives %+v, %v", result, err)
		}
	}
	if polls := s.tg.Calls("getUpdates"); len(polls) != 2 {
		t.Errorf("polls: %v", polls)
	}
	s.start().answer(said, "running")
}

func TestAProbeFindsACompetingPoller(t *testing.T) {
	s := unhurried(t)
	rivalDone := make(chan error)
	go func() {
		err := s.tg.WaitPoll(s.ctx)
		if err == nil {
			_, err = s.callAsBot("getUpdates", url.Values{"timeout": {"50"}})
		}
		rivalDone <- err
	}()
	if result, err := telegram.Probe(s.ctx, s.config(), true); err != nil || !result.CompetingPoller {
		t.Errorf("the probe gives %+v, %v", result, err)
	}
	s.Clock.Advance(time.Minute)
	s.Must(<-rivalDone)
}

func TestWrongSettingsAreNamedAndNeverEchoed(t *testing.T) {
	s := unhurried(t)
	good := s.tg.URL()
	for _, test := range []struct{ token, address, names string }{
		{"", good, "@BotFather"},
		{secret, good, "@BotFather"},
		{`"` + token + `"`, good, "no quotes"},
		{"bot" + token, good, "@BotFather"},
		{token + "/x", good, "@BotFather"},
		{token + strings.Repeat("x", 80), good, "@BotFather"},
		{token, strings.TrimPrefix(good, "http://"), "telegram.api_url"},
		{token, good + "/\x7f" + token, "telegram.api_url"},
		{token, good + "/%zz", "telegram.api_url"},
		{token, good + "/bot" + token, "telegram.api_url"},
		{token, good + "?x=", "telegram.api_url"},
		{token, "https://", "telegram.api_url"},
	} {
		_, err := telegram.Kind().Open(settings(telegram.Config{Token: test.token, APIURL: test.address}), chat.Env{})
		if err == nil || !strings.Contains(err.Error(), test.names) || strings.Contains(err.Error(), secret) {
			t.Errorf("%q at %q: %v", test.token, test.address, err)
		}
	}
	if calls := s.tg.Calls(); len(calls) > 0 {
		t.Errorf("calls: %v", calls)
	}
}

func TestNoFailureRevealsTheToken(t *testing.T) {
	for name, serve := range map[string]http.HandlerFunc{
		"the error repeats the path": func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintf(w, `{"ok":false,"error_code":400,"description":"cannot POST %s"}`, r.URL.Path)
		},
		"the error repeats the escaped path": func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintf(w, `{"ok":false,"error_code":500,"description":"%s"}`, url.QueryEscape(r.URL.Path))
		},
		"the result is the path": func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintf(w, `{"ok":true,"result":%q}`, r.URL.Path)
		},
		"the result is null": func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, `{"ok":true,"result":null}`) },
		"not found": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprint(w, `{"ok":false,"error_code":404,"description":"Not Found"}`)
		},
		"a page repeats the path": func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusBadGateway) },
		"a redirect":              func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) },
		"the connection drops":    func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"the answer is not HTTP": func(w http.ResponseWriter, r *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = fmt.Fprintf(conn, "%s\r\n\r\n", r.URL.Path)
				_ = conn.Close()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := unhurried(t)
			server := httptest.NewServer(serve)
			t.Cleanup(server.Close)
			config := telegram.Config{Token: token, APIURL: server.URL}
			_, err := telegram.Probe(s.ctx, config, true)
			if err == nil || !strings.Contains(err.Error(), "telegram.api_url") {
				t.Fatalf("the probe's error is %v", err)
			}
			r := s.submit(telegram.Place(groupID, 0), "Ana", "ls")
			s.launch(config)
			s.Must(s.Clock.AwaitTimer(s.ctx, s.Clock.Now().Add(time.Second)))
			s.stop()
			if told := fmt.Sprintf("%+v %s %+v %+v", err, s.Logged(), s.status(), s.Entries(r.ID)); strings.Contains(told, secret) {
				t.Errorf("the token is in: %s", told)
			}
		})
	}
}
