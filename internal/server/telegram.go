package server

import (
	"fmt"
	"log/slog"

	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/internal/web/metrics"
)

// BotConfig is the home's bot, without its secret and its agent.
func BotConfig(c *config.Config, token string) telegram.Config {
	bot := telegram.Config{Token: token, APIURL: c.TelegramAPIURL, Mode: telegram.Mode(c.TelegramMode)}
	if bot.Mode == telegram.Webhook {
		bot.WebhookURL = c.PublicURL + httpapi.UpdatesPath
	}
	return bot
}

// UpdateSecret reads the secret that each posted update must carry.
func UpdateSecret(c *config.Config) (string, error) {
	secret, err := config.ReadTokenFile(c.TelegramSecretFile)
	if err != nil {
		return "", fmt.Errorf("%w; correct that file, or telegram.secret_file in %s", err, c.Home.ConfigFile())
	}
	return secret, telegram.CheckSecret(secret)
}

// newBot returns the bot with what it adds to the API, or no bot if there is no token.
func newBot(
	c *config.Config, token string, g *core.Core, s *store.Store, measured *metrics.Metrics, log *slog.Logger,
) (bot *telegram.Bot, routes []httpapi.Option, err error) {
	if token == "" {
		return nil, nil, nil
	}
	settings := BotConfig(c, token)
	settings.Failed = measured.TelegramFailed
	if settings.Mode.Pushed() {
		if settings.Secret, err = UpdateSecret(c); err != nil {
			return nil, nil, err
		}
	}
	if agent := ChatConfig(c); len(agent.Command) > 0 {
		if settings.Agent, err = turn.New(agent, g.Gate, s, log); err != nil {
			return nil, nil, err
		}
	}
	if bot, err = telegram.New(settings, g, s, log); err == nil && settings.Mode.Pushed() {
		routes = append(routes, httpapi.WithUpdates(settings.Secret, bot.Receive))
	}
	return bot, routes, err
}
