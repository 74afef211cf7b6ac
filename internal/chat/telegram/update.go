package telegram

import (
	"context"
	"fmt"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
)

// event is one update.
type event struct {
	*Bot
	id   int64 // rises in the order in which things happened
	name string
	late bool // it happened longer ago than Telegram keeps a tap
}

// once is the context for the one call that has the update's effect.
func (e event) once(ctx context.Context) context.Context { return store.Once(ctx, e.name) }

// inOrder is once for an order that a later one can undo. It changes nothing if a later one that
// sets the same subject, or the one that it yields to, has come first. Either may be empty.
func (e event) inOrder(ctx context.Context, sets, yields string) context.Context {
	return store.InOrder(e.once(ctx), e.order(sets, yields))
}

func (e event) order(sets, yields string) store.Order {
	return store.Order{Position: e.id, Sets: e.subject(sets), Yields: e.subject(yields)}
}

// subject keeps one bot's orders apart from another's, whose ids do not compare.
func (e event) subject(name string) string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf("telegram:%d:%s", e.client.id, name)
}

// handle acts on one update, however it arrived, and waits on nothing but the store. After nil,
// its effect is on disk. After an error it must be handled again, and a repeat changes nothing.
func (b *Bot) handle(ctx context.Context, update gotgbot.Update, late bool) error {
	e := event{Bot: b, id: update.UpdateId, late: late, name: fmt.Sprintf("telegram:%d:%d", b.client.id, update.UpdateId)}
	var err error
	switch {
	case update.CallbackQuery != nil:
		err = e.tapped(ctx, update.CallbackQuery)
	case update.Message != nil:
		err = e.said(ctx, update.Message)
	case update.MyChatMember != nil:
		err = e.membershipChanged(ctx, update.MyChatMember)
	}
	if approval.CodeOf(err) != "" {
		return nil
	}
	return err
}

// membershipChanged notes whether the bot can write in a chat. Being added authorises nothing.
func (e event) membershipChanged(ctx context.Context, change *gotgbot.ChatMemberUpdated) error {
	if change.NewChatMember == nil {
		return nil
	}
	member, problem := change.NewChatMember.MergeChatMember(), ""
	muted := member.Status == "restricted" && (!member.IsMember || !member.CanSendMessages)
	if chat := (approval.ChatRef{ID: change.Chat.Id}); muted || member.Status == "kicked" || member.Status == "left" {
		problem = fmt.Sprintf("The bot was blocked, removed or muted in chat %s. %s", chat, reopen(chat))
	}
	return e.Keeper.SetChatProblem(e.inOrder(ctx, fmt.Sprint("member:", change.Chat.Id), ""), change.Chat.Id, problem)
}

// whoIs never uses a first name, which is free text. With no label, the gate uses the enrolled name.
func whoIs(user gotgbot.User) directory.Caller {
	who := directory.Caller{TelegramID: user.Id, Surface: approval.SurfaceTelegram}
	if user.Username != "" {
		who.Label = "@" + user.Username
	}
	return who
}

// placeOf is a message's chat and topic. A thread of replies has an id too, but is no topic.
func placeOf(m *gotgbot.Message) approval.ChatRef {
	if !m.IsTopicMessage {
		return approval.ChatRef{ID: m.Chat.Id}
	}
	return approval.NewChatRef(m.Chat.Id, m.MessageThreadId)
}

// subjectOf counts the topics of a private chat as the chat.
func subjectOf(place approval.ChatRef) approval.ChatRef {
	if place.Private() {
		place.Topic = 0
	}
	return place
}

// ownButtons lists the data of the buttons that this bot put on a message. Unlike a tap's data,
// it cannot be forged.
func (b *Bot) ownButtons(m *gotgbot.Message) []string {
	if m == nil || m.ReplyMarkup == nil || m.From == nil || m.From.Id != b.client.id {
		return nil
	}
	var data []string
	for _, row := range m.ReplyMarkup.InlineKeyboard {
		for _, button := range row {
			data = append(data, button.CallbackData)
		}
	}
	return data
}

func (b *Bot) enrolled(ctx context.Context, who directory.Caller) (*approval.Directory, bool, error) {
	dir, err := b.store.Directory(ctx)
	if err != nil {
		return nil, false, err
	}
	_, enrolled := dir.PersonByTelegram(who.TelegramID)
	return dir, enrolled, nil
}
