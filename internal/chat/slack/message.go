package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"
	"unicode"

	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/util/lazy"
)

// decode reports whether a payload has the shape that the gate knows.
func (l *listener) decode(ctx context.Context, payload []byte, into any) bool {
	if err := json.Unmarshal(payload, into); err != nil {
		l.Log.WarnContext(ctx, "skipped a Slack payload of an unknown shape")
		return false
	}
	return true
}

// eventOf orders an event by when it happened.
func (l *listener) eventOf(id string, at time.Time) chat.Event {
	return chat.Event{Stream: Name + ":" + l.self.botID, ID: id, Position: at.UnixMicro()}
}

func userOf(team, id, handle string) chat.User {
	if handle == "" {
		return chat.User{Account: Account(team, id)}
	}
	return chat.User{Account: Account(team, id), Label: "@" + handle}
}

// threadOf is empty for a message that is not inside a thread, though it may have started one.
func threadOf(ts, threadTS string) string {
	if threadTS == ts {
		return ""
	}
	return threadTS
}

// readCommand splits text into a command's name, with or without its slash, and what follows.
func readCommand(text string) (name, args string) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "/")
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return cmp.Or(strings.ToLower(text[:end]), "help"), strings.TrimSpace(text[end:])
}

// slashCommand passes a use of the app's command to the host. Only its sender sees the answer.
func (l *listener) slashCommand(ctx context.Context, payload json.RawMessage, came arrival) (origin, error) {
	var in struct {
		TriggerID   string `json:"trigger_id"`
		TeamID      string `json:"team_id"`
		UserID      string `json:"user_id"`
		UserName    string `json:"user_name"`
		ChannelID   string `json:"channel_id"`
		ChannelName string `json:"channel_name"`
		Text        string `json:"text"`
		ResponseURL string `json:"response_url"`
	}
	if !l.decode(ctx, payload, &in) {
		return origin{}, nil
	}
	from := origin{user: in.UserID, channel: in.ChannelID, responseURL: in.ResponseURL}
	m := chat.Message{
		Event: l.eventOf(in.TriggerID, came.atSlack), From: userOf(in.TeamID, in.UserID, in.UserName),
		SentBy: came.atGate.Add(time.Microsecond), Addressed: true,
	}
	m.Chat = placeOf(in.ChannelID, "", m.From.Account)
	m.InThreads = !isPrivate(m.Chat.ID)
	if m.InThreads && in.ChannelName != "privategroup" { // which is all that Slack says of some
		m.Title = "#" + in.ChannelName
	}
	m.Command, m.Text = readCommand(in.Text)
	m.Typed = "/" + m.Command + " " + m.Text
	m.Reply = func(ctx context.Context, reply card.Message) error { return l.whisper(ctx, from, reply) }
	changesBinding := m.Command == "unbind" || (m.Command == "bind" && m.Text == "")
	if changesBinding && isPrivate(m.Chat.ID) {
		own, _ := l.channelOf(ctx, m.Chat) // empty if Slack does not say
		if own != in.ChannelID {
			_ = m.Reply(ctx, new(card.Text).Plain("Send that in a channel, or in your direct messages with me.").Message())
			return from, nil
		}
	}
	err := l.host.Said(ctx, m)
	if err == nil && m.InThreads && (m.Command == "bind" || m.Command == "start") {
		l.warnIfOutside(ctx, m.Chat, from)
	}
	return from, err
}

// eventPayload is what the gate reads of a mention, a direct message or a channel's change of id.
type eventPayload struct {
	ID     string `json:"event_id"`
	TeamID string `json:"team_id"`
	Event  struct {
		Type        string    `json:"type"`
		Subtype     string    `json:"subtype"`
		BotID       string    `json:"bot_id"`
		User        string    `json:"user"`
		Team        string    `json:"team"`
		UserTeam    string    `json:"user_team"` // the writer's own, in a shared channel
		Channel     string    `json:"channel"`
		ChannelType string    `json:"channel_type"`
		TS          string    `json:"ts"`
		ThreadTS    string    `json:"thread_ts"`
		ParentUser  string    `json:"parent_user_id"` // who wrote the thread's first message
		Text        string    `json:"text"`
		Edited      *struct{} `json:"edited"`

		OldChannel string `json:"old_channel_id"`
		NewChannel string `json:"new_channel_id"`
	} `json:"event"`
}

// event passes on a mention or a direct message that a person typed.
func (l *listener) event(ctx context.Context, payload json.RawMessage) error {
	var in eventPayload
	if !l.decode(ctx, payload, &in) {
		return nil
	}
	e := in.Event
	switch {
	case e.Type == "channel_id_changed":
		return l.host.ChatMoved(ctx, Place(e.OldChannel, ""), Place(e.NewChannel, ""))
	case e.Type != "app_mention" && (e.Type != "message" || e.ChannelType != "im"):
		return nil
	case e.Edited != nil: // Slack sends a mention again when it is edited.
		return nil
	case e.BotID != "" || (e.Subtype != "" && e.Subtype != "file_share" && e.Subtype != "thread_broadcast"):
		// A workflow's post can name a user, and so does a program's that holds the user's token.
		return nil
	}
	sent := timeOf(e.TS)
	l.timeline.observe(sent)
	thread := threadOf(e.TS, e.ThreadTS)
	m := chat.Message{
		Event: l.eventOf(in.ID, sent), From: userOf(cmp.Or(e.UserTeam, e.Team, in.TeamID), e.User, ""),
		ID: messageID(e.Channel, e.TS), SentBy: sent.Add(time.Microsecond), Addressed: true,
		Text: asTyped(strings.TrimLeft(strings.TrimPrefix(e.Text, "<@"+l.self.userID+">"), ",: \n")),
	}
	m.Chat = placeOf(e.Channel, thread, m.From.Account)
	if e.Subtype == "file_share" { // Its text is about a file, which the agent would not get.
		m.Text, m.Media = "", true
	}
	m.Typed = m.Text
	mayAnswerBot := e.ParentUser == "" || e.ParentUser == l.self.userID
	if thread != "" && mayAnswerBot { // In a thread, only its first message can be answered.
		m.Answers = chat.Posted{ID: messageID(e.Channel, thread), Unreadable: e.ParentUser != "" || isPrivate(m.Chat.ID)}
	}
	outsideThreads := thread == "" && !isPrivate(m.Chat.ID)
	if strings.HasPrefix(m.Text, "/") {
		m.Command, m.Text = readCommand(m.Text)
		m.InThreads = outsideThreads
	} else if outsideThreads {
		m.Chat.Topic = e.TS // It starts a thread, which is a conversation of its own.
	}
	from := origin{user: e.User, channel: e.Channel, thread: thread}
	m.Reply = func(ctx context.Context, reply card.Message) error { return l.whisper(ctx, from, reply) }
	return l.host.Said(ctx, m)
}

var bracketed = lazy.Regexp(`<([^<>|]*)(?:\|([^<>]*))?>`)

// asTyped undoes what Slack does to a person's text: its brackets around addresses and names, and
// its three entities. An address that hides behind other words is kept beside them.
func asTyped(text string) string {
	plain := bracketed().ReplaceAllStringFunc(text, func(found string) string {
		target, label, _ := strings.Cut(found[1:len(found)-1], "|")
		switch {
		case label == "":
			return target
		case strings.HasSuffix(target, label):
			return label
		}
		return label + " (" + target + ")"
	})
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(plain)
}
