package telegramtest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// User is a Telegram account. Any value can speak or tap; set IsBot for another bot.
type User struct {
	ID        int64  `json:"id"`
	IsBot     bool   `json:"is_bot"`
	FirstName string `json:"first_name"`
	Username  string `json:"username,omitempty"`
}

// Entity marks a span of text. Offset and Length are in UTF-16 units.
type Entity struct {
	Type           string `json:"type"`
	Offset         int    `json:"offset"`
	Length         int    `json:"length"`
	URL            string `json:"url,omitempty"`
	User           *User  `json:"user,omitempty"`
	Language       string `json:"language,omitempty"`
	CustomEmojiID  string `json:"custom_emoji_id,omitempty"`
	UnixTime       int64  `json:"unix_time,omitempty"`
	DateTimeFormat string `json:"date_time_format,omitempty"`
}

// In returns the part of text that the entity covers. It must lie within text.
func (e Entity) In(text string) string {
	return string(utf16.Decode(utf16.Encode([]rune(text))[e.Offset:e.end()]))
}

func (e Entity) end() int               { return e.Offset + e.Length }
func (e Entity) overlaps(o Entity) bool { return e.Offset < o.end() && o.Offset < e.end() }
func (e Entity) contains(o Entity) bool { return e.Offset <= o.Offset && o.end() <= e.end() }

// Button is an inline keyboard button, with one of Data, URL and Copy set.
type Button struct {
	Text  string   `json:"text"`
	Data  string   `json:"callback_data,omitempty"`
	URL   string   `json:"url,omitempty"`
	Copy  CopyText `json:"copy_text,omitzero"`
	Style string   `json:"style,omitempty"`
}

// CopyText is what a button copies to the clipboard.
type CopyText struct {
	Text string `json:"text"`
}

// Document is an uploaded file.
type Document struct {
	Name string
	Data []byte
}

// Command is an entry of the bot's menu.
type Command struct {
	Command     string `json:"command"`
	Description string `json:"description"`
}

// Message is a snapshot of a message. Its slices are shared between snapshots: do not change them.
type Message struct {
	Rendered // the text, or a document's caption

	Chat       int64
	ID         int64
	From       User
	Topic      int64 // 0 outside a forum and in its General topic
	ReplyTo    int64 // 0 if it answers nothing
	Buttons    [][]Button
	Document   *Document
	Preview    string // the address that Telegram would fetch for a link preview, if any
	ForceReply bool
	Silent     bool // sent with disable_notification
	Edits      int
}

// FromBot reports whether the emulated bot sent the message.
func (m Message) FromBot() bool { return m.From.ID == BotID }

// Button returns the first button whose text contains label.
func (m Message) Button(label string) (Button, bool) {
	for _, b := range slices.Concat(m.Buttons...) {
		if strings.Contains(b.Text, label) {
			return b, true
		}
	}
	return Button{}, false
}

// String describes the message on one line.
func (m Message) String() string {
	line := fmt.Sprintf("#%d %s: %q", m.ID, m.From.FirstName, m.Text)
	if m.Topic != 0 {
		line += fmt.Sprintf(" in topic %d", m.Topic)
	}
	if m.Document != nil {
		line += fmt.Sprintf(" with file %q", m.Document.Name)
	}
	for _, b := range slices.Concat(m.Buttons...) {
		line += fmt.Sprintf(" [%s]", b.Text)
	}
	return line
}

// HasButton matches a message with a button whose text contains label.
func HasButton(label string) func(Message) bool {
	return func(m Message) bool {
		_, found := m.Button(label)
		return found
	}
}

// BotSaid matches a message of the bot's whose text contains part.
func BotSaid(part string) func(Message) bool {
	return func(m Message) bool { return m.FromBot() && strings.Contains(m.Text, part) }
}
