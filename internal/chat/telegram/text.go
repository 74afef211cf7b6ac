package telegram

import (
	"strings"
	"unicode/utf16"

	"github.com/PaulSonOfLars/gotgbot/v2"
)

// parseCommand reads a command at the very start of a message, and says whether it named this bot.
// The name is empty for another bot's command, and for text that is not the sender's own.
func parseCommand(m *gotgbot.Message, username string) (name, args string, addressed bool) {
	if quoted(m) {
		return "", "", false
	}
	for _, entity := range m.Entities {
		// A command is ASCII, so its length in UTF-16 units is its length in bytes.
		if entity.Type != "bot_command" || entity.Offset != 0 || entity.Length < 2 || entity.Length > int64(len(m.Text)) {
			continue
		}
		name, bot, addressed := strings.Cut(m.Text[1:entity.Length], "@")
		if !addressed || strings.EqualFold(bot, username) {
			return strings.ToLower(name), strings.TrimSpace(m.Text[entity.Length:]), addressed
		}
	}
	return "", "", false
}

// spokenTo reports whether a message that is no command of this bot's mentions it or answers it.
// The text is without a mention at its start.
func (l *listener) spokenTo(m *gotgbot.Message) (text string, addressed bool) {
	text = m.Text
	units := utf16.Encode([]rune(m.Text))
	for _, entity := range m.Entities {
		switch start, end := entity.Offset, entity.Offset+entity.Length; {
		case start < 0 || end < start || end > int64(len(units)):
		case entity.Type == "bot_command" && start == 0:
			return "", false // another bot's, or not the sender's own
		case entity.Type == "mention" && strings.EqualFold(string(utf16.Decode(units[start:end])), "@"+l.username):
			addressed = true
			if start == 0 {
				text = strings.TrimLeft(string(utf16.Decode(units[end:])), ",: \n")
			}
		}
	}
	return text, (addressed || l.answersBot(m)) && !quoted(m)
}

// answersBot reports whether a message replies to one of this bot's. In a topic, a message that
// replies to nothing still names the topic's first.
func (l *listener) answersBot(m *gotgbot.Message) bool {
	answered := m.ReplyToMessage
	return answered != nil && answered.From != nil && answered.From.Id == l.id && answered.ForumTopicCreated == nil
}

// asTyped puts back the marks that Telegram's apps take out of a message and turn into formatting,
// such as the underscores of __init__.py, or the bars of a || b || c.
func asTyped(m *gotgbot.Message) string {
	marks := map[string]string{"bold": "**", "italic": "__", "strikethrough": "~~", "spoiler": "||", "code": "`", "pre": "```"}
	units := utf16.Encode([]rune(m.Text))
	marksAt := map[int]string{}
	for _, entity := range m.Entities { // which come in order, an outer one before those inside it
		start, end := int(entity.Offset), int(entity.Offset+entity.Length)
		opening, closing := marks[entity.Type], marks[entity.Type]
		if entity.Type == "text_link" {
			opening, closing = "[", "]("+entity.Url+")"
		}
		marksAt[start] += opening
		marksAt[end] = closing + marksAt[end]
	}
	var typed []uint16
	for i, unit := range units {
		typed = append(typed, utf16.Encode([]rune(marksAt[i]))...)
		typed = append(typed, unit)
	}
	return string(utf16.Decode(typed)) + marksAt[len(units)]
}

// withoutMention drops the bot's name from the start of a text.
func withoutMention(text, username string) string {
	const separators = ",: \n"
	end := strings.IndexAny(text, separators)
	if end < 0 || !strings.EqualFold(text[:end], "@"+username) {
		return text
	}
	return strings.TrimLeft(text[end:], separators)
}

// quoted reports whether a message's words are someone else's.
func quoted(m *gotgbot.Message) bool {
	return m.ForwardOrigin != nil || m.ViaBot != nil || m.IsAutomaticForward
}

func hasMedia(m *gotgbot.Message) bool {
	return m.Caption != "" || len(m.Photo) > 0 || m.Document != nil || m.Voice != nil || m.Audio != nil || m.Video != nil
}
