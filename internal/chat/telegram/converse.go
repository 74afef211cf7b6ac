package telegram

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/store"
)

const (
	sessionPrefix = "session:"
	listedTitle   = 60
	noAgent       = "No agent is set up to talk with here. The gate's administrator can add one under `[chat]` in `assent.toml`."
)

// spokenTo reports whether a message that is no command of this bot's mentions it or answers it.
// The text is without a mention at its start.
func (b *Bot) spokenTo(m *gotgbot.Message) (text string, addressed bool) {
	text = m.Text
	units := utf16.Encode([]rune(m.Text))
	for _, entity := range m.Entities {
		switch start, end := entity.Offset, entity.Offset+entity.Length; {
		case start < 0 || end < start || end > int64(len(units)):
		case entity.Type == "bot_command" && start == 0:
			return "", false // another bot's, or not the sender's own
		case entity.Type == "mention" && strings.EqualFold(string(utf16.Decode(units[start:end])), "@"+b.username):
			if addressed = true; start == 0 {
				text = strings.TrimLeft(string(utf16.Decode(units[end:])), ",: \n")
			}
		}
	}
	answered := m.ReplyToMessage
	answersBot := answered != nil && answered.From != nil && answered.From.Id == b.client.id && answered.ForumTopicCreated == nil
	return text, (addressed || answersBot) && !quoted(m)
}

// quoted reports whether a message's words are someone else's.
func quoted(m *gotgbot.Message) bool {
	return m.ForwardOrigin != nil || m.ViaBot != nil || m.IsAutomaticForward
}

func hasMedia(m *gotgbot.Message) bool {
	return m.Caption != "" || len(m.Photo) > 0 || m.Document != nil || m.Voice != nil || m.Audio != nil || m.Video != nil
}

func (m message) conversation() store.Conversation {
	return store.Conversation{Chat: m.chat, Speaker: m.who.TelegramID}
}

// turnsSubject is what /stop has the last word on.
func (m message) turnsSubject() string { return fmt.Sprintf("turns:%s:%d", m.chat, m.who.TelegramID) }

func (m message) converse(ctx context.Context) error {
	switch {
	case quoted(m.raw):
		m.say("Those are someone else's words, so I did not pass them on. Write to the agent yourself.")
		return nil
	case m.args == "":
		m.say("I pass only text on to the agent. Write what you would like it to do.")
		return nil
	}
	ahead, err := m.config.Agent.Take(m.inOrder(ctx, "", m.turnsSubject()), turn.Message{
		Conversation: m.conversation(), Position: m.id, Thread: placeOf(m.raw).Topic, ID: m.raw.MessageId, Text: m.args,
	})
	if err == nil && ahead > 0 {
		m.say(fmt.Sprintf("Queued. Your turns ahead of it: %d. /stop drops them all.", ahead))
	}
	return err
}

// stopTurn reaches only the sender's own conversation. A running turn says itself that it has stopped.
func (m message) stopTurn(ctx context.Context) error {
	const onACard = "As a reply to a pending card, /stop denies it and stops that agent's session."
	if m.config.Agent == nil {
		m.say(onACard)
		return nil
	}
	found, err := m.config.Agent.Stop(m.inOrder(ctx, m.turnsSubject(), ""), m.conversation(), m.id)
	switch {
	case err != nil:
	case found.Queued > 0:
		m.say(fmt.Sprintf("Waiting messages dropped: %d", found.Queued))
	case !found.Running:
		m.say("You have no turn running here. " + onACard)
	}
	return err
}

func (m message) newSession(ctx context.Context) error {
	if m.config.Agent == nil {
		m.say(noAgent)
		return nil
	}
	err := m.config.Agent.NewSession(m.inOrder(ctx, "current:"+m.turnsSubject(), ""), m.conversation())
	if err == nil {
		m.say("New session. Your next message starts it, and /sessions leads back to earlier ones.")
	}
	return err
}

func (m message) sessions(ctx context.Context) error {
	if m.config.Agent == nil {
		m.say(noAgent)
		return nil
	}
	list, err := m.sessionList(ctx, m.conversation())
	if err == nil {
		m.send(list, m.raw.MessageId)
	}
	return err
}

// sessionList keeps to the order in which sessions began, so that a switch moves only the mark.
func (b *Bot) sessionList(ctx context.Context, c store.Conversation) (card.Message, error) {
	sessions, err := b.config.Agent.Sessions(ctx, c)
	if err != nil || len(sessions) == 0 {
		return messageOf(new(card.Text).Plain("You have no session here yet. Your first message starts one.")), err
	}
	current := sessions[0].ID
	slices.SortFunc(sessions, func(a, b store.ChatSession) int { return int(b.ID - a.ID) })
	text := new(card.Text).Bold("Your sessions here")
	var buttons []card.Button
	for i, session := range sessions {
		if describeSession(text.Plain(fmt.Sprintf("\n%d. ", i+1)), session); session.ID == current {
			text.Plain(" ← current")
		} else {
			buttons = append(buttons, card.Button{Label: fmt.Sprintf("Switch to %d", i+1), Data: fmt.Sprint(sessionPrefix, session.ID)})
		}
	}
	list := messageOf(text)
	list.Buttons = slices.Collect(slices.Chunk(buttons, 3))
	return list, nil
}

func describeSession(text *card.Text, session store.ChatSession) {
	if session.Title == "" {
		text.Plain("(no message yet)")
	}
	text.Code(clipped(strings.Join(strings.Fields(session.Title), " "), listedTitle))
}

func parseSessionButton(data string) (id int64, ok bool) {
	number, ok := strings.CutPrefix(data, sessionPrefix)
	id, err := strconv.ParseInt(number, 10, 64)
	return id, ok && err == nil
}

func (p press) switchSession(ctx context.Context, id int64) error {
	c := store.Conversation{Chat: subjectOf(p.chat), Speaker: p.who.TelegramID}
	switch err := p.config.Agent.Switch(p.once(ctx), c, id); approval.CodeOf(err) {
	case approval.CodeNotEnrolled, approval.CodeWrongChat, api.CodeNotYours:
		p.toast(p.id, verdict(approval.CodeOf(err)))
		return nil
	default:
		if err != nil {
			return err
		}
	}
	p.toast(p.id, toastSwitched)
	if slices.Contains(p.ownButtons(p.message), p.data) {
		p.delivery.Post(delivery.Reply{ChatID: p.chat.ID, Call: func(ctx context.Context) error {
			list, err := p.sessionList(ctx, c)
			if err != nil {
				return err
			}
			return p.client.Edit(ctx, p.chat.ID, p.messageID, list)
		}})
	}
	return nil
}

func (m message) describeConversation(ctx context.Context, text *card.Text) error {
	if m.config.Agent == nil {
		return nil
	}
	sessions, err := m.config.Agent.Sessions(ctx, m.conversation())
	if err != nil {
		return err
	}
	activity, err := m.config.Agent.Activity(ctx, m.conversation())
	if len(sessions) > 0 {
		describeSession(text.Plain("\nYour session: ").Code(sessions[0].Name).Plain(" · "), sessions[0])
	}
	if activity.Running {
		text.Plain("\nA turn of yours is running.")
	} else {
		text.Plain("\nNo turn of yours is running.")
	}
	if activity.Queued > 0 {
		text.Plain(fmt.Sprintf(" Messages waiting: %d", activity.Queued))
	}
	return err
}
