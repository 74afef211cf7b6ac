package slacktest

import (
	"slices"
	"strings"
)

type user struct{ id, name, team string }

type channel struct {
	id         string
	dmWith     string // the user, if this is a DM with the bot
	private    bool
	shared     bool
	archived   bool
	withoutBot bool
	left       []string // the users who are no members
}

// ChannelOption makes a channel differ from a public one that the bot is a member of.
type ChannelOption int

// The options of AddChannel.
const (
	Private    ChannelOption = iota + 1 // hidden from those who are no members
	Shared                              // shared through Slack Connect: every outsider is a member
	WithoutBot                          // the bot has not been invited
)

// DefaultScopes returns the scopes that the bot token starts with.
func DefaultScopes() []string {
	return []string{
		"chat:write", "commands", "files:write", "files:read", "im:write",
		"channels:read", "groups:read", "app_mentions:read", "im:history",
	}
}

// SetScopes replaces the bot token's scopes. They govern events and the command as well as methods.
func (s *Server) SetScopes(scopes ...string) {
	s.mu.Lock()
	defer s.unlockAndNotify()
	s.scopes = slices.Clone(scopes)
}

// AddUser adds a person to the app's workspace, as a member of every channel.
func (s *Server) AddUser(id, name string) { s.AddOutsider(Team, id, name) }

// AddOutsider adds a person from another workspace, as a member of every Shared channel.
func (s *Server) AddOutsider(team, id, name string) {
	s.mu.Lock()
	defer s.unlockAndNotify()
	s.users[id] = user{id: id, name: name, team: team}
}

// AddChannel adds a channel. Without options it is public, and the bot is a member.
func (s *Server) AddChannel(id string, options ...ChannelOption) {
	s.mu.Lock()
	defer s.unlockAndNotify()
	s.channels[id] = &channel{
		id:         id,
		private:    slices.Contains(options, Private),
		shared:     slices.Contains(options, Shared),
		withoutBot: slices.Contains(options, WithoutBot),
	}
}

// RemoveBot takes the bot out of a channel.
func (s *Server) RemoveBot(channelID string) {
	s.changeChannel(channelID, func(c *channel) { c.withoutBot = true })
}

// InviteBot makes the bot a member of a channel.
func (s *Server) InviteBot(channelID string) {
	s.changeChannel(channelID, func(c *channel) { c.withoutBot = false })
}

// RemoveUser takes a person out of a channel, so that chat.postEphemeral cannot reach them there.
func (s *Server) RemoveUser(channelID, userID string) {
	s.changeChannel(channelID, func(c *channel) { c.left = append(c.left, userID) })
}

// Archive makes a channel refuse posts and edits.
func (s *Server) Archive(channelID string) {
	s.changeChannel(channelID, func(c *channel) { c.archived = true })
}

// DM returns the id of a person's DM with the bot.
func (s *Server) DM(userID string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.openDM(s.mustUser(userID)).id
}

func (s *Server) changeChannel(id string, change func(*channel)) {
	s.mu.Lock()
	defer s.unlockAndNotify()
	change(s.mustChannel(id))
}

func (s *Server) openDM(with user) *channel {
	id := "D" + with.id
	if s.channels[id] == nil {
		s.channels[id] = &channel{id: id, dmWith: with.id, shared: with.team != Team}
	}
	return s.channels[id]
}

func (s *Server) mustUser(id string) user {
	found, ok := s.users[id]
	if !ok {
		s.failScene("no user %q: add them first", id)
	}
	return found
}

func (s *Server) mustChannel(id string) *channel {
	if s.channels[id] == nil {
		s.failScene("no channel %q: add it first", id)
	}
	return s.channels[id]
}

func (s *Server) hasScope(scope string) bool { return slices.Contains(s.scopes, scope) }

func (c *channel) hasMember(u user) bool {
	if c.dmWith != "" {
		return c.dmWith == u.id
	}
	if slices.Contains(c.left, u.id) {
		return false
	}
	return u.team == Team || c.shared
}

// name is the channel's name in presses and commands, which hide that of a private one.
func (c *channel) name() string {
	switch {
	case c.dmWith != "":
		return "directmessage"
	case c.private:
		return "privategroup"
	}
	return strings.ToLower(c.id)
}
