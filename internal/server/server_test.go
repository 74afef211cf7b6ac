package server

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

func newConfig(t *testing.T) *config.Config {
	t.Helper()
	t.Setenv("ASSENT_TELEGRAM_TOKEN", "")
	c, err := config.Load(config.Home(t.TempDir()))
	check.NoError(t, err)
	c.Listen, err = testenv.FreeAddress()
	check.NoError(t, err)
	setAPIURL(c, c.URL())
	return c
}

// during runs a gate for as long as use takes.
func during(t *testing.T, c *config.Config, use func()) Started {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ready, ended := make(chan Started, 1), make(chan error, 1)
	go func() {
		ended <- Run(ctx, c, Options{Log: slog.New(slog.DiscardHandler), Ready: func(s Started) { ready <- s }})
	}()
	select {
	case started := <-ready:
		use()
		stop()
		check.NoError(t, <-ended)
		return started
	case err := <-ended:
		t.Fatal(err)
		return Started{}
	}
}

func open(t *testing.T, c *config.Config) *store.Store {
	t.Helper()
	s, err := CreateStore(t.Context(), c)
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, s.Close()) })
	return s
}

func TestAgentTokenIsWrittenOnce(t *testing.T) {
	c := newConfig(t)
	expect := func(want AgentTokenState) {
		t.Helper()
		if got := during(t, c, func() {}).AgentToken; got != want {
			t.Fatalf("got state %d, want %d", got, want)
		}
	}
	expect(AgentTokenWritten)
	expect(AgentTokenKept)
	s := open(t, c)
	check.NoError(t, directory.New(s).RevokeToken(t.Context(), directory.Operator(), s.LastDirectory().Tokens[0].ID))
	expect(AgentTokenRevoked)
	check.NoError(t, os.Remove(c.Home.AgentTokenFile()))
	expect(AgentTokenMissing)
	if dir, err := s.Directory(t.Context()); err != nil || len(dir.Tokens) > 0 {
		t.Fatalf("a token came back: %v", err)
	}
}

func TestATokenThatConnectSavedIsKept(t *testing.T) {
	c := newConfig(t)
	check.NoError(t, config.WritePrivate(c.Home.URLFile(), "https://assent.example.com"))
	check.NoError(t, config.WritePrivate(c.Home.AgentTokenFile(), "theirs"))
	during(t, c, func() {})
	if token, err := config.ReadTokenFile(c.Home.AgentTokenFile()); token != "theirs" {
		t.Fatalf("got %q, %v", token, err)
	}
}

func TestATakenPortStopsTheStartBeforeTheDatabase(t *testing.T) {
	c := newConfig(t)
	taken, err := net.Listen("tcp", c.Listen)
	check.NoError(t, err)
	defer func() { check.NoError(t, taken.Close()) }()
	if err := Run(t.Context(), c, Options{}); err == nil || !strings.Contains(err.Error(), "another `listen`") {
		t.Errorf("got %v", err)
	}
	if _, err := OpenStore(t.Context(), c); !errors.Is(err, store.ErrMissing) {
		t.Errorf("got %v, want no database", err)
	}
}

func TestAnUnusableDatabaseNamesTheNextStep(t *testing.T) {
	c := newConfig(t)
	check.NoError(t, config.WritePrivate(c.Database, "not a database, but long enough to be read as one"))
	if err := Run(t.Context(), c, Options{}); err == nil || !strings.Contains(err.Error(), "`database` in") {
		t.Errorf("got %v", err)
	}
}

func TestBotStatusIsThatOfTheLastStart(t *testing.T) {
	c := newConfig(t)
	telegram, err := telegramtest.Start(telegramtest.Options{})
	check.NoError(t, err)
	defer telegram.Close()
	setAPIURL(c, telegram.URL())
	s := open(t, c)

	t.Setenv("ASSENT_TELEGRAM_TOKEN", telegram.Token())
	during(t, c, func() { check.NoError(t, telegram.WaitPoll(t.Context())) })
	if status := check.Must(ReadBots(t.Context(), c, s))[0]; !status.Started || status.Username != telegramtest.BotUsername {
		t.Errorf("with a token: %+v", status.Status)
	}
	t.Setenv("ASSENT_TELEGRAM_TOKEN", "")
	during(t, c, func() {})
	if status := check.Must(ReadBots(t.Context(), c, s))[0]; status.Started || status.Username != "" {
		t.Errorf("without one: %+v", status.Status)
	}
}

func TestAStandInNeitherApprovesNorTakesACallerForGone(t *testing.T) {
	c, ctx := newConfig(t), t.Context()
	c.Queue = true
	s := open(t, c)
	_, _, err := directory.New(s).SetPerson(ctx, directory.Operator(), "ana", directory.PersonChange{})
	check.NoError(t, err)
	var asked api.Request
	during(t, c, func() {
		token, err := config.ReadTokenFile(c.Home.AgentTokenFile())
		check.NoError(t, err)
		agent, err := client.New(c.URL(), token)
		check.NoError(t, err)
		asked, err = agent.Submit(ctx, api.Submission{Tool: "shell", Args: json.RawMessage(`{"command":"ls"}`)})
		check.NoError(t, err)
	})

	c.CallerGrace = time.Nanosecond
	url, stop, err := StandIn(ctx, c, s)
	check.NoError(t, err)
	defer func() { check.NoError(t, stop()) }()
	_, token, err := directory.New(s).BorrowToken(ctx, directory.Operator(), "ana", time.Hour)
	check.NoError(t, err)
	ana, err := client.New(url, token)
	check.NoError(t, err)
	_, err = ana.Decide(ctx, asked.ID, api.Verdict{Decision: api.ApproveOnce})
	if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Code != api.CodeCallerAway {
		t.Errorf("approving gave %v", err)
	}
	if r, err := ana.Decide(ctx, asked.ID, api.Verdict{Decision: api.Deny}); r.Status != api.StatusDenied {
		t.Errorf("denying gave %s, %v", r.Status, err)
	}
}

// setAPIURL points every chat service at an address on loopback.
func setAPIURL(c *config.Config, url string) {
	for _, kind := range services.All() {
		c.ChatSettings(kind).Values["api_url"] = url
	}
}
