package telegram

import (
	"context"
	"fmt"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/health"
)

const (
	// webhookLook is how often a gate that does not poll asks Telegram how deliveries go.
	webhookLook = 25 * time.Second
	// stuckAfter is how long updates may wait at Telegram, with none arriving, before that is a problem.
	stuckAfter = time.Minute
)

const problemWebhookGone = "The bot's webhook no longer leads to this gate, so it gets no taps. " +
	"Stop whatever else uses this bot, and restart the gate."

// DeliveryError is Telegram's last failure to post an update to a webhook. Telegram goes on reporting
// it after deliveries work again. The zero value is none.
type DeliveryError struct {
	Message string
	At      time.Time
}

// Outstanding reports whether nothing shows that the trouble is over.
func (e DeliveryError) Outstanding(gate chat.Status) bool {
	return e.Message != "" && e.At.After(gate.ReceivedAt)
}

// deliveries is what Telegram says of a bot's updates.
type deliveries struct {
	webhookURL string // empty if there is no webhook
	waiting    int64
	lastError  DeliveryError
}

func (c *client) deliveries(ctx context.Context) (deliveries, error) {
	info, err := c.api.GetWebhookInfoWithContext(ctx, nil)
	if err != nil {
		return deliveries{}, err
	}
	found := deliveries{webhookURL: info.Url, waiting: info.PendingUpdateCount}
	if info.LastErrorMessage != "" {
		found.lastError.Message = approval.Shorten(redact.Line(info.LastErrorMessage), maxDescription)
		found.lastError.At = time.Unix(info.LastErrorDate, 0)
	}
	return found, nil
}

// watchDeliveries runs until ctx ends. A gate that does not poll would otherwise take a revoked
// token, or an outage in front of it, for a quiet day.
func (l *listener) watchDeliveries(ctx context.Context) {
	for {
		started := l.Clock.Now()
		pause := webhookLook
		found, err := l.deliveries(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			e := asCallError(err)
			l.Monitor.Failed(ctx, chat.Webhook, e.healthProblem())
			pause = max(pause, e.wait)
		} else {
			_ = l.reviewDeliveries(ctx, found) // the store reports its own faults, and the next look tries again
		}
		if !clock.SleepUntil(ctx, l.Clock, started.Add(pause)) {
			return
		}
	}
}

// reviewDeliveries records how deliveries stand. Telegram drops a tap that has waited for tapLife, so
// one can be lost only when that long passes between two moments at which nothing waits.
func (l *listener) reviewDeliveries(ctx context.Context, found deliveries) error {
	status, err := l.Monitor.Times(ctx)
	if err != nil {
		return err
	}
	now := l.Clock.Now()
	problem := l.deliveryProblem(found, status, now)
	if problem.Cause == "" {
		l.Monitor.Worked(ctx, chat.Webhook)
	} else {
		l.Monitor.Failed(ctx, chat.Webhook, problem)
	}
	if found.waiting > 0 || problem.Cause == health.Conflict {
		return nil
	}
	if now.Sub(status.DrainedAt) > tapLife {
		if err := l.host.PressesLost(ctx); err != nil {
			return err
		}
	}
	l.Monitor.Update(ctx, func(s *chat.Status) { s.DrainedAt = now })
	return nil
}

// deliveryProblem returns the zero Problem if taps can arrive, as far as Telegram shows.
func (l *listener) deliveryProblem(found deliveries, status chat.Status, now time.Time) health.Problem {
	stuck := found.waiting > 0 && now.Sub(status.DrainedAt) >= stuckAfter && now.Sub(status.ReceivedAt) >= stuckAfter
	switch {
	case l.config.Mode == Relay && stuck:
		return health.Problem{Cause: health.Undelivered, Message: "Updates wait at Telegram, and none reaches the gate. " +
			"See that the application which owns this bot runs, and takes its updates."}
	case l.config.Mode == Relay: // the application passes on only some updates, so an old error shows nothing
		return health.Problem{}
	case found.webhookURL != l.config.WebhookURL:
		return health.Problem{Cause: health.Conflict, Message: problemWebhookGone}
	case found.lastError.Outstanding(status):
		return health.Problem{Cause: health.Undelivered, Message: fmt.Sprintf("Telegram cannot deliver to the gate's webhook (%s). "+
			"See that public_url leads to the gate, and then send /status to the bot to test it.", found.lastError.Message)}
	case stuck:
		return health.Problem{Cause: health.Undelivered, Message: "Updates wait at Telegram, and none reaches the gate. " +
			"See that public_url leads to the gate."}
	}
	return health.Problem{}
}
