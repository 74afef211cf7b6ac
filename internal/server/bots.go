package server

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/internal/web/metrics"
)

// chatService is a service that has its tokens.
type chatService struct {
	kind     chat.Kind
	settings chat.Settings
}

// findServices lists the chat services that are set up. If only is not nil, it holds all tokens,
// by service and key, and neither the environment nor a file is read.
func findServices(c *config.Config, only map[string]map[string]string) ([]chatService, error) {
	var found []chatService
	for _, kind := range services.All() {
		settings := c.ChatSettings(kind)
		settings.Tokens = only[kind.Service]
		if only == nil {
			var err error
			settings, err = c.ChatService(kind)
			if err != nil {
				return nil, err
			}
		}
		if len(settings.Tokens) > 0 {
			found = append(found, chatService{kind, settings})
		}
	}
	return found, nil
}

// newBots returns the services' bots, with what they add to the API.
func newBots(
	c *config.Config, found []chatService, parts *core.Core, s *store.Store, measured *metrics.Metrics, log *slog.Logger,
) (bots *bot.Set, routes []httpapi.Option, err error) {
	var agent *turn.Agent
	if len(found) > 0 && len(c.Chat.Command) > 0 {
		agent, err = turn.New(ChatConfig(c), parts.Gate, s, log)
		if err != nil {
			return nil, nil, err
		}
	}
	bots = bot.NewSet(parts, s, agent, cmp.Or(c.PublicURL, c.URL()), log)
	for _, each := range found {
		service, err := bots.Add(each.kind, each.settings, measured.FailuresOf(each.kind.Service))
		if err != nil {
			return nil, nil, err
		}
		if receiver, ok := service.(chat.Receiver); ok && receiver.PostSecret() != "" {
			routes = append(routes, httpapi.WithUpdates(receiver.PostSecret(), receiver.Receive))
		}
	}
	return bots, routes, nil
}

// recordStarted notes with which services the gate starts.
func recordStarted(ctx context.Context, s *store.Store, started []string) error {
	return s.Write(ctx, func(tx *store.Tx) error {
		for _, kind := range services.All() {
			if err := tx.SetJSONNote(kind.Service+".started", slices.Contains(started, kind.Service)); err != nil {
				return err
			}
		}
		return nil
	})
}

// ReadBots says how the store's gate last stood with every chat service.
func ReadBots(ctx context.Context, c *config.Config, s *store.Store) ([]bot.Standing, error) {
	var all []bot.Standing
	for _, kind := range services.All() {
		standing := bot.Standing{Kind: kind, Settings: c.ChatSettings(kind)}
		err := s.Read(ctx).ReadJSONNote(kind.Service+".started", &standing.Started)
		if standing.Started {
			standing.Status, err = bot.ReadStatus(ctx, s, kind.Service)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, standing)
	}
	return all, nil
}
