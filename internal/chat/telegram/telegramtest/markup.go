package telegramtest

import (
	"encoding/json"
	"slices"
	"unicode/utf8"
)

const (
	maxDataBytes   = 64
	maxCopyRunes   = 256
	maxRowButtons  = 8
	maxButtons     = 100
	maxMarkupBytes = 10 << 10
)

type markup struct {
	Inline         [][]Button        `json:"inline_keyboard,omitempty"`
	ForceReply     bool              `json:"force_reply,omitempty"`
	Keyboard       []json.RawMessage `json:"keyboard,omitempty"`
	RemoveKeyboard bool              `json:"remove_keyboard,omitempty"`
}

// notInline reports markup that an edit cannot carry, and that makes its message uneditable.
func (m markup) notInline() bool { return m.ForceReply || m.RemoveKeyboard || len(m.Keyboard) > 0 }

// readMarkup returns the markup that Telegram keeps: it drops unlabelled and excess buttons silently.
func readMarkup(p params) (markup, *apiError) {
	text := p.text("reply_markup")
	if text != "" && !json.Valid([]byte(text)) {
		return markup{}, badRequest("can't parse reply keyboard markup JSON object")
	}
	m, err := object[markup](p, "reply_markup", "reply markup")
	if err != nil || len(m.Inline) == 0 {
		m.Inline = nil
		return m, err
	}
	var rows [][]Button
	room := maxButtons
	for _, row := range m.Inline {
		for i := range row {
			if row[i], err = checkButton(row[i]); err != nil {
				return markup{}, err
			}
		}
		row = slices.DeleteFunc(row, func(b Button) bool { return b.Text == "" })
		if row = row[:min(len(row), maxRowButtons, room)]; len(row) > 0 {
			rows, room = append(rows, row), room-len(row)
		}
	}
	if len(text) > maxMarkupBytes {
		return markup{}, badRequest("reply markup is too long")
	}
	return markup{Inline: rows}, nil
}

// checkButton keeps the one action that Telegram would choose.
func checkButton(b Button) (Button, *apiError) {
	if !slices.Contains([]string{"", "default", "primary", "success", "danger"}, b.Style) {
		return b, badRequest("can't parse inline keyboard button: invalid button style specified")
	}
	switch {
	case b.URL != "":
		b.Data, b.Copy = "", CopyText{}
	case len(b.Data) > maxDataBytes:
		return b, badRequest("BUTTON_DATA_INVALID")
	case b.Data != "":
		b.Copy = CopyText{}
	case b.Copy.Text == "":
		return b, badRequest("can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard")
	case utf8.RuneCountInString(b.Copy.Text) > maxCopyRunes:
		return b, badRequest("BUTTON_COPY_TEXT_INVALID")
	}
	return b, nil
}
