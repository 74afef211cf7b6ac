package telegram

import (
	"context"
	"fmt"
	"strings"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/directory"
)

// serviceAccount is Telegram's own, which also forwards a linked channel's posts.
const serviceAccount = 777000

// message is something that a person said to the bot.
type message struct {
	event
	raw      *gotgbot.Message
	who      directory.Caller
	stranger bool
	dir      *approval.Directory // as of before the message's own effect
	chat     approval.ChatRef    // what the message is about
	args     string              // what follows a command, or else what is said to the agent
}

func (e event) said(ctx context.Context, raw *gotgbot.Message) error {
	switch {
	case raw.MigrateToChatId != 0:
		return e.Gate.MigrateChat(ctx, raw.Chat.Id, raw.MigrateToChatId)
	case raw.MigrateFromChatId != 0:
		return e.Gate.MigrateChat(ctx, raw.MigrateFromChatId, raw.Chat.Id)
	}
	m := message{event: e, raw: raw, chat: subjectOf(placeOf(raw)), stranger: true}
	name, args, addressed := parseCommand(raw, e.username)
	if name == "" {
		args, addressed = e.spokenTo(raw)
	}
	switch {
	case !m.chat.Private() && !addressed && commandNamed(name) == nil:
		return nil // not meant for this bot
	case raw.SenderChat != nil:
		m.say("I cannot tell who wrote that, because it was sent in the name of a group or channel. Send it as yourself.")
		m.who = directory.Caller{TelegramID: raw.SenderChat.Id, Surface: approval.SurfaceTelegram} // a chat's id is nobody's
		_, err := m.denyUnenrolled(ctx, name)
		return err
	case raw.From == nil || raw.From.IsBot || raw.From.Id == serviceAccount:
		return nil
	case raw.Text == "" && (e.config.Agent == nil || !hasMedia(raw)):
		return nil
	}
	m.who, m.args = whoIs(*raw.From), args
	dir, enrolled, err := e.enrolled(ctx, m.who)
	if err != nil {
		return err
	}
	m.dir, m.stranger = dir, !enrolled

	err = m.obey(ctx, name)
	if code := approval.CodeOf(err); code != "" && code != approval.CodeRepeated {
		m.say(err.Error())
	}
	return err
}

func (m message) obey(ctx context.Context, name string) error {
	switch command := commandNamed(name); {
	case (name == "start" || name == "bind") && m.args != "":
		return m.pair(ctx)
	case m.stranger:
		if denied, err := m.denyUnenrolled(ctx, name); denied || (err != nil && approval.CodeOf(err) != approval.CodeNotEnrolled) {
			return err
		}
		m.say(fmt.Sprintf("You are not enrolled. Your Telegram id is `%d`. Ask the gate's administrator to run "+
			"`assent pair NAME`, then open the link that it prints.", m.who.TelegramID))
	case command != nil:
		return command.run(m, ctx)
	case name != "":
		m.say("I have no such command. /help lists those that I have.")
	case m.config.Agent != nil:
		return m.converse(ctx)
	default:
		m.say("I only ask for approvals, and pass no messages on. Tap a card's button to decide it, " +
			"or reply to the card with `/deny REASON`. /help has the rest.")
	}
	return nil
}

// parseCommand reads a command at the very start of a message, and says whether it named this bot.
// The name is empty for another bot's command, and for text that is not the sender's own.
func parseCommand(m *gotgbot.Message, username string) (name, args string, addressed bool) {
	if quoted(m) {
		return "", "", false
	}
	for _, entity := range m.Entities {
		// A command is ASCII, so its length in UTF-16 units is its length in bytes.
		if entity.Type != "bot_command" || entity.Offset != 0 || entity.Length < 2 || entity.Length > int64(len(m.Text)) {
			continue
		}
		name, bot, addressed := strings.Cut(m.Text[1:entity.Length], "@")
		if !addressed || strings.EqualFold(bot, username) {
			return strings.ToLower(name), strings.TrimSpace(m.Text[entity.Length:]), addressed
		}
	}
	return "", "", false
}

func (m message) sender() directory.Caller {
	who := m.who
	who.Chat = m.chat
	return who
}

// say answers with the gate's own sentences.
func (m message) say(sentences string) { m.answer(prose(new(card.Text), sentences)) }

func (m message) answer(text *card.Text) { m.send(messageOf(text), 0) }

// send writes in the topic that the message came from.
func (m message) send(reply card.Message, replyTo int64) {
	to := placeOf(m.raw)
	m.delivery.Post(delivery.Reply{ChatID: to.ID, Stranger: m.stranger, Call: func(ctx context.Context) error {
		_, err := m.client.Send(ctx, to, reply, replyTo)
		return err
	}})
}

func messageOf(text *card.Text) card.Message {
	return card.Message{Text: text.String(), Spans: text.Spans()}
}

// prose adds the gate's own sentences, with what stands between backticks as code.
func prose(text *card.Text, sentences string) *card.Text {
	for i, part := range strings.Split(sentences, "`") {
		if i%2 == 0 {
			text.Plain(part)
		} else {
			text.Code(part)
		}
	}
	return text
}
