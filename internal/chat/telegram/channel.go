package telegram

import (
	"bytes"
	"context"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/delivery"
)

// Send implements delivery.Channel.
func (c *client) Send(ctx context.Context, to approval.ChatRef, m card.Message, replyTo int64) (int64, error) {
	opts := &gotgbot.SendMessageOpts{
		MessageThreadId: to.Topic, Entities: entities(m.Spans), LinkPreviewOptions: noPreview(), ReplyParameters: answering(replyTo),
	}
	if len(m.Buttons) > 0 {
		opts.ReplyMarkup = keyboard(m.Buttons)
	}
	sent, err := c.api.SendMessageWithContext(ctx, to.ID, m.Text, opts)
	return sentID(sent, err, to)
}

// SendDocument implements delivery.Channel. The card that follows does the notifying.
func (c *client) SendDocument(ctx context.Context, to approval.ChatRef, r *approval.Request, replyTo int64) (int64, error) {
	name, content := card.Document(r)
	sent, err := c.api.SendDocumentWithContext(ctx, to.ID, gotgbot.InputFileByReader(name, bytes.NewReader(content)), &gotgbot.SendDocumentOpts{
		MessageThreadId: to.Topic, ReplyParameters: answering(replyTo), DisableNotification: replyTo == 0,
		RequestOpts: &gotgbot.RequestOpts{Timeout: uploadTimeout},
	})
	return sentID(sent, err, to)
}

// sentID counts an answer that names no message as one that was lost.
func sentID(sent *gotgbot.Message, err error, to approval.ChatRef) (int64, error) {
	if err == nil && sent.MessageId == 0 {
		err = &callError{description: "the answer named no message"}
	}
	if err != nil {
		return 0, forChat(err, to)
	}
	return sent.MessageId, nil
}

// Edit implements delivery.Channel.
func (c *client) Edit(ctx context.Context, chatID, messageID int64, m card.Message) error {
	_, _, err := c.api.EditMessageTextWithContext(ctx, &gotgbot.EditMessageTextOpts{
		ChatId: chatID, MessageId: messageID,
		Text: m.Text, Entities: entities(m.Spans), LinkPreviewOptions: noPreview(), ReplyMarkup: keyboard(m.Buttons),
	})
	return edited(err, chatID)
}

func (c *client) removeButtons(ctx context.Context, chatID, messageID int64) error {
	_, _, err := c.api.EditMessageReplyMarkupWithContext(ctx, &gotgbot.EditMessageReplyMarkupOpts{ChatId: chatID, MessageId: messageID})
	return edited(err, chatID)
}

func edited(err error, chatID int64) error {
	if err == nil || asCallError(err).says("message is not modified") {
		return nil
	}
	// A send is given up, so that its caller hears at once. An edit waits for the token to be mended.
	if e := asCallError(err); e.rejectsBot() {
		return &delivery.Error{Kind: delivery.Transient, Why: e.problem()}
	}
	return forChat(err, approval.ChatRef{ID: chatID})
}

// noPreview keeps Telegram from fetching an agent's URL before anyone has approved it.
func noPreview() *gotgbot.LinkPreviewOptions { return &gotgbot.LinkPreviewOptions{IsDisabled: true} }

func answering(messageID int64) *gotgbot.ReplyParameters {
	if messageID == 0 {
		return nil
	}
	return &gotgbot.ReplyParameters{MessageId: messageID, AllowSendingWithoutReply: true}
}

func entities(spans []card.Span) []gotgbot.MessageEntity {
	var list []gotgbot.MessageEntity
	for _, span := range spans {
		entity := gotgbot.MessageEntity{Offset: int64(span.Offset), Length: int64(span.Length)}
		switch span.Kind {
		case card.Code:
			entity.Type = "code"
		case card.Pre:
			entity.Type = "pre"
		case card.Bold:
			entity.Type = "bold"
		case card.Quote:
			entity.Type = "blockquote"
		case card.Time:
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
