// Package telegram is the gate's surface on Telegram: it sends cards, and turns taps and commands
// into calls on the gate.
//
// Authority goes by numeric user id alone, and is checked by the gate, inside the transaction.
// The bot token is in no error and no log line.
package telegram

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/health"
)

// Bot connects one gate to one Telegram bot.
type Bot struct {
	config Config
	client *client
	*core.Core
	store *store.Store
	clock clock.Clock
	log   *slog.Logger

	delivery *delivery.Reconciler
	status   *statusKeeper
	toasts   chan toast
	username string // set before the first update is handled
}

// New checks the settings, and does not use the network.
func New(config Config, parts *core.Core, s *store.Store, log *slog.Logger) (*Bot, error) {
	status := &statusKeeper{store: s, account: s.Health(), clock: s.Clock(), log: log}
	c, err := newClient(config, func(ctx context.Context, method string, failure *callError) {
		if failure != nil && config.Failed != nil {
			config.Failed(method, failure.code)
		}
		if method == "sendMessage" {
			recordSend(ctx, status, failure)
		}
	})
	if err != nil {
		return nil, err
	}
	return &Bot{
		config: config, client: c, Core: parts, store: s, clock: s.Clock(), log: log,
		delivery: delivery.New(parts, s, c, log), status: status, toasts: make(chan toast, maxToasts),
	}, nil
}

// recordSend puts the end of a send in the health account, unless it says nothing of other chats' sends.
func recordSend(ctx context.Context, status *statusKeeper, failure *callError) {
	if failure == nil {
		status.worked(ctx, health.TelegramSends)
	} else if failure.stopsAllSends() {
		status.failed(ctx, health.TelegramSends, failure.sendProblem())
	}
}

// Run delivers cards and handles updates until ctx ends, and then returns nil. It rides out
// every fault, and leaves the cause in the log and in Status. Call it whenever the node leads, and
// close the store only after it has returned.
func (b *Bot) Run(ctx context.Context) error {
	b.status.begin()
	var background sync.WaitGroup
	background.Go(func() { b.delivery.Run(ctx) })
	for range toastWorkers {
		background.Go(func() { b.showToasts(ctx) })
	}
	if agent := b.config.Agent; agent != nil {
		background.Go(func() { agent.Run(ctx, voice{b}) })
	}
	p := &poller{Bot: b}
	if p.introduce(ctx) {
		if b.config.Mode != Relay { // the menu is then the application's
			background.Go(func() { b.setMenu(ctx) })
		}
		if !b.config.Mode.Pushed() {
			p.run(ctx)
		} else if b.config.Mode == Relay || p.register(ctx) {
			b.status.update(ctx, func(s *Status) { s.ReceivedAt = b.clock.Now() })
			background.Go(func() { b.watchDeliveries(ctx) })
			p.drain(ctx)
		}
	}
	background.Wait()
	b.status.end(ctx)
	b.client.close()
	return nil
}

// setMenu gives up if Telegram refuses, since commands work without a menu.
func (b *Bot) setMenu(ctx context.Context) {
	for failures := 1; ; failures++ {
		_, err := b.client.api.SetMyCommandsWithContext(ctx, b.menu(), nil)
		if err == nil || ctx.Err() != nil {
			return
		}
		e := asCallError(err)
		if e.code/100 == 4 && e.wait == 0 {
			b.log.WarnContext(ctx, "cannot set the bot's menu of commands; they still work when typed", "error", e)
			return
		}
		if !b.sleepUntil(ctx, b.clock.Now().Add(max(e.wait, delivery.Backoff(failures)))) {
			return
		}
	}
}

// sleepUntil reports false if ctx ended first.
func (b *Bot) sleepUntil(ctx context.Context, at time.Time) bool {
	select {
	case <-b.clock.At(at):
		return true
	case <-ctx.Done():
		return false
	}
}

// HandOver is for after Run, with a context that outlasts the lead.
func (b *Bot) HandOver(ctx context.Context) { b.delivery.HandOver(ctx) }

func (b *Bot) cardAt(ctx context.Context, chatID, messageID int64) (approval.Card, bool, error) {
	found, err := b.store.Read(ctx).CardAt(chatID, messageID)
	if errors.Is(err, store.ErrNotFound) {
		return found, false, nil
	}
	return found, err == nil, err
}
