package telegram

import (
	"context"
	"encoding/json"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/health"
)

const (
	pollWait = 25 * time.Second
	// emptyPollPause is the least time from a poll that brings nothing to the next. A proxy or another
	// Bot API server may answer at once, whatever it was asked to wait.
	emptyPollPause = time.Second
	// rivalMemory is how long polls must go well before a competing poller counts as gone. The two
	// take turns, so one good poll shows nothing.
	rivalMemory = 2 * time.Minute
	// tapLife is how long Telegram keeps a tap that nobody has fetched.
	tapLife = 150 * time.Second
)

// listener is one call of Listen. Asking for an offset confirms every update before it, so the offset
// passes an update only once that update's effect is on disk.
type listener struct {
	*service
	host     chat.Host
	username string // set before the first update is handled
	offset   int64
	failures int // since all was last well
}

// introduce learns the bot's name, without which /command@name cannot be read. It reports false
// if ctx ended first.
func (l *listener) introduce(ctx context.Context) bool {
	for {
		me, err := l.api.GetMeWithContext(ctx, nil)
		if err == nil {
			l.username = me.Username
			l.failures = 0
			l.Monitor.Connected(ctx, me.Username)
			return true
		}
		e := asCallError(err)
		if !l.backOff(ctx, e.healthProblem(), e.wait) {
			return false
		}
	}
}

// poll does not wait in its first poll, or in the first after a failure, so that a recovery shows at once.
func (l *listener) poll(ctx context.Context) {
	var wait time.Duration
	for ctx.Err() == nil {
		started := l.Clock.Now()
		updates, err := l.fetch(ctx, wait)
		if err != nil {
			e := asCallError(err)
			l.backOff(ctx, e.healthProblem(), e.wait)
			wait = 0
			continue
		}
		if err := l.take(ctx, updates); err != nil {
			l.backOff(ctx, chat.NotStored(naming(), err), 0)
			wait = 0
			continue
		}
		l.caughtUp(ctx)
		if len(updates) == 0 && wait > 0 {
			clock.SleepUntil(ctx, l.Clock, started.Add(emptyPollPause))
		}
		wait = pollWait
	}
}

// caughtUp records that every update so far has been handled.
func (l *listener) caughtUp(ctx context.Context) {
	now := l.Clock.Now()
	state := l.Monitor.State(chat.Updates)
	rivalAbout := state.Message == problemPoller && now.Sub(state.FailedAt) < rivalMemory
	if !rivalAbout {
		l.failures = 0
		l.Monitor.Worked(ctx, chat.Updates)
	}
	l.Monitor.Update(ctx, func(s *chat.Status) { s.PolledAt = now })
}

func wantedUpdates() []string { return []string{"message", "callback_query", "my_chat_member"} }

func (l *listener) backOff(ctx context.Context, problem health.Problem, atLeast time.Duration) bool {
	if ctx.Err() != nil {
		return false
	}
	now := l.Clock.Now()
	l.failures++
	l.Monitor.Failed(ctx, chat.Updates, problem)
	return clock.SleepUntil(ctx, l.Clock, now.Add(max(atLeast, chat.Backoff(l.failures))))
}

// fetch leaves updates undecoded, so that one of an unknown shape cannot block those behind it.
// It names the kinds it wants every time, since anyone with the token can change them.
func (l *listener) fetch(ctx context.Context, wait time.Duration) ([]json.RawMessage, error) {
	result, err := l.api.RequestWithContext(ctx, "getUpdates", map[string]any{
		"offset": l.offset, "timeout": int(wait.Seconds()), "allowed_updates": wantedUpdates(),
	}, &gotgbot.RequestOpts{Timeout: wait + callTimeout})
	if err != nil {
		return nil, err
	}
	var updates []json.RawMessage
	err = json.Unmarshal(result, &updates)
	return updates, err
}

// take stops at the first fault of the store. The next poll brings that update again.
func (l *listener) take(ctx context.Context, updates []json.RawMessage) error {
	status, err := l.Monitor.Times(ctx)
	if err != nil {
		return err
	}
	for _, raw := range updates {
		var header struct {
			ID int64 `json:"update_id"`
		}
		var update gotgbot.Update
		if json.Unmarshal(raw, &header) != nil || json.Unmarshal(raw, &update) != nil {
			l.Log.WarnContext(ctx, "skipped a Telegram update of an unknown shape", "update", header.ID)
		} else if err := l.handle(ctx, update, false); err != nil {
			return err
		}
		l.offset = header.ID + 1 // Not the highest so far: after a quiet week, ids can start lower.
	}
	if l.Clock.Now().Sub(status.PolledAt) > tapLife {
		return l.host.PressesLost(ctx)
	}
	return nil
}
