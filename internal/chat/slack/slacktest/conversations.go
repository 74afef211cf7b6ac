package slacktest

import "strings"

func (s *Server) openConversation(p params) (object, *refusal) {
	if p["users"] == BotUser {
		return nil, refuse("cannot_dm_bot")
	}
	with, known := s.users[p["users"]]
	if !known {
		return nil, refuse("user_not_found")
	}
	return object{"channel": object{"id": s.openDM(with).id}}, nil
}

func (s *Server) conversationInfo(p params) (object, *refusal) {
	c, refused := s.visibleChannel(p["channel"])
	if refused != nil {
		return nil, refused
	}
	info := object{"id": c.id, "is_archived": c.archived, "is_shared": c.shared, "is_ext_shared": c.shared}
	scope := "channels:read"
	if c.private {
		scope = "groups:read"
	}
	if c.dmWith != "" {
		scope = "im:read"
		info["is_im"] = true
		info["user"] = c.dmWith
	} else {
		info["name"] = strings.ToLower(c.id)
		info["is_channel"] = true
		info["is_private"] = c.private
		info["is_member"] = !c.withoutBot
	}
	if refused := s.checkScope(scope); refused != nil {
		return nil, refused
	}
	return object{"channel": info}, nil
}

// visibleChannel finds a channel that the bot may know of: any but a private one that it is not in.
func (s *Server) visibleChannel(id string) (*channel, *refusal) {
	c := s.channels[id]
	if c == nil || c.private && c.withoutBot {
		return nil, refuse("channel_not_found")
	}
	return c, nil
}

// writableChannel finds a channel that the bot may post in.
func (s *Server) writableChannel(id string) (*channel, *refusal) {
	c, refused := s.visibleChannel(id)
	switch {
	case refused != nil:
		return nil, refused
	case c.archived:
		return nil, refuse("is_archived")
	case c.withoutBot:
		return nil, refuse("not_in_channel")
	}
	return c, nil
}
