package telegram

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
)

// handle passes one update to the host, however it arrived. Late says that it happened longer ago
// than Telegram keeps a tap.
func (l *listener) handle(ctx context.Context, update gotgbot.Update, late bool) error {
	event := chat.Event{Stream: Account(l.id).String(), ID: idText(update.UpdateId), Position: update.UpdateId}
	switch {
	case update.CallbackQuery != nil:
		return l.host.Pressed(ctx, l.pressOf(event, update.CallbackQuery, late))
	case update.Message != nil:
		return l.said(ctx, event, update.Message)
	case update.MyChatMember != nil && update.MyChatMember.NewChatMember != nil:
		return l.membershipChanged(ctx, event, update.MyChatMember)
	}
	return nil
}

func (l *listener) pressOf(event chat.Event, query *gotgbot.CallbackQuery, late bool) chat.Press {
	p := chat.Press{Event: event, From: userOf(query.From), Data: query.Data, Late: late}
	switch m := query.Message.(type) {
	case gotgbot.Message:
		p.Chat, p.On = placeOf(&m), l.posted(&m)
	case gotgbot.InaccessibleMessage:
		p.Chat, p.On.ID = Place(m.Chat.Id, 0), messageID(m.MessageId)
	}
	p.Answer = func(ctx context.Context, text string, alert bool) error {
		_, err := l.api.AnswerCallbackQueryWithContext(ctx, query.Id, &gotgbot.AnswerCallbackQueryOpts{Text: text, ShowAlert: alert})
		return err
	}
	p.Rewrite = func(ctx context.Context, m card.Message) error { return l.Edit(ctx, p.Chat, p.On.ID, m) }
	p.RemoveButtons = func(ctx context.Context) error { return l.removeButtons(ctx, p.Chat, p.On.ID) }
	return p
}

func (l *listener) said(ctx context.Context, event chat.Event, raw *gotgbot.Message) error {
	switch {
	case raw.MigrateToChatId != 0:
		return l.host.ChatMoved(ctx, Place(raw.Chat.Id, 0), Place(raw.MigrateToChatId, 0))
	case raw.MigrateFromChatId != 0:
		return l.host.ChatMoved(ctx, Place(raw.MigrateFromChatId, 0), Place(raw.Chat.Id, 0))
	}
	m := chat.Message{
		Event: event, Chat: placeOf(raw), Title: raw.Chat.Title, ID: messageID(raw.MessageId),
		SentBy: time.Unix(raw.Date+1, 0), // a date is a whole second
		Quoted: quoted(raw), Media: raw.Text == "",
	}
	if l.answersBot(raw) {
		m.Answers = l.posted(raw.ReplyToMessage)
	}
	m.Command, m.Text, m.Addressed = parseCommand(raw, l.username)
	if m.Command == "" {
		m.Text, m.Addressed = l.spokenTo(raw)
	} else if l.answersBot(raw) {
		m.Addressed = true // so that a misspelt /edit is not met with silence
	}
	if m.Command != "" || m.Text != "" {
		m.Typed = withoutMention(asTyped(raw), l.username)
	}
	switch {
	case raw.SenderChat != nil:
		m.From.Account, m.Anonymous = Account(raw.SenderChat.Id), true // a chat's id is nobody's
	case raw.From == nil || raw.From.IsBot:
		return nil
	case m.Media && !hasMedia(raw):
		return nil
	default:
		m.From = userOf(*raw.From)
	}
	return l.host.Said(ctx, m)
}

// membershipChanged notes whether the bot can write in a chat.
func (l *listener) membershipChanged(ctx context.Context, event chat.Event, change *gotgbot.ChatMemberUpdated) error {
	member, place := change.NewChatMember.MergeChatMember(), Place(change.Chat.Id, 0)
	muted := member.Status == "restricted" && (!member.IsMember || !member.CanSendMessages)
	problem := ""
	if muted || member.Status == "kicked" || member.Status == "left" {
		problem = fmt.Sprintf("The bot was blocked, removed or muted in chat %s. %s", place, reopen(place))
	}
	return l.host.AccessChanged(ctx, event, place, problem)
}

// userOf never uses a first name, which is free text.
func userOf(user gotgbot.User) chat.User {
	if user.Username == "" {
		return chat.User{Account: Account(user.Id)}
	}
	return chat.User{Account: Account(user.Id), Label: "@" + user.Username}
}

// placeOf is a message's chat and topic. A thread of replies has an id too, but is no topic.
func placeOf(m *gotgbot.Message) approval.Place {
	if !m.IsTopicMessage {
		return Place(m.Chat.Id, 0)
	}
	return Place(m.Chat.Id, m.MessageThreadId)
}

// posted gives a message's buttons only if this bot put them there.
func (l *listener) posted(m *gotgbot.Message) chat.Posted {
	posted := chat.Posted{ID: messageID(m.MessageId), Text: m.Text}
	posted.IsQuote = slices.ContainsFunc(m.Entities, func(e gotgbot.MessageEntity) bool { return e.Type == "blockquote" && e.Offset == 0 })
	if m.ReplyMarkup != nil && m.From != nil && m.From.Id == l.id {
		for _, button := range slices.Concat(m.ReplyMarkup.InlineKeyboard...) {
			posted.Buttons = append(posted.Buttons, button.CallbackData)
		}
	}
	return posted
}
