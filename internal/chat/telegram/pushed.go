package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
)

// pushedLook is the backstop for an update whose node could not wake this one.
const pushedLook = 2 * time.Second

// checkSecret accepts a secret that Telegram can send, and that is too long to guess.
func checkSecret(secret string) error {
	if !regexp.MustCompile(`^[A-Za-z0-9_-]{16,256}$`).MatchString(secret) {
		return errors.New("telegram.secret_file must hold 16 to 256 of A-Z, a-z, 0-9, _ and -; make one with `openssl rand -hex 32`")
	}
	return nil
}

// PostSecret implements chat.Receiver.
func (s *service) PostSecret() string { return s.config.Secret }

// Receive takes an update on any node, and returns nil once it is on disk. The leading node handles
// it from there, so replies, toasts and turns all have one source, and one budget.
func (s *service) Receive(ctx context.Context, body []byte) error {
	var header struct {
		ID *int64 `json:"update_id"`
	}
	if json.Unmarshal(body, &header) != nil || header.ID == nil {
		return approval.Refuse(api.CodeInvalid, "the body must be one whole Update as Telegram sent it, with its update_id")
	}
	return s.Mailbox.Keep(ctx, s.id, *header.ID, strings.ToValidUTF8(string(body), "\uFFFD"))
}

// register asks for one connection, over which Telegram sends updates in order unless one fails.
// It reports false if ctx ended first.
func (l *listener) register(ctx context.Context) bool {
	for {
		_, err := l.api.SetWebhookWithContext(ctx, l.config.WebhookURL, &gotgbot.SetWebhookOpts{
			SecretToken: l.config.Secret, AllowedUpdates: wantedUpdates(), MaxConnections: 1,
		})
		if err == nil {
			return true
		}
		e := asCallError(err)
		problem := e.healthProblem()
		if e.code == http.StatusBadRequest {
			problem.Message = fmt.Sprintf("Telegram refuses the webhook (%s). Set public_url to an https address that it can reach, "+
				"on port 443, 80, 88 or 8443, and restart the gate.", e)
		}
		if !l.backOff(ctx, problem, e.wait) {
			return false
		}
	}
}

// drain handles what Receive has stored, until ctx ends.
func (l *listener) drain(ctx context.Context) {
	for ctx.Err() == nil {
		changed, next := l.Mailbox.Changed(), l.Clock.Now().Add(pushedLook)
		more, err := l.takeStored(ctx)
		if err != nil {
			l.backOff(ctx, chat.NotStored(naming(), err), 0)
			continue
		}
		l.caughtUp(ctx)
		if more {
			continue
		}
		select {
		case <-changed:
		case <-l.Clock.At(next):
		case <-ctx.Done():
		}
	}
}

// takeStored stops at the first fault of the store, and reports whether it found anything.
func (l *listener) takeStored(ctx context.Context) (found bool, err error) {
	status, err := l.Monitor.Times(ctx)
	if err != nil {
		return false, err
	}
	waiting, err := l.Mailbox.Waiting(ctx, l.id)
	if err != nil {
		return false, err
	}
	for _, stored := range waiting {
		// A tap has no time of its own, but it happened before any later update arrived.
		late := l.Clock.Now().Sub(cmp.Or(stored.Overtaken, stored.ReceivedAt)) > tapLife
		var update gotgbot.Update
		if json.Unmarshal([]byte(stored.Body), &update) != nil {
			l.Log.WarnContext(ctx, "skipped a Telegram update of an unknown shape", "update", stored.ID)
		} else if err := l.handle(ctx, update, late); err != nil {
			return false, err
		}
		if err := l.Mailbox.Finish(ctx, stored); err != nil {
			return false, err
		}
	}
	if len(waiting) > 0 {
		l.Monitor.Update(ctx, func(s *chat.Status) { s.ReceivedAt = l.Clock.Now() })
	}
	if l.Clock.Now().Sub(status.PolledAt) > tapLife {
		err = l.host.PressesLost(ctx)
	}
	return len(waiting) > 0, err
}
