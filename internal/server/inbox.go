package server

import (
	"context"

	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/internal/web/inbox"
)

func newInbox(c *config.Config, g *core.Core, s *store.Store, options Options) (*inbox.Inbox, error) {
	web, err := inbox.New(inbox.Config{
		Listen: c.Listen, PublicURL: c.PublicURL, Version: options.Version,
		Bots: func(ctx context.Context) ([]bot.Standing, error) { return ReadBots(ctx, c, s) },
	}, g, options.Log)
	if err == nil && options.Inbox != nil {
		options.Inbox(web)
	}
	return web, err
}

// entrances tells the API where an admin's pairing codes and sign-in links can be used.
func entrances(c *config.Config, s *store.Store, web *inbox.Inbox) httpapi.Option {
	return httpapi.WithEntrances(httpapi.Entrances{
		Bots:      func(ctx context.Context) ([]bot.Standing, error) { return ReadBots(ctx, c, s) },
		PublicURL: c.PublicURL, ServesInbox: web.Serves,
	})
}
