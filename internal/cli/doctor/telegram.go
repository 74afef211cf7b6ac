package doctor

import (
	"cmp"
	"context"
	"time"

	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/util/console"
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
	d.checkChatAgent(token != "" || gateHasBot)
	subject := "polling"
	if telegram.Mode(d.config.TelegramMode).Pushed() {
		subject = d.config.TelegramMode
		if _, err := server.UpdateSecret(d.config); err != nil {
			d.fail(subject, "%v", err)
			return true
		}
	}
	// On PostgreSQL, the node that talks to Telegram may be any of them.
	running := d.GateAnswers(ctx, d.config.URL()) || (d.store.Shared() && d.nodeAnswered)
	if token != "" && !d.probe(ctx, token, running, status) {
		return true
	}
	switch {
	case running && status.Problem != "":
		d.fail(subject, "as of %s: %s", console.LocalTime(status.ProblemAt), status.Problem)
	case running && gateHasBot && status.Username == "":
		d.note(subject, "the gate is still connecting to Telegram; run this again in a moment")
	case running && gateHasBot:
		d.ok(subject, "the gate is connected as @%s", status.Username)
	case running && token != "":
		d.fail(subject, "the running gate was started without this bot token; stop it, and start it again with `assent serve`")
	case token == "" && gateHasBot:
		d.note("bot token", "none is set here; start the gate with %s or telegram.token_file, or no card is sent", config.EnvBotToken)
	case token == "":
		d.note("bot token", "none, so people can be asked only in a terminal. For Telegram, send /newbot to https://t.me/BotFather, and start the gate with\n%s",
			local.ServeWithBot(d.Invocation()))
	}
	return token != "" || running && gateHasBot
}

// probe polls only while no gate runs, since a poll would interrupt a running gate's own.
func (d *doctor) probe(ctx context.Context, token string, running bool, status telegram.Status) (healthy bool) {
	found, err := ProbeBot(ctx, d.config, token, !running)
	if err != nil {
		d.fail("bot", "%v", err)
		return false
	}
	if found.Private && len(d.config.Chat.Command) > 0 {
		d.note("chat", "@%s is in privacy mode, so in a group it hears replies to itself, but no mentions. To change that, "+
			"send /setprivacy to @BotFather and add the bot to the group again, or make it an administrator there", found.Username)
	}
	switch mode := telegram.Mode(d.config.TelegramMode); {
	case mode == telegram.Relay:
		d.ok("bot", "@%s accepts the token; its own application must pass taps on to the gate", found.Username)
		d.noteDeliveryError("relay", "that application's webhook", found.WebhookError)
		return true
	case mode == telegram.Webhook:
		return d.checkWebhook(found, running, status)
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

func (d *doctor) checkWebhook(found telegram.ProbeResult, running bool, status telegram.Status) (healthy bool) {
	failure := found.WebhookError
	switch {
	case found.OwnWebhook && failure.Outstanding(status):
		d.fail("webhook", "Telegram could not deliver to %s at %s (%s), and nothing has arrived since.\n"+
			"See that the gate runs and that this address leads to it, and then send /status to the bot",
			d.config.PublicURL, console.LocalTime(failure.At), failure.Message)
		return false
	case found.OwnWebhook:
		d.ok("bot", "@%s accepts the token, and its webhook is at %s", found.Username, d.config.PublicURL)
		d.noteDeliveryError("webhook", d.config.PublicURL, failure)
	case running:
		d.fail("webhook", "the webhook of @%s is not at %s, so the gate gets no taps. Stop whatever else uses this bot, and restart the gate",
			found.Username, d.config.PublicURL)
		return false
	default:
		d.note("webhook", "@%s accepts the token; the gate sets its webhook when it starts, in place of any other", found.Username)
	}
	return true
}

// noteDeliveryError mentions a failure of the last day, which may be over.
func (d *doctor) noteDeliveryError(subject, target string, failure telegram.DeliveryError) {
	if time.Since(failure.At) < 24*time.Hour {
		d.note(subject, "Telegram last failed to deliver to %s at %s (%s)", target, console.LocalTime(failure.At), failure.Message)
	}
}

func (d *doctor) checkChatAgent(hasBot bool) {
	agent := server.ChatConfig(d.config)
	if len(agent.Command) == 0 {
		return
	}
	switch err := cmp.Or(agent.Check(), agent.CheckSandbox()); {
	case err != nil:
		d.fail("chat", "%v", err)
	case !hasBot:
		d.note("chat", "without a bot token, no message reaches chat.command")
	case agent.Unconfined:
		d.note("chat", "%s can be run, but with chat.sandbox = false a turn can reach the gate's files and other people's conversations", agent.Command[0])
	default:
		d.ok("chat", "%s can be run, in the sandbox", agent.Command[0])
	}
}

// probeTimeout bounds a command's own questions to Telegram.
const probeTimeout = 15 * time.Second

// ProbeBot asks Telegram about the bot that a token belongs to.
func ProbeBot(ctx context.Context, c *config.Config, token string, poll bool) (telegram.ProbeResult, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return telegram.Probe(ctx, server.BotConfig(c, token), poll)
}
