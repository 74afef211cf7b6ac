package slacktest

import (
	"fmt"
	"slices"
	"strings"
)

// Message is a snapshot of a message.
type Message struct {
	Content

	Channel  string
	TS       string
	ThreadTS string // the parent's TS, for a reply in a thread
	User     string // the author
	OnlyFor  string // the one person who sees it, if it is ephemeral
	File     string // the id of the file that it shares, if any

	Previews []string  // the addresses that Slack has fetched for it, through all its edits
	Edits    int       // how often it was changed
	History  []Content // what it showed before each edit, oldest first

	source source
}

// source is a message's content as Slack stores it and sends it back: escaped, and with block ids.
type source struct {
	text   string
	blocks []object
}

// FromBot reports whether the emulated app posted the message.
func (m Message) FromBot() bool { return m.User == BotUser }

// Button returns the first button whose label contains label.
func (m Message) Button(label string) (Button, bool) {
	for _, b := range m.Buttons {
		if strings.Contains(b.Label, label) {
			return b, true
		}
	}
	return Button{}, false
}

// String describes the message on one line.
func (m Message) String() string {
	line := fmt.Sprintf("%s %s by %s", m.Channel, m.TS, m.User)
	if m.OnlyFor != "" {
		line += " for " + m.OnlyFor
	}
	line += fmt.Sprintf(": %q", m.Text)
	for _, b := range m.Buttons {
		line += " [" + b.Label + "]"
	}
	return line
}

// Delete removes a message, as an administrator can. The app is not told.
func (s *Server) Delete(m Message) {
	s.mu.Lock()
	defer s.unlockAndNotify()
	s.deleteMessage(s.findMessage(m.Channel, m.TS))
}

func (s *Server) deleteMessage(m *Message) {
	s.messages = slices.DeleteFunc(s.messages, func(other *Message) bool { return other == m })
}

func (s *Server) findMessage(channelID, ts string) *Message {
	for _, m := range s.messages {
		if m.Channel == channelID && m.TS == ts {
			return m
		}
	}
	return nil
}

// newTS returns a timestamp later than all before. It ends in zeros, which a float would lose.
func (s *Server) newTS() string {
	s.lastTS = max(s.now().UnixMicro()/100*100, s.lastTS+100)
	return fmt.Sprintf("%d.%06d", s.lastTS/1e6, s.lastTS%1e6)
}

// addMessage stores a new message with the content of a draft.
func (s *Server) addMessage(m Message, d draft) *Message {
	m.TS = s.newTS()
	m.Content = d.content
	m.source = d.source
	if d.unfurls {
		m.addPreviews(nil)
	}
	s.messages = append(s.messages, &m)
	if m.FromBot() {
		s.echoInDM(&m, m.wire())
	}
	return &m
}

// editMessage gives a message the content of a draft.
func (s *Server) editMessage(m *Message, d draft) {
	previous, previousLinks := m.wire(), m.Links
	m.History = append(slices.Clone(m.History), m.Content)
	m.Edits++
	m.Content = d.content
	m.source = d.source
	if d.unfurls {
		m.addPreviews(previousLinks)
	}
	s.echoInDM(m, object{
		"type": "message", "subtype": "message_changed", "hidden": true,
		"ts": s.newTS(), "message": m.wire(), "previous_message": previous,
	})
}

// addPreviews records the fetch of each web link that is not among known.
func (m *Message) addPreviews(known []string) {
	if m.OnlyFor != "" {
		return
	}
	for _, link := range m.Links {
		if strings.HasPrefix(strings.ToLower(link), "http") && !slices.Contains(known, link) {
			m.Previews = appendNew(slices.Clone(m.Previews), link)
		}
	}
}

// wire is the message as it appears in answers and payloads.
func (m *Message) wire() object {
	wire := object{"type": "message", "ts": m.TS, "user": m.User, "text": m.source.text, "team": Team}
	if m.FromBot() {
		wire["bot_id"] = BotID
		wire["app_id"] = App
	}
	if m.ThreadTS != "" {
		wire["thread_ts"] = m.ThreadTS
	}
	if m.File != "" {
		wire["subtype"] = "file_share"
		wire["files"] = []object{{"id": m.File}}
	}
	if len(m.source.blocks) > 0 {
		wire["blocks"] = m.source.blocks
	}
	return wire
}
