package telegram

import (
	"context"
	"time"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/util/console"
)

// subject names the way in which updates arrive.
func subject(settings chat.Settings) string {
	if mode := Mode(settings.Values["mode"]); mode.Pushed() {
		return string(mode)
	}
	return "polling"
}

// examine polls only while no gate runs, since a poll would interrupt a running gate's own.
func examine(ctx context.Context, c chat.Checkup) (username string, healthy bool) {
	config, err := configOf(c.Settings)
	if err != nil {
		c.Fail(subject(c.Settings), "%v", err)
		return "", false
	}
	found, err := Probe(ctx, config, !c.Running)
	if err != nil {
		c.Fail("bot", "%v", err)
		return "", false
	}
	return found.Username, report(c, config.Mode, found)
}

func report(c chat.Checkup, mode Mode, found ProbeResult) (healthy bool) {
	if found.Private && c.Turns {
		c.Note("chat", "@%s is in privacy mode, so in a group it hears replies to itself, but no mentions. To change that, "+
			"send /setprivacy to @BotFather and add the bot to the group again, or make it an administrator there", found.Username)
	}
	switch {
	case mode == Relay:
		c.OK("bot", "@%s accepts the token; its own application must pass taps on to the gate", found.Username)
		noteDeliveryError(c, "relay", "that application's webhook", found.WebhookError)
		return true
	case mode == Webhook:
		return reportWebhook(c, found)
	case found.Webhook:
		c.Fail("webhook", "@%s has a webhook, so the gate gets no taps. Give the gate a bot of its own, "+
			"or remove the webhook with the Bot API's deleteWebhook", found.Username)
	case found.CompetingPoller:
		c.Fail("polling", "another program is polling @%s, and takes its taps. Stop that program, or give the gate a bot of its own", found.Username)
	default:
		c.OK("bot", "@%s accepts the token, and has no webhook", found.Username)
		return true
	}
	return false
}

func reportWebhook(c chat.Checkup, found ProbeResult) (healthy bool) {
	failure := found.WebhookError
	switch {
	case found.OwnWebhook && failure.Outstanding(c.Status):
		c.Fail("webhook", "Telegram could not deliver to %s at %s (%s), and nothing has arrived since.\n"+
			"See that the gate runs and that this address leads to it, and then send /status to the bot",
			c.PublicURL, console.LocalTime(failure.At), failure.Message)
		return false
	case found.OwnWebhook:
		c.OK("bot", "@%s accepts the token, and its webhook is at %s", found.Username, c.PublicURL)
		noteDeliveryError(c, "webhook", c.PublicURL, failure)
	case c.Running:
		c.Fail("webhook", "the webhook of @%s is not at %s, so the gate gets no taps. Stop whatever else uses this bot, and restart the gate",
			found.Username, c.PublicURL)
		return false
	default:
		c.Note("webhook", "@%s accepts the token; the gate sets its webhook when it starts, in place of any other", found.Username)
	}
	return true
}

// noteDeliveryError mentions a failure of the last day, which may be over.
func noteDeliveryError(c chat.Checkup, subject, target string, failure DeliveryError) {
	if time.Since(failure.At) < 24*time.Hour {
		c.Note(subject, "Telegram last failed to deliver to %s at %s (%s)", target, console.LocalTime(failure.At), failure.Message)
	}
}
