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
	"github.com/assent/assent/internal/store"
)

// pushedLook is the backstop for an update whose node could not wake this one.
const pushedLook = 2 * time.Second

// CheckSecret accepts a secret that Telegram can send, and that is too long to guess.
func CheckSecret(secret string) error {
	if !regexp.MustCompile(`^[A-Za-z0-9_-]{16,256}$`).MatchString(secret) {
		return errors.New("telegram.secret_file must hold 16 to 256 of A-Z, a-z, 0-9, _ and -; make one with `openssl rand -hex 32`")
	}
	return nil
}

// Receive takes an update on any node, and returns nil once it is on disk. The leading node handles
// it from there, so replies, toasts and turns all have one source, and one budget.
func (b *Bot) Receive(ctx context.Context, body []byte) error {
	var header struct {
		ID *int64 `json:"update_id"`
	}
	if json.Unmarshal(body, &header) != nil || header.ID == nil {
		return approval.Refuse(api.CodeInvalid, "the body must be one whole Update as Telegram sent it, with its update_id")
	}
	return b.store.Write(ctx, func(tx *store.Tx) error {
		return tx.AddUpdate(b.client.id, *header.ID, strings.ToValidUTF8(string(body), "\uFFFD"))
	})
}

// register asks for one connection, over which Telegram sends updates in order unless one fails.
// It reports false if ctx ended first.
func (p *poller) register(ctx context.Context) bool {
	for {
		_, err := p.client.api.SetWebhookWithContext(ctx, p.config.WebhookURL, &gotgbot.SetWebhookOpts{
			SecretToken: p.config.Secret, AllowedUpdates: wantedUpdates(), MaxConnections: 1,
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
		if !p.backOff(ctx, problem, e.wait) {
			return false
		}
	}
}

// drain handles what Receive has stored, until ctx ends.
func (p *poller) drain(ctx context.Context) {
	for ctx.Err() == nil {
		changed, next := p.store.ChatWork.Next(), p.clock.Now().Add(pushedLook)
		more, err := p.takeStored(ctx)
		if err != nil {
			p.backOff(ctx, storeProblem(err), 0)
			continue
		}
		p.caughtUp(ctx)
		if more {
			continue
		}
		select {
		case <-changed:
		case <-p.clock.At(next):
		case <-ctx.Done():
		}
	}
}

// takeStored stops at the first fault of the store, and reports whether it found anything.
func (p *poller) takeStored(ctx context.Context) (found bool, err error) {
	status, err := p.status.times(ctx)
	if err != nil {
		return false, err
	}
	waiting, err := p.store.Read(ctx).WaitingUpdates(p.client.id)
	if err != nil {
		return false, err
	}
	for _, stored := range waiting {
		// A tap has no time of its own, but it happened before any later update arrived.
		late := p.clock.Now().Sub(cmp.Or(stored.Overtaken, stored.ReceivedAt)) > tapLife
		var update gotgbot.Update
		if json.Unmarshal([]byte(stored.Body), &update) != nil {
			p.log.WarnContext(ctx, "skipped a Telegram update of an unknown shape", "update", stored.ID)
		} else if err := p.handle(ctx, update, late); err != nil {
			return false, err
		}
		if err := p.store.Write(ctx, func(tx *store.Tx) error { return tx.FinishUpdate(stored) }); err != nil {
			return false, err
		}
	}
	if len(waiting) > 0 {
		p.status.update(ctx, func(s *Status) { s.ReceivedAt = p.clock.Now() })
	}
	if p.clock.Now().Sub(status.PolledAt) > tapLife {
		err = p.Gate.AskToTapAgain(ctx)
	}
	return len(waiting) > 0, err
}
