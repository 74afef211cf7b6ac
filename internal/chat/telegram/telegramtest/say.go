package telegramtest

import "strings"

// Said is a person's message, and the update that carries it: 0 if the bot does not hear it.
type Said struct {
	Message
	Update UpdateID
}

// SayOption changes how a message is sent.
type SayOption func(*Chat, *record)

// InTopic posts in a forum's topic.
func InTopic(topic int64) SayOption {
	return func(c *Chat, m *record) {
		require(topic == 0 || c.topics[topic], "chat %d has no topic %d", c.ID(), topic)
		m.Topic = topic
	}
}

// ReplyTo answers a message, in that message's topic.
func ReplyTo(messageID int64) SayOption {
	return func(c *Chat, m *record) { m.ReplyTo, m.Topic = messageID, c.mustFind(messageID).Topic }
}

// Formatted gives the text the formatting that an app makes of marks such as ** and `.
func Formatted(entities ...Entity) SayOption {
	return func(_ *Chat, m *record) {
		rendered, err := Render(m.Text, entities)
		require(err == nil, "nobody can send this formatting: %v", err)
		m.Rendered = rendered
	}
}

// ForwardedFrom marks the text as another user's.
func ForwardedFrom(author User) SayOption {
	return func(_ *Chat, m *record) { m.forwardedFrom = &author }
}

// ViaBot marks the text as an inline bot's.
func ViaBot(bot User) SayOption {
	return func(_ *Chat, m *record) { m.viaBot = &bot }
}

// Anonymously posts as the group itself, under the account that all anonymous administrators share.
func Anonymously() SayOption {
	return func(c *Chat, m *record) {
		m.From = User{ID: 1087968824, IsBot: true, FirstName: "Group", Username: "GroupAnonymousBot"}
		m.senderChat = &c.info
	}
}

// AsChannel posts in a channel's name, under the account that all such posts share.
func AsChannel(id int64, title string) SayOption {
	return func(_ *Chat, m *record) {
		m.From = User{ID: 136817688, IsBot: true, FirstName: "Channel", Username: "Channel_Bot"}
		m.senderChat = &wireChat{ID: id, Type: "channel", Title: title}
	}
}

// Say posts a message, cleaned and with automatic entities such as bot_command.
func (c *Chat) Say(from User, text string, options ...SayOption) Said {
	s := c.server
	s.mu.Lock()
	defer s.unlockAndNotify()
	require(c.info.Type != private || from.ID == c.ID(), "user %d is not in private chat %d", from.ID, c.ID())
	require(c.upgradedTo == 0, "chat %d has become %d", c.ID(), c.upgradedTo)
	m := &record{Message: Message{From: from, Rendered: typed(text)}}
	for _, option := range options {
		option(c, m)
	}
	s.users[from.ID] = from
	c.add(m)
	return c.announce("message", m)
}

// Edit changes a person's message, which reaches the bot as edited_message.
func (c *Chat) Edit(messageID int64, text string) Said {
	c.server.mu.Lock()
	defer c.server.unlockAndNotify()
	m := c.mustFind(messageID)
	require(!m.FromBot(), "only the bot can edit its message %d", messageID)
	m.Rendered, m.editDate = typed(text), c.server.now().Unix()
	m.Edits++
	return c.announce("edited_message", m)
}

func typed(text string) Rendered {
	rendered, err := Render(text, nil)
	require(err == nil, "nobody can send this text: %v", err)
	return rendered
}

func (c *Chat) announce(kind string, m *record) Said {
	said := Said{Message: m.Message}
	if c.botHears(m) {
		said.Update = c.server.push(kind, c.wire(m))
	}
	return said
}

// botHears applies privacy mode.
func (c *Chat) botHears(m *record) bool {
	if c.status == kicked {
		return false
	}
	if c.info.Type == private || c.status == administrator || c.server.opts.NoPrivacy {
		return true
	}
	if parent := c.find(m.ReplyTo); parent != nil && parent.FromBot() || m.viaBot != nil && m.viaBot.ID == BotID {
		return true
	}
	if len(m.Auto) == 0 || m.Auto[0].Type != "bot_command" || m.Auto[0].Offset != 0 {
		return false
	}
	if _, name, addressed := strings.Cut(m.Auto[0].In(m.Text), "@"); addressed {
		return strings.EqualFold(name, BotUsername)
	}
	return c.lastBot == BotID
}
