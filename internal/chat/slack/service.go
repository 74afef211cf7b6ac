// Package slack is the chat service Slack, through Socket Mode, which needs no public address.
//
// An account is a team id and a user id, as in T01/U02, so that nobody from another workspace can
// pass for a member. A place is a channel, or the account whose direct messages it is, and its
// topic is a thread. The tokens and every response_url are in no error and no log line.
package slack

import (
	"context"
	"sync"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/util/clock"
)

// service implements chat.Service.
type service struct {
	chat.Env
	*client
	command string // the app's slash command, such as "/assent"
	turns   bool   // an agent answers mentions and direct messages

	directChannels memo[approval.Account, string]               // the channel of each one's direct messages with the bot
	uploads        memo[upload, string]                         // the id of each one's file, until people can see that
	replacements   memo[approval.MessageID, approval.MessageID] // what stands in for a message that can no longer be edited
}

func open(settings chat.Settings, env chat.Env) (chat.Service, error) {
	return &service{Env: env, client: newClient(settings, env.Failed), command: settings.Values["command"], turns: settings.Turns}, nil
}

// HasDialogs implements chat.Service. A slash command cannot name the card that it is about.
func (s *service) HasDialogs() bool { return true }

// ShowTyping implements chat.Service. Slack has no such indicator for an app.
func (s *service) ShowTyping(context.Context, approval.Place) {}

// Limits implements chat.Sender. Slack allows about one message a second in a channel, several
// hundred a minute in all, and 50 edits a minute in the whole workspace.
func (s *service) Limits() chat.Limits {
	const minute = 61 * time.Second
	return chat.Limits{
		Burst: 4, Group: chat.Rate{Calls: 60, Span: minute},
		Overall: chat.Rate{Calls: 250, Span: minute}, Edits: chat.Rate{Calls: 50, Span: minute},
	}
}

// listener is one call of Listen.
type listener struct {
	*service
	host     chat.Host
	self     identity
	sockets  census
	handling sync.WaitGroup
	timeline timeline
}

// Listen implements chat.Service. It keeps two sockets open, since Slack closes each every few
// hours, and drops a press that comes while there is none.
func (s *service) Listen(ctx context.Context, host chat.Host) {
	defer s.http.CloseIdleConnections()
	l := &listener{service: s, host: host}
	if !l.introduce(ctx) {
		return
	}
	var running sync.WaitGroup
	running.Go(func() { l.keepSocket(ctx) })
	running.Go(func() { l.keepSocket(ctx) })
	l.watchSetup(ctx)
	running.Wait()
	l.handling.Wait()
}

// introduce learns the bot's own ids, without which no event can be read. It reports false if ctx
// ended first.
func (l *listener) introduce(ctx context.Context) bool {
	for failures := 1; ; failures++ {
		self, err := l.identify(ctx)
		if err == nil {
			l.self = self
			l.timeline.set(self.at, l.Clock.Now())
			l.Monitor.Connected(ctx, self.name)
			return true
		}
		if !l.backOff(ctx, asCallError(err), failures) {
			return false
		}
	}
}

// backOff records why nothing can arrive, and waits before the next try. It reports false if ctx ended first.
func (l *listener) backOff(ctx context.Context, e *callError, failures int) bool {
	if ctx.Err() != nil {
		return false
	}
	again := l.Clock.Now().Add(max(e.wait, chat.Backoff(failures)))
	if !l.sockets.anyOpen() {
		l.Monitor.Failed(ctx, chat.Updates, e.problem())
	}
	return clock.SleepUntil(ctx, l.Clock, again)
}
