package redact

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	escapeOpen      = '⟨'
	nonJoiner       = '\u200C'
	joiner          = '\u200D'
	emojiSelector   = '\uFE0F'
	enclosingKeycap = "\u20E3"
)

// Visible spells out whatever a reader could not see, or a chat or terminal
// would act on, drop or change: ⟨U+202E⟩, ⟨TAB⟩, ⟨CR⟩, and ⟨0xFF⟩ for a byte that
// is not UTF-8. A typed ⟨ becomes ⟨U+27E8⟩, so no two texts are shown alike; for
// the same reason, apply it only once. Newlines, plain spaces, backslashes, and
// ordinary text and emoji stay as typed.
//
// escapes counts those that deserve a warning: all but a tab, a CR before LF,
// and the bracket.
func Visible(s string) (shown string, escapes int) {
	return escape(s, true)
}

// Line is Visible for text that must stay on one line: a newline becomes ⟨LF⟩.
func Line(s string) string {
	shown, _ := escape(s, false)
	return shown
}

func escape(s string, keepNewlines bool) (string, int) {
	var out strings.Builder
	copied, warnings := 0, 0
	for i := 0; i < len(s); {
		if c := s[i]; ' ' <= c && c <= '~' || c == '\n' && keepNewlines {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size > 1 && (showsAsTyped(r) || shapesNeighbours(s[:i], r, s[i+size:])) {
			i += size
			continue
		}
		out.WriteString(s[copied:i])
		switch r {
		case '\t':
			out.WriteString("⟨TAB⟩")
		case '\n':
			out.WriteString("⟨LF⟩")
		case '\r':
			out.WriteString("⟨CR⟩")
		case utf8.RuneError:
			fmt.Fprintf(&out, "⟨0x%02X⟩", s[i])
		default:
			fmt.Fprintf(&out, "⟨U+%04X⟩", r)
		}
		if r != '\t' && r != escapeOpen && !strings.HasPrefix(s[i:], "\r\n") {
			warnings++
		}
		i += size
		copied = i
	}
	if copied == 0 {
		return s, 0
	}
	out.WriteString(s[copied:])
	return out.String(), warnings
}

// showsAsTyped reports whether r leaves ink and survives Telegram's cleaning.
func showsAsTyped(r rune) bool {
	switch r {
	case escapeOpen, '\u2329', // the bracket and its deprecated twin
		'\u030A', '\u0333', '\u033F', // Telegram deletes these
		'\u2800', '\uFFFC', '\U00013441', '\U00013442', '\U00016FE4', '\U0001D159': // blanks
		return false
	}
	return pictograph(r) ||
		unicode.IsPrint(r) && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// shapesNeighbours reports whether r, invisible alone, is here part of how an
// emoji or a word is spelt. None of these may repeat or stand in ASCII text.
func shapesNeighbours(before string, r rune, after string) bool {
	if r != emojiSelector && r != joiner && r != nonJoiner {
		return false
	}
	prev, size := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	if r == emojiSelector {
		return emoji(prev) || strings.ContainsRune("0123456789#*", prev) && strings.HasPrefix(after, enclosingKeycap)
	}
	if r == joiner && emoji(next) {
		if prev == emojiSelector {
			prev, _ = utf8.DecodeLastRuneInString(before[:len(before)-size])
		}
		return emoji(prev)
	}
	if !unicode.IsLetter(next) {
		return false
	}
	const indicFirst, indicLast = '\u0900', '\u0DFF'
	if indicFirst <= min(prev, next) && max(prev, next) <= indicLast {
		return unicode.Is(unicode.Mn, prev) // a virama
	}
	return r == nonJoiner && unicode.IsLetter(prev) && unicode.Is(unicode.Arabic, prev) && unicode.Is(unicode.Arabic, next)
}

// pictograph reports whether r is in a block of emoji. It takes whole blocks, so those newer than Go's tables pass too.
func pictograph(r rune) bool {
	return 0x1F300 <= r && r <= 0x1F6FF || 0x1F900 <= r && r <= 0x1F9FF || 0x1FA70 <= r && r <= 0x1FAFF
}

func emoji(r rune) bool {
	return pictograph(r) || strings.ContainsRune("‼⁉ℹ↔◻◼⤴⤵〰〽", r) ||
		r != utf8.RuneError && unicode.Is(unicode.So, r) && showsAsTyped(r)
}
