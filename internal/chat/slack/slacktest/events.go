package slacktest

import "strings"

// SayOption makes a message one that no person typed just now.
type SayOption func(event object)

// AsEdit makes the event the one that Slack sends again when a mention is edited.
func AsEdit() SayOption {
	return func(event object) { event["edited"] = object{"user": event["user"], "ts": event["ts"]} }
}

// WithFile attaches a file, which gives the event the subtype file_share.
func WithFile() SayOption { return func(event object) { event["subtype"] = "file_share" } }

// AlsoToChannel shows a reply in a thread outside it too, which gives the event the subtype thread_broadcast.
func AlsoToChannel() SayOption { return func(event object) { event["subtype"] = "thread_broadcast" } }

// AsBot posts as another app's bot user: the event has a bot_id and no subtype. A post made with a
// person's own token looks the same, with that person as its user.
func AsBot() SayOption {
	return func(event object) {
		event["bot_id"] = "B0OTHER"
		event["app_id"] = "A0OTHER"
	}
}

// AsWorkflow posts from a workflow that the user started: the event has their id, a bot_id, and the
// subtype bot_message.
func AsWorkflow() SayOption {
	return func(event object) {
		event["bot_id"] = "B0WORKFLOW"
		event["subtype"] = "bot_message"
	}
}

// Mention posts "@bot text" in a channel, in a thread unless threadTS is empty. The app gets an
// app_mention if the bot is a member and has app_mentions:read. The text is as typed: Slack escapes
// it, and brackets its addresses and @names.
func (s *Server) Mention(userID, channelID, threadTS, text string, options ...SayOption) *Delivery {
	s.mu.Lock()
	defer s.unlockAndNotify()
	c := s.mustChannel(channelID)
	if c.dmWith != "" {
		s.failScene("Slack sends no app_mention from a DM: use Say")
	}
	d := s.typedDraft(text)
	d.source.text = strings.TrimSpace("<@" + BotUser + "> " + d.source.text)
	d.content.Text = strings.TrimSpace("@assent " + d.content.Text)
	d.content.Mentions = appendNew(d.content.Mentions, BotUser)
	m, event := s.addTypedMessage(s.mustUser(userID), c, threadTS, d, options)
	event["type"] = "app_mention"
	return s.sendEvent(m, event, !c.withoutBot && s.hasScope("app_mentions:read"))
}

// Say posts text in a person's DM with the bot. The app gets a message event if it has im:history.
func (s *Server) Say(userID, text string, options ...SayOption) *Delivery {
	return s.SayInThread(userID, "", text, options...)
}

// SayInThread is Say as a reply in a thread of the DM.
func (s *Server) SayInThread(userID, threadTS, text string, options ...SayOption) *Delivery {
	s.mu.Lock()
	defer s.unlockAndNotify()
	by := s.mustUser(userID)
	m, event := s.addTypedMessage(by, s.openDM(by), threadTS, s.typedDraft(text), options)
	event["channel_type"] = "im"
	return s.sendEvent(m, event, s.hasScope("im:history"))
}

// typedDraft reads text as Slack does when a person types it.
func (s *Server) typedDraft(text string) draft {
	r := renderer{server: s}
	stored, seen := r.mrkdwn(escape(text), parsing{urls: true, names: true})
	r.content.Text = seen
	return draft{content: r.content, source: source{text: stored}}
}

// addTypedMessage stores a person's message, and returns it with the event that tells of it.
func (s *Server) addTypedMessage(by user, c *channel, threadTS string, d draft, options []SayOption) (*Message, object) {
	if thread, _ := s.findThread(c.id, threadTS); thread != threadTS {
		s.failScene("no message %s in %s that can start a thread", threadTS, c.id)
	}
	m := s.addMessage(Message{Channel: c.id, ThreadTS: threadTS, User: by.id}, d)
	event := m.wire()
	event["team"] = by.team
	if parent := s.findMessage(c.id, threadTS); parent != nil {
		event["parent_user_id"] = parent.User
	}
	if c.shared {
		event["user_team"] = by.team
		event["source_team"] = by.team
	}
	for _, option := range options {
		option(event)
	}
	return m, event
}

// echoInDM tells the app of its own post or edit, if that was in a DM.
func (s *Server) echoInDM(m *Message, event object) {
	if s.channels[m.Channel].dmWith != "" && m.OnlyFor == "" {
		event["channel_type"] = "im"
		s.sendEvent(m, event, s.hasScope("im:history"))
	}
}

// sendEvent wraps an event about a message, and sends it if the app is subscribed. The team_id
// around an event is the app's workspace, whoever wrote the message.
func (s *Server) sendEvent(m *Message, event object, subscribed bool) *Delivery {
	event["channel"] = m.Channel
	event["event_ts"] = event["ts"]
	d := s.newDelivery("events_api", object{
		"type": "event_callback", "event": event, "event_id": s.newID("Ev"), "event_time": s.now().Unix(),
		"team_id": Team, "api_app_id": App, "is_ext_shared_channel": s.channels[m.Channel].shared,
		"authorizations": []object{{"team_id": Team, "user_id": BotUser, "is_bot": true}},
	})
	d.Message = *m
	if subscribed {
		d.send()
		d.startRetries()
	}
	return d
}
