// Package server opens a home's gate, connects its parts, runs them and shuts them down.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/assent/assent/internal/callback"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/internal/web/inbox"
	"github.com/assent/assent/internal/web/metrics"
)

// Options are what a gate needs beside its configuration.
type Options struct {
	Version string
	Log     *slog.Logger
	// Reload delivers a signal whenever the rules are to be read again.
	Reload <-chan os.Signal
	// Ready is called once, when the port is bound and the database is open.
	Ready func(Started)
	// ChatTokens, if set, are used in place of all in the environment and the configuration. They go
	// by service, and then by the key of their file.
	ChatTokens map[string]map[string]string
	// Inbox, if set, may add to the web inbox before it is served.
	Inbox func(*inbox.Inbox)
}

// Started is what a new gate found.
type Started struct {
	People     int
	Chats      []string // the services that have their tokens
	AgentToken AgentTokenState
}

// Run serves until ctx ends or a part fails.
func Run(ctx context.Context, c *config.Config, options Options) (err error) {
	chats, err := findServices(c, options.ChatTokens)
	if err != nil {
		return err
	}
	rules, err := c.Policy()
	if err != nil {
		return err
	}
	actions, err := loadActions(c)
	if err != nil {
		return err
	}
	receivers, err := callback.Load(c)
	if err != nil {
		return fmt.Errorf("correct or remove these callbacks in %s:\n%w", c.Home.ConfigFile(), err)
	}
	secured, err := serverTLS(c.TLS, options.Log)
	if err != nil {
		return err
	}
	// The port comes first, so that a second gate stops before it touches the database or the bot.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; if a gate is running there already, use that one, or else set another `listen` in %s", err, c.Home.ConfigFile())
	}
	defer func() { _ = listener.Close() }() // serving has closed it, unless the start failed

	s, err := CreateStore(ctx, c)
	if err != nil {
		return err
	}
	unlock, err := lockDatabase(c.Database)
	if err != nil {
		return errors.Join(err, s.Close())
	}
	defer func() { err = errors.Join(err, s.Close(), unlock()) }()

	log, settings := options.Log, gateConfig(c)
	settings.Policy = rules
	for _, each := range chats {
		settings.Chats = append(settings.Chats, each.kind.Service)
	}
	measured := metrics.New()
	settings.Observe = measured.Observe
	address := ""
	if host, err := os.Hostname(); err == nil {
		address = host + " " + listener.Addr().String()
	}
	settings.Actions = actions
	g, err := core.New(ctx, s, address, settings, log)
	if err != nil {
		return err
	}
	web, err := newInbox(c, g, s, options)
	if err != nil {
		return err
	}
	bots, botRoutes, err := newBots(c, chats, g, s, measured, log)
	if err != nil {
		return err
	}
	callbacks := callback.NewSender(s, g.Node, receivers, log)
	parts := []func(context.Context) error{
		func(ctx context.Context) error { g.Run(ctx); return nil },
		tuneCollector,
		func(ctx context.Context) error { return reloadRules(ctx, options.Reload, c, g.Gate, s, log) },
		func(ctx context.Context) error { return keepPruning(ctx, s, c.Retention, log) },
		func(ctx context.Context) error { g.Gate.KeepSendingAuditHead(ctx); return nil },
		func(ctx context.Context) error { bots.Lead(ctx); return nil },
		func(ctx context.Context) error { callbacks.Run(ctx); return nil },
	}
	if err := recordStarted(ctx, s, settings.Chats); err != nil {
		return err
	}
	started := Started{People: len(s.LastDirectory().People), Chats: settings.Chats}
	started.AgentToken, err = provideAgentToken(ctx, s, c.Home)
	if err != nil {
		return err
	}

	if err := g.Keeper.EndLeftovers(ctx); err != nil {
		return err
	}
	if err := g.Gate.RecordStartingRules(ctx); err != nil {
		return err
	}
	if err := g.Node.Renew(ctx); err != nil {
		return err
	}
	if err := callbacks.Register(ctx); err != nil {
		return err
	}

	log.InfoContext(ctx, "listening", "url", c.URL(), "database", store.Describe(c.Database),
		"chats", strings.Join(settings.Chats, ","), "version", options.Version)
	defer log.InfoContext(ctx, "stopped")
	options.Ready(started)
	defer g.Node.Leave(ctx)
	return runParts(ctx, parts, func(ctx context.Context) error {
		apiOptions := append([]httpapi.Option{entrances(c, s, web)}, botRoutes...)
		handler := measured.Before(g.Node, s, web.Before(httpapi.New(g, options.Version, log, apiOptions...)))
		return httpapi.Serve(ctx, httpapi.WithTLS(listener, secured), handler, log)
	})
}

func gateConfig(c *config.Config) gate.Config {
	var variables []string
	for _, token := range services.Tokens() {
		variables = append(variables, token.Variable)
	}
	return gate.Config{
		Namings: services.Namings(), HowToSetUpChat: "give the gate a bot's tokens (" + strings.Join(variables, ", ") + ")",
		Expires: c.Expires, DetachedExpires: c.DetachedExpires, CallerGrace: c.CallerGrace, GrantLife: c.GrantExpires,
		PendingPerAgent: c.PendingPerAgent, Queue: c.Queue, StagedExpires: c.StagedExpires, RepeatWindow: c.RepeatWindow,
		Remind: c.Remind, ReplyWindow: c.ReplyWindow, WholeFiles: c.WholeFiles,
	}
}
