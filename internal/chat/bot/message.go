package bot

import (
	"context"
	"fmt"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/delivery"
)

// message is something that a person said to the bot. Its chat is the one that it is about.
type message struct {
	event
	raw      chat.Message
	args     string // what follows a command, or else what is said to the agent
	answered answered
}

// Said implements chat.Host.
func (b *bot) Said(ctx context.Context, raw chat.Message) error {
	raw.Text, raw.Typed = withoutLoginCodes(raw.Text), withoutLoginCodes(raw.Typed)
	m := message{raw: raw, args: raw.Text}
	m.event = event{bot: b, id: raw.Event, from: raw.From, chat: b.withoutPrivateTopic(raw.Chat)}
	err := m.identify(ctx)
	if err != nil {
		return err
	}
	m.answered, err = m.findAnswered(ctx)
	if err != nil {
		return err
	}
	command, known := commandNamed(raw.Command)
	isReply := !known && m.repliesToRequest()
	switch {
	case !m.isPrivate() && !raw.Addressed && !known && !isReply:
		return nil // not meant for this bot
	case raw.Anonymous:
		m.say("I cannot tell who wrote that, because it was sent in the name of a group or channel. Send it as yourself.")
		_, err := m.denyUnenrolled(ctx)
		return faultOf(err)
	case !b.naming.IsOnePerson(raw.From.Account.ID), raw.Media && b.agent == nil && !isReply:
		return nil
	}

	switch {
	case (raw.Command == "start" || raw.Command == "bind") && m.args != "":
		err = m.pair(ctx)
	case isReply: // The gate authorises it, and knows a request's guest.
		err = m.replyToRequest(ctx)
	case m.stranger:
		err = m.answerStranger(ctx)
	case known:
		err = m.obey(ctx, command)
	case raw.Command != "":
		m.say("I have no such command. /help lists those that I have.")
	default:
		err = m.passToChatAgent(ctx)
	}
	if code := approval.CodeOf(err); code != "" && code != approval.CodeRepeated {
		m.say(err.Error())
	}
	return faultOf(err)
}

// obey turns an auditor's command away before it can count among the orders.
func (m message) obey(ctx context.Context, c command) error {
	onOwnChat := c.effect == changesChat && m.isPrivate()
	// The gate refuses a command on a card itself, and records that.
	onCard := c.effect == changesRequest && m.answered.requestID != ""
	if c.effect != changesNothing && !onOwnChat && !onCard {
		if err := m.person.RequireWriter(); err != nil {
			return err
		}
	}
	return c.run(m, ctx)
}

// answerStranger lets a guest deny their own request, and tells anyone else how to enrol.
func (m message) answerStranger(ctx context.Context) error {
	denied, err := m.denyUnenrolled(ctx)
	if denied || (err != nil && approval.CodeOf(err) != approval.CodeNotEnrolled) {
		return err
	}
	m.say(fmt.Sprintf("You are not enrolled. Your %s id is `%s`. Ask the gate's administrator to run "+
		"`assent pair NAME`, then use the link or the code that it prints.", m.naming.Title, m.from.Account.ID))
	return nil
}

func (m message) isPrivate() bool { return m.naming.IsPrivate(m.chat.ID) }

// reach is the places that a command is about.
func (m message) reach() approval.Reach {
	return approval.Reach{Place: m.chat, Topics: m.raw.InThreads}
}

// say answers with the gate's own sentences.
func (m message) say(sentences string) { m.answer(new(card.Text).Prose(sentences)) }

func (m message) answer(text *card.Text) { m.send(text.Message(), "") }

// sayInReply is say, tied to the message that it answers.
func (m message) sayInReply(sentences string) {
	m.send(new(card.Text).Prose(sentences).Message(), m.raw.ID)
}

// send answers privately if the service can, and otherwise in the topic that the message came from.
func (m message) send(reply card.Message, replyTo approval.MessageID) {
	if m.raw.Reply != nil {
		m.queueAnswer(m.stranger, func(ctx context.Context) error { return m.raw.Reply(ctx, reply) })
		return
	}
	m.delivery.Post(delivery.Reply{Chat: m.raw.Chat, Stranger: m.stranger, Call: func(ctx context.Context) error {
		_, err := m.service.Send(ctx, m.raw.Chat, reply, replyTo)
		return err
	}})
}
