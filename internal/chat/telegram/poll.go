package telegram

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/util/health"
)

const (
	pollWait = 25 * time.Second
	// emptyPollPause is the least time from a poll that brings nothing to the next. A proxy or another
	// Bot API server may answer at once, whatever it was asked to wait.
	emptyPollPause = time.Second
	// tapLife is how long Telegram keeps a tap that nobody has fetched.
	tapLife = 150 * time.Second
)

// poller fetches updates. Asking for an offset confirms every update before it, so the offset
// passes an update only once that update's effect is on disk.
type poller struct {
	*Bot
	offset   int64
	failures int // since all was last well
}

// introduce learns the bot's name, without which /command@name cannot be read. It reports false
// if ctx ended first.
func (p *poller) introduce(ctx context.Context) bool {
	for {
		me, err := p.client.api.GetMeWithContext(ctx, nil)
		if err == nil {
			p.username = me.Username
			p.failures = 0
			p.status.introduced(ctx, me.Username)
			return true
		}
		e := asCallError(err)
		if !p.backOff(ctx, e.healthProblem(), e.wait) {
			return false
		}
	}
}

// run does not wait in its first poll, or in the first after a failure, so that a recovery shows at once.
func (p *poller) run(ctx context.Context) {
	var wait time.Duration
	for ctx.Err() == nil {
		started := p.clock.Now()
		updates, err := p.fetch(ctx, wait)
		if err != nil {
			e := asCallError(err)
			p.backOff(ctx, e.healthProblem(), e.wait)
			wait = 0
			continue
		}
		if err := p.take(ctx, updates); err != nil {
			p.backOff(ctx, storeProblem(err), 0)
			wait = 0
			continue
		}
		p.caughtUp(ctx)
		if len(updates) == 0 && wait > 0 {
			p.sleepUntil(ctx, started.Add(emptyPollPause))
		}
		wait = pollWait
	}
}

// caughtUp records that every update so far has been handled.
func (p *poller) caughtUp(ctx context.Context) {
	if p.status.polled(ctx) {
		p.failures = 0
	}
}

func storeProblem(err error) health.Problem {
	return health.Problem{
		Cause:   health.NotStored,
		Message: fmt.Sprintf("Cannot store what arrives from Telegram (%v). Check the database and its disk.", err),
	}
}

func wantedUpdates() []string { return []string{"message", "callback_query", "my_chat_member"} }

func (p *poller) backOff(ctx context.Context, problem health.Problem, atLeast time.Duration) bool {
	if ctx.Err() != nil {
		return false
	}
	now := p.clock.Now()
	p.failures++
	p.status.failed(ctx, health.TelegramUpdates, problem)
	return p.sleepUntil(ctx, now.Add(max(atLeast, delivery.Backoff(p.failures))))
}

// fetch leaves updates undecoded, so that one of an unknown shape cannot block those behind it.
// It names the kinds it wants every time, since anyone with the token can change them.
func (p *poller) fetch(ctx context.Context, wait time.Duration) ([]json.RawMessage, error) {
	result, err := p.client.api.RequestWithContext(ctx, "getUpdates", map[string]any{
		"offset": p.offset, "timeout": int(wait.Seconds()), "allowed_updates": wantedUpdates(),
	}, &gotgbot.RequestOpts{Timeout: wait + callTimeout})
	if err != nil {
		return nil, err
	}
	var updates []json.RawMessage
	err = json.Unmarshal(result, &updates)
	return updates, err
}

// take stops at the first fault of the store. The next poll brings that update again.
func (p *poller) take(ctx context.Context, updates []json.RawMessage) error {
	status, err := p.status.times(ctx)
	if err != nil {
		return err
	}
	for _, raw := range updates {
		var header struct {
			ID int64 `json:"update_id"`
		}
		var update gotgbot.Update
		if json.Unmarshal(raw, &header) != nil || json.Unmarshal(raw, &update) != nil {
			p.log.WarnContext(ctx, "skipped a Telegram update of an unknown shape", "update", header.ID)
		} else if err := p.handle(ctx, update, false); err != nil {
			return err
		}
		p.offset = header.ID + 1 // Not the highest so far: after a quiet week, ids can start lower.
	}
	if p.clock.Now().Sub(status.PolledAt) > tapLife {
		return p.Gate.AskToTapAgain(ctx)
	}
	return nil
}
