package slacktest

import (
	"regexp"
	"slices"
)

const maxUpdateText = 4000

var tsPattern = regexp.MustCompile(`^\d+\.\d{6}$`)

func (s *Server) postMessage(p params) (object, *refusal) {
	d, refused := s.readDraft(p)
	if refused != nil {
		return nil, refused
	}
	channelID := p["channel"]
	if person, ok := s.users[channelID]; ok {
		channelID = s.openDM(person).id
	}
	thread, refused := s.checkDestination(channelID, p["thread_ts"])
	if refused != nil {
		return nil, refused
	}
	m := s.addMessage(Message{Channel: channelID, ThreadTS: thread, User: BotUser}, d)
	return object{"channel": channelID, "ts": m.TS, "message": m.wire()}, nil
}

func (s *Server) postEphemeral(p params) (object, *refusal) {
	d, refused := s.readDraft(p)
	if refused != nil {
		return nil, refused
	}
	thread, refused := s.checkDestination(p["channel"], p["thread_ts"])
	if refused != nil {
		return nil, refused
	}
	person, known := s.users[p["user"]]
	if !known || !s.channels[p["channel"]].hasMember(person) {
		return nil, refuse("user_not_in_channel")
	}
	m := s.addMessage(Message{Channel: p["channel"], ThreadTS: thread, User: BotUser, OnlyFor: person.id}, d)
	return object{"message_ts": m.TS}, nil
}

func (s *Server) updateMessage(p params) (object, *refusal) {
	m, refused := s.editableMessage(p["channel"], p["ts"])
	if refused != nil {
		return nil, refused
	}
	if n := length(p["text"]); n > maxUpdateText {
		return nil, malformed("msg_too_long", "text of %d characters; an update takes %d", n, maxUpdateText)
	}
	d, refused := s.readDraft(updateParams(p, m))
	if refused != nil {
		return nil, refused
	}
	if hasRichText(m.source.blocks) && len(d.source.blocks) > 0 && !hasRichText(d.source.blocks) {
		return nil, malformed("block_mismatch", "rich text cannot be replaced with other blocks")
	}
	s.editMessage(m, d)
	return object{"channel": m.Channel, "ts": m.TS, "text": m.source.text, "message": m.wire()}, nil
}

// updateParams applies the rules by which an update differs from a post. Text without blocks
// removes the old blocks, but blocks without text keep the old text. The flags of the post are
// forgotten, and those for unfurling and mrkdwn cannot be given again.
func updateParams(p params, old *Message) params {
	merged := params{"parse": "client"}
	if p["blocks"] != "" {
		merged["text"] = old.source.text
	}
	for _, key := range []string{"text", "blocks", "attachments", "markdown_text", "parse", "link_names"} {
		if p[key] != "" {
			merged[key] = p[key]
		}
	}
	return merged
}

func (s *Server) editableMessage(channelID, ts string) (*Message, *refusal) {
	if !tsPattern.MatchString(ts) {
		return nil, malformed("message_not_found", "%q is not a ts", ts)
	}
	if _, refused := s.writableChannel(channelID); refused != nil {
		if refused.code == "is_archived" {
			return nil, refuse("is_inactive")
		}
		return nil, refused
	}
	m := s.findMessage(channelID, ts)
	if m == nil || m.OnlyFor != "" {
		return nil, refuse("message_not_found")
	}
	if !m.FromBot() {
		return nil, refuse("cant_update_message")
	}
	return m, nil
}

// checkDestination checks that the bot may post in a channel, and returns the thread to post in.
func (s *Server) checkDestination(channelID, threadTS string) (string, *refusal) {
	if _, refused := s.writableChannel(channelID); refused != nil {
		return "", refused
	}
	return s.findThread(channelID, threadTS)
}

// findThread returns the thread that a reply lands in: none, if its parent is gone.
func (s *Server) findThread(channelID, threadTS string) (string, *refusal) {
	if threadTS == "" {
		return "", nil
	}
	if !tsPattern.MatchString(threadTS) {
		return "", malformed("invalid_thread_ts", "%q is not a ts", threadTS)
	}
	parent := s.findMessage(channelID, threadTS)
	if parent == nil || parent.OnlyFor != "" {
		return "", nil
	}
	if parent.ThreadTS != "" {
		return "", malformed("invalid_thread_ts", "%s is a reply; name its parent", threadTS)
	}
	return threadTS, nil
}

func hasRichText(blocks []object) bool {
	return slices.ContainsFunc(blocks, func(block object) bool { return block["type"] == "rich_text" })
}
