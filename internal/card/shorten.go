package card

import (
	"strings"
)

// uncut is room for any text.
const uncut = 1 << 29

// The marks of a cut stand outside the value's span, where the value cannot imitate them.
const (
	cutMark      = "…"
	blockCutMark = "✂️ cut here"
	moreMark     = " " + cutMark // what stands before it is whole, but the call has more
)

// codeWithin is Code in at most room units, and the mark of a cut.
func (t *Text) codeWithin(s string, room int) *Text {
	start, whole := clip(s, room, unitsAsCode)
	if t.Code(start); !whole {
		t.Plain(cutMark)
	}
	return t
}

// nameWithin is Name in at most room units, and the mark of a cut.
func (t *Text) nameWithin(name string, room int) *Text {
	if unitsAsCode(name) <= room {
		return t.Name(name)
	}
	return t.codeWithin(name, room)
}

// preWithin is Pre in at most room units, and the mark of a cut.
func (t *Text) preWithin(s string, room int) *Text { return t.drawnWithin(s, room, visible) }

// drawnWithin is preWithin for text that draw escapes.
func (t *Text) drawnWithin(s string, room int, draw func(string) string) *Text {
	start, whole := clip(s, room, func(part string) int { return units(draw(part)) })
	t.add(Span{Kind: Pre}, draw(start))
	if !whole {
		t.line(blockCutMark)
	}
	return t
}

// remark adds someone's words after a caption. A short phrase stays on the caption's line; what
// could be shaped to look like a line of its own gets a frame.
func (t *Text) remark(s string, room int) *Text {
	const phrase = 60
	_, short := clip(s, min(phrase, room), unitsAsCode)
	if short && strings.Join(strings.Fields(s), " ") == s {
		return t.Plain(" ").Code(s)
	}
	return t.preWithin(s, room)
}
