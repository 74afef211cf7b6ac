package telegram

import (
	"context"
	"strings"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
)

// press is one tap on a button.
type press struct {
	event
	id, data  string
	who       directory.Caller
	chat      approval.ChatRef // zero if the message is in no chat that the bot knows
	messageID int64
	message   *gotgbot.Message // nil if Telegram did not pass it on
}

func (e event) tapped(ctx context.Context, query *gotgbot.CallbackQuery) error {
	p := press{event: e, id: query.Id, data: query.Data, who: whoIs(query.From)}
	switch m := query.Message.(type) {
	case gotgbot.Message:
		p.chat, p.messageID, p.message = placeOf(&m), m.MessageId, &m
	case gotgbot.InaccessibleMessage:
		p.chat, p.messageID = approval.ChatRef{ID: m.Chat.Id}, m.MessageId
	}
	if requestID, decision, ok := card.ParseButton(p.data); ok {
		return p.decide(ctx, requestID, decision)
	}
	if grantID, ok := strings.CutPrefix(p.data, revokePrefix); ok {
		return p.revoke(ctx, grantID)
	}
	if sessionID, ok := parseSessionButton(p.data); ok && p.config.Agent != nil {
		return p.switchSession(ctx, sessionID)
	}
	if err := e.Gate.RefuseButton(e.once(ctx), p.who, p.chat); err != nil {
		return err
	}
	p.toast(p.id, toastInvalid)
	return nil
}

func (p press) decide(ctx context.Context, requestID string, decision api.Decision) error {
	tap := gate.Tap{Chat: p.chat, MessageID: p.messageID, IsCard: p.requestNamedBy(p.message) == requestID, Kind: card.ButtonKind(p.data), Late: p.late}
	r, err := p.Gate.Request(ctx, requestID)
	if err != nil && approval.CodeOf(err) == "" {
		return err
	}
	tap.NeedsDocument = err != nil || card.NeedsDocument(r)

	r, err = p.Gate.Decide(p.once(ctx), gate.Ballot{RequestID: requestID, Decision: decision, Who: p.who, Tap: &tap})
	switch code := approval.CodeOf(err); {
	case err == nil && r.Pending():
		p.toast(p.id, toastVoted)
	case err == nil:
		p.toast(p.id, toastDecided)
	case code == "" || code == approval.CodeRepeated:
		return err
	default:
		p.toast(p.id, verdict(code))
		if code == api.CodeNotFound && tap.IsCard {
			return p.closeOrphan(ctx)
		}
	}
	return nil
}

// requestNamedBy is the request whose buttons a message carries, or "".
func (b *Bot) requestNamedBy(m *gotgbot.Message) string {
	for _, data := range b.ownButtons(m) {
		if requestID, _, ok := card.ParseButton(data); ok {
			return requestID
		}
	}
	return ""
}

// closeOrphan takes the buttons off the card of a request that the database does not have.
func (p press) closeOrphan(ctx context.Context) error {
	if _, recorded, err := p.cardAt(ctx, p.chat.ID, p.messageID); recorded || err != nil {
		return err
	}
	p.delivery.Post(delivery.Reply{ChatID: p.chat.ID, Call: func(ctx context.Context) error {
		return p.client.removeButtons(ctx, p.chat.ID, p.messageID)
	}})
	return nil
}
