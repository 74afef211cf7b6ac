// Package telegram is the chat service Telegram. An account is a numeric user id, and a place is a
// numeric chat id, with a forum's topic. The bot token is in no error and no log line.
package telegram

import (
	"context"
	"strconv"
	"sync"

	"github.com/PaulSonOfLars/gotgbot/v2"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/util/clock"
)

// service implements chat.Service and chat.Receiver.
type service struct {
	chat.Env
	*client
	config Config
}

func open(config Config, env chat.Env) (*service, error) {
	s := &service{Env: env, config: config}
	var err error
	s.client, err = newClient(config, s.observe)
	return s, err
}

// observe counts a failure. It tells the monitor how a send ended, unless that says nothing of other chats' sends.
func (s *service) observe(ctx context.Context, method string, failure *callError) {
	if failure != nil {
		code := "none"
		if failure.code != 0 {
			code = strconv.Itoa(failure.code)
		}
		s.Failed(method, code)
	}
	switch {
	case method != "sendMessage":
	case failure == nil:
		s.Monitor.Worked(ctx, chat.Sends)
	case failure.stopsAllSends():
		s.Monitor.Failed(ctx, chat.Sends, failure.sendProblem())
	}
}

// HasDialogs implements chat.Service.
func (s *service) HasDialogs() bool { return false }

// Listen implements chat.Service.
func (s *service) Listen(ctx context.Context, host chat.Host) {
	defer s.close()
	var background sync.WaitGroup
	defer background.Wait()
	l := &listener{service: s, host: host}
	if !l.introduce(ctx) {
		return
	}
	if s.config.Mode != Relay { // the menu is then the application's
		background.Go(func() { l.setMenu(ctx) })
	}
	if !s.config.Mode.Pushed() {
		l.poll(ctx)
		return
	}
	if s.config.Mode == Webhook && !l.register(ctx) {
		return
	}
	s.Monitor.Update(ctx, func(status *chat.Status) { status.ReceivedAt = s.Clock.Now() })
	background.Go(func() { l.watchDeliveries(ctx) })
	l.drain(ctx)
}

// setMenu gives up if Telegram refuses, since commands work without a menu.
func (l *listener) setMenu(ctx context.Context) {
	var menu []gotgbot.BotCommand
	for _, c := range l.host.Commands() {
		menu = append(menu, gotgbot.BotCommand{Command: c.Name, Description: c.Purpose})
	}
	for failures := 1; ; failures++ {
		_, err := l.api.SetMyCommandsWithContext(ctx, menu, nil)
		if err == nil || ctx.Err() != nil {
			return
		}
		e := asCallError(err)
		if e.code/100 == 4 && e.wait == 0 {
			l.Log.WarnContext(ctx, "cannot set the bot's menu of commands; they still work when typed", "error", e)
			return
		}
		if !clock.SleepUntil(ctx, l.Clock, l.Clock.Now().Add(max(e.wait, chat.Backoff(failures)))) {
			return
		}
	}
}
