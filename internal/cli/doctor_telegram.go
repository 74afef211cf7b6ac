package cli

import (
	"context"

	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/server"
)

// checkTelegram reports whether a bot is set up. The running gate may have a token that this
// command lacks, so what the gate last recorded counts too.
func (d *doctor) checkTelegram(ctx context.Context) (hasBot bool) {
	status, gateHasBot, err := server.BotStatus(ctx, d.store)
	if err != nil {
		d.fail("bot", "%v", err)
		return false
	}
	token, err := d.config.BotToken()
	if err != nil {
		d.fail("bot token", "%v", err)
		return true
	}
	running := gateAnswers(ctx, d.config.URL())
	if token != "" && !d.probe(ctx, token, !running) {
		return true
	}
	switch {
	case running && status.Problem != "":
		d.fail("polling", "as of %s: %s", localTime(status.ProblemAt), status.Problem)
	case running && gateHasBot && status.Username == "":
		d.note("polling", "the gate is still connecting to Telegram; run this again in a moment")
	case running && gateHasBot:
		d.ok("polling", "the gate is connected as @%s", status.Username)
	case running && token != "":
		d.fail("polling", "the running gate was started without this bot token; stop it, and start it again with `assent serve`")
	case token == "" && gateHasBot:
		d.note("bot token", "none is set here; start the gate with %s or telegram.token_file, or no card is sent", config.EnvBotToken)
	case token == "":
		d.note("bot token", "none, so people can be asked only in a terminal. For Telegram, send /newbot to https://t.me/BotFather, and start the gate with\n%s",
			serveWithBot(d.invocation()))
	}
	return token != "" || running && gateHasBot
}

// probe polls only when told to, since a poll would interrupt a running gate's own.
func (d *doctor) probe(ctx context.Context, token string, poll bool) (healthy bool) {
	found, err := probeBot(ctx, d.config, token, poll)
	switch {
	case err != nil:
		d.fail("bot", "%v", err)
	case found.Webhook:
		d.fail("webhook", "@%s has a webhook, so the gate gets no taps. Give the gate a bot of its own, "+
			"or remove the webhook with the Bot API's deleteWebhook", found.Username)
	case found.CompetingPoller:
		d.fail("polling", "another program is polling @%s, and takes its taps. Stop that program, or give the gate a bot of its own", found.Username)
	default:
		d.ok("bot", "@%s accepts the token, and has no webhook", found.Username)
		return true
	}
	return false
}
