package telegram

import (
	"bytes"
	"context"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/util/clock"
)

const (
	// furthestTime is how far ahead a card may mark a time for the reader's app to word. Telegram refuses
	// one beyond 1,098 days, by its own clock. A later time stays as plain text.
	furthestTime = 1090 * 24 * time.Hour
	// typingInterval is just under the five seconds for which Telegram shows the indicator.
	typingInterval = 4500 * time.Millisecond
)

// Limits implements chat.Sender. Telegram allows short bursts in a chat, 20 messages a minute in a
// group and 30 a second overall. These figures leave room for calls that arrive closer than they left.
func (s *service) Limits() chat.Limits {
	return chat.Limits{Burst: 4, Group: chat.Rate{Calls: 20, Span: 61 * time.Second}, Overall: chat.Rate{Calls: 25, Span: time.Second}}
}

// ShowTyping implements chat.Service.
func (s *service) ShowTyping(ctx context.Context, in approval.Place) {
	for {
		next := s.Clock.Now().Add(typingInterval)
		_, err := s.api.SendChatActionWithContext(ctx, number(in.ID), "typing", &gotgbot.SendChatActionOpts{MessageThreadId: number(in.Topic)})
		if err != nil {
			next = next.Add(asCallError(err).wait)
		}
		if !clock.SleepUntil(ctx, s.Clock, next) {
			return
		}
	}
}

// Send implements chat.Sender.
func (s *service) Send(ctx context.Context, to approval.Place, m card.Message, replyTo approval.MessageID) (approval.MessageID, error) {
	opts := &gotgbot.SendMessageOpts{
		MessageThreadId: number(to.Topic), Entities: entities(m.Spans, s.Clock.Now()), LinkPreviewOptions: noPreview(), ReplyParameters: answering(replyTo),
		DisableNotification: m.Silent,
	}
	if len(m.Buttons) > 0 {
		opts.ReplyMarkup = keyboard(m.Buttons)
	}
	sent, err := s.api.SendMessageWithContext(ctx, number(to.ID), m.Text, opts)
	return sentID(sent, err, to)
}

// SendFile implements chat.Sender. A file that comes before its card leaves the ringing to it.
func (s *service) SendFile(ctx context.Context, to approval.Place, file chat.File, replyTo approval.MessageID) (approval.MessageID, error) {
	upload := gotgbot.InputFileByReader(file.Name, bytes.NewReader(file.Content))
	sent, err := s.api.SendDocumentWithContext(ctx, number(to.ID), upload, &gotgbot.SendDocumentOpts{
		MessageThreadId: number(to.Topic), ReplyParameters: answering(replyTo), DisableNotification: replyTo == "",
		RequestOpts: &gotgbot.RequestOpts{Timeout: uploadTimeout},
	})
	return sentID(sent, err, to)
}

// sentID counts an answer that names no message as one that was lost.
func sentID(sent *gotgbot.Message, err error, to approval.Place) (approval.MessageID, error) {
	if err == nil && sent.MessageId == 0 {
		err = &callError{description: "the answer named no message"}
	}
	if err != nil {
		return "", forChat(err, to)
	}
	return messageID(sent.MessageId), nil
}

// Edit implements chat.Sender.
func (s *service) Edit(ctx context.Context, in approval.Place, id approval.MessageID, m card.Message) error {
	_, _, err := s.api.EditMessageTextWithContext(ctx, &gotgbot.EditMessageTextOpts{
		ChatId: number(in.ID), MessageId: number(id),
		Text: m.Text, Entities: entities(m.Spans, s.Clock.Now()), LinkPreviewOptions: noPreview(), ReplyMarkup: keyboard(m.Buttons),
	})
	return edited(err, in)
}

func (s *service) removeButtons(ctx context.Context, in approval.Place, id approval.MessageID) error {
	_, _, err := s.api.EditMessageReplyMarkupWithContext(ctx, &gotgbot.EditMessageReplyMarkupOpts{ChatId: number(in.ID), MessageId: number(id)})
	return edited(err, in)
}

func edited(err error, in approval.Place) error {
	if err == nil || asCallError(err).says("message is not modified") {
		return nil
	}
	// A send is given up, so that its caller hears at once. An edit waits for the token to be mended.
	if e := asCallError(err); e.rejectsBot() {
		return &chat.Error{Kind: chat.Transient, Why: e.problem()}
	}
	return forChat(err, in.Whole())
}

// noPreview keeps Telegram from fetching an agent's URL before anyone has approved it.
func noPreview() *gotgbot.LinkPreviewOptions { return &gotgbot.LinkPreviewOptions{IsDisabled: true} }

func answering(id approval.MessageID) *gotgbot.ReplyParameters {
	if id == "" {
		return nil
	}
	return &gotgbot.ReplyParameters{MessageId: number(id), AllowSendingWithoutReply: true}
}

func entities(spans []card.Span, now time.Time) []gotgbot.MessageEntity {
	var list []gotgbot.MessageEntity
	for _, span := range spans {
		entity := gotgbot.MessageEntity{Offset: int64(span.Offset), Length: int64(span.Length)}
		switch span.Kind {
		case card.Code, card.Command:
			entity.Type = "code"
		case card.Pre:
			entity.Type = "pre"
		case card.Bold:
			entity.Type = "bold"
		case card.Quote:
			entity.Type = "blockquote"
		case card.Link:
			continue // Telegram finds an address by itself
		case card.Time:
			if span.Time.Sub(now) > furthestTime {
				continue
			}
			entity.Type, entity.UnixTime, entity.DateTimeFormat = "date_time", span.Time.Unix(), "r"
		}
		list = append(list, entity)
	}
	return list
}

func keyboard(rows [][]card.Button) gotgbot.InlineKeyboardMarkup {
	var markup gotgbot.InlineKeyboardMarkup
	for _, row := range rows {
		var buttons []gotgbot.InlineKeyboardButton
		for _, b := range row {
			buttons = append(buttons, gotgbot.InlineKeyboardButton{Text: b.Label, CallbackData: b.Data, Style: string(b.Style)})
		}
		markup.InlineKeyboard = append(markup.InlineKeyboard, buttons)
	}
	return markup
}
