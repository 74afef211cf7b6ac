package telegram

import (
	"context"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

const (
	maxToasts    = 256
	toastWorkers = 8
)

// What a person is told of a tap.
const (
	toastDecided     = "Decision recorded"
	toastVoted       = "Vote recorded; more approvals are needed"
	toastStranger    = "Not authorized"
	toastNotYours    = "Not your confirmation"
	toastEnded       = "Already decided or expired"
	toastInvalid     = "Invalid action"
	toastCallerAway  = "Agent disconnected; tap again shortly"
	toastWrongChat   = "Expired or not allowed"
	toastPaused      = "The gate is paused; send /resume, then tap again"
	toastLate        = "That tap arrived too late; tap again"
	toastSwitched    = "Session switched"
	toastRevoked     = "Grant revoked"
	toastGrantIsGone = "Already revoked or expired"
)

// verdict words a refusal with nothing of the request in it, since any chat may hear it.
func verdict(code api.Code) string {
	switch code {
	case approval.CodeNotEnrolled:
		return toastStranger
	case api.CodeNotYours:
		return toastNotYours
	case api.CodeEnded, api.CodeNotFound:
		return toastEnded
	case api.CodeCallerAway:
		return toastCallerAway
	case approval.CodeWrongChat:
		return toastWrongChat
	case approval.CodeLate:
		return toastLate
	case api.CodePaused:
		return toastPaused
	}
	return toastInvalid
}

type toast struct{ queryID, text string }

// toast never waits. When too many do, those that only turn someone away are dropped first.
func (b *Bot) toast(queryID, text string) {
	if (text == toastStranger || text == toastInvalid) && len(b.toasts) > maxToasts/2 {
		return
	}
	select {
	case b.toasts <- toast{queryID: queryID, text: text}:
	default:
	}
}

// showToasts tries each once: a tap can be answered only for seconds, and the card tells the rest.
func (b *Bot) showToasts(ctx context.Context) {
	for {
		select {
		case t := <-b.toasts:
			opts := &gotgbot.AnswerCallbackQueryOpts{Text: t.text, ShowAlert: t.text == toastStranger}
			if _, err := b.client.api.AnswerCallbackQueryWithContext(ctx, t.queryID, opts); err != nil {
				b.log.DebugContext(ctx, "cannot answer a tap", "error", asCallError(err))
			}
		case <-ctx.Done():
			return
		}
	}
}
