package telegram

import (
	"context"
	"errors"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"
)

// probeWait gives a poller that the probe has displaced the time to come back and displace it.
const probeWait = 4 * time.Second

// ProbeResult is what Telegram says of a bot.
type ProbeResult struct {
	Username string
	Webhook  bool
	// OwnWebhook says that the webhook is Config.WebhookURL.
	OwnWebhook   bool
	WebhookError DeliveryError
	// Private says that the bot is in privacy mode, and so hears no mentions in groups.
	Private         bool
	CompetingPoller bool
}

// Probe asks Telegram about the bot, and changes nothing there. With poll, in Poll mode, it also looks for a
// competing poller, which takes a few seconds; a running gate would count as one. An error names
// its cause and its fix.
func Probe(ctx context.Context, config Config, poll bool) (ProbeResult, error) {
	c, err := newClient(config, func(context.Context, string, *callError) {})
	if err != nil {
		return ProbeResult{}, err
	}
	defer c.close()
	result, err := c.probe(ctx, config.WebhookURL, poll && !config.Mode.Pushed())
	if err != nil {
		return result, errors.New(asCallError(err).problem())
	}
	return result, nil
}

func (c *client) probe(ctx context.Context, ownWebhook string, poll bool) (result ProbeResult, err error) {
	me, err := c.api.GetMeWithContext(ctx, nil)
	if err != nil {
		return result, err
	}
	result.Username, result.Private = me.Username, !me.CanReadAllGroupMessages
	found, err := c.deliveries(ctx)
	if err != nil {
		return result, err
	}
	result.Webhook = found.webhookURL != ""
	result.OwnWebhook = result.Webhook && found.webhookURL == ownWebhook
	result.WebhookError = found.lastError
	if result.Webhook || !poll {
		return result, nil
	}
	// With no offset, it confirms no update.
	_, err = c.api.RequestWithContext(ctx, "getUpdates", map[string]any{"limit": 1, "timeout": int(probeWait.Seconds())},
		&gotgbot.RequestOpts{Timeout: probeWait + callTimeout})
	if err != nil && asCallError(err).problem() == problemPoller {
		result.CompetingPoller = true
		return result, nil
	}
	return result, err
}
