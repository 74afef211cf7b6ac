package telegramtest

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Chat types, and the bot's standing in a chat.
const (
	private    = "private"
	group      = "group"
	supergroup = "supergroup"

	member        = "member"
	administrator = "administrator"
	kicked        = "kicked"
)

// Chat is a conversation that the bot starts out as a member of.
type Chat struct {
	server *Server
	info   wireChat
	topics map[int64]bool

	status     string
	upgradedTo int64
	messages   []*record
	lastID     int64
	lastBot    int64     // the last bot to post
	restedAt   time.Time // when a full burst is allowed again
	perMinute  window
}

// NewUser makes an account known to the bot, which may not write to it before [Server.Private].
// The username may be empty.
func (s *Server) NewUser(id int64, firstName, username string) User {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users[id] = User{ID: id, FirstName: firstName, Username: username}
	return s.users[id]
}

// Private returns the user's chat with the bot, opening it if need be. Its id is the user's.
func (s *Server) Private(u User) *Chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.chats[u.ID]; c != nil {
		return c
	}
	return s.newChat(wireChat{ID: u.ID, Type: private, FirstName: u.FirstName, Username: u.Username})
}

// NewGroup makes a basic group. Real ids are negative, such as -4001.
func (s *Server) NewGroup(id int64, title string) *Chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.newChat(wireChat{ID: id, Type: group, Title: title})
}

// NewSupergroup makes a supergroup. Real ids are below -10^12, such as -1000000004001.
func (s *Server) NewSupergroup(id int64, title string) *Chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.newChat(wireChat{ID: id, Type: supergroup, Title: title})
}

// NewForum makes a supergroup with the given topics beside General. Topic ids start at 2.
func (s *Server) NewForum(id int64, title string, topics ...int64) *Chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.newChat(wireChat{ID: id, Type: supergroup, Title: title, IsForum: true})
	c.lastID = 1
	for _, topic := range topics {
		require(topic > 1, "a topic's id starts at 2, not %d", topic)
		c.topics[topic], c.lastID = true, max(c.lastID, topic)
	}
	return c
}

// Chat returns the chat with this id, or nil.
func (s *Server) Chat(id int64) *Chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.chats[id]
}

func (s *Server) newChat(info wireChat) *Chat {
	require(s.chats[info.ID] == nil, "chat %d exists already", info.ID)
	require(info.ID != 0 && (info.ID > 0) == (info.Type == private), "%d is no id for a %s chat: only users' ids are positive", info.ID, info.Type)
	c := &Chat{server: s, info: info, topics: map[int64]bool{}, status: member, perMinute: window{limit: groupPerMinute, span: time.Minute}}
	s.chats[info.ID] = c
	return c
}

// ID is the chat's chat_id.
func (c *Chat) ID() int64 { return c.info.ID }

// RemoveBot blocks the bot in a private chat, and kicks it from a group. Its calls there then get 403.
func (c *Chat) RemoveBot(by User) UpdateID { return c.setStatus(by, kicked) }

// AddBot unblocks the bot, or adds it to the group again as a plain member.
func (c *Chat) AddBot(by User) UpdateID { return c.setStatus(by, member) }

// SetAdmin makes the bot an administrator of the group, so that it hears every message there.
func (c *Chat) SetAdmin(by User) UpdateID {
	require(c.info.Type != private, "a private chat has no administrators")
	return c.setStatus(by, administrator)
}

func (c *Chat) setStatus(by User, status string) UpdateID {
	s := c.server
	s.mu.Lock()
	defer s.unlockAndNotify()
	old := c.status
	if old == status {
		return 0
	}
	c.status = status
	return s.push("my_chat_member", wireMemberUpdate{
		Chat: c.info, From: by, Date: s.now().Unix(), Old: wireMember{old, botUser()}, New: wireMember{status, botUser()},
	})
}

// Upgrade turns a basic group into a supergroup with a new id and no messages. Each of the two gets
// a service message, and the update returned is the later. Calls to the old id then fail, naming the new one.
func (c *Chat) Upgrade(by User, newID int64) (*Chat, UpdateID) {
	s := c.server
	s.mu.Lock()
	defer s.unlockAndNotify()
	require(c.info.Type == group && c.upgradedTo == 0, "chat %d is not a basic group", c.ID())
	next := s.newChat(wireChat{ID: newID, Type: supergroup, Title: c.info.Title})
	next.status, c.upgradedTo = c.status, newID
	if c.status == kicked {
		return next, 0
	}
	date := s.now().Unix()
	s.push("message", wireMessage{ID: c.nextID(), From: by, Chat: c.info, Date: date, MigrateTo: newID})
	return next, s.push("message", wireMessage{ID: next.nextID(), From: by, Chat: next.info, Date: date, MigrateFrom: c.ID()})
}

// Delete removes a message. As on Telegram, the bot is not told.
func (c *Chat) Delete(messageID int64) {
	c.server.mu.Lock()
	defer c.server.unlockAndNotify()
	c.mustFind(messageID).deleted = true
}

func (c *Chat) nextID() int64 {
	c.lastID++
	return c.lastID
}

func (c *Chat) add(m *record) {
	m.Chat, m.ID, m.date = c.ID(), c.nextID(), c.server.now().Unix()
	if parent := c.find(m.ReplyTo); parent != nil {
		m.thread = cmp.Or(parent.thread, parent.ID)
	}
	if m.From.IsBot && m.senderChat == nil {
		c.lastBot = m.From.ID
	}
	c.messages = append(c.messages, m)
}

// find returns nil for a message that is unknown or deleted.
func (c *Chat) find(id int64) *record {
	i, found := slices.BinarySearchFunc(c.messages, id, func(m *record, id int64) int { return cmp.Compare(m.ID, id) })
	if !found || c.messages[i].deleted {
		return nil
	}
	return c.messages[i]
}

func (c *Chat) mustFind(id int64) *record {
	m := c.find(id)
	require(m != nil, "chat %d has no message %d", c.ID(), id)
	return m
}

// require panics when a caller sets an impossible scene.
func require(possible bool, format string, args ...any) {
	if !possible {
		panic("telegramtest: " + fmt.Sprintf(format, args...))
	}
}
