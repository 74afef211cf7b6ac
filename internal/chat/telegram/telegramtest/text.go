package telegramtest

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxRawBytes     = 32768
	maxTextRunes    = 4096
	maxCaptionRunes = 1024
	maxEntities     = 100
)

// Rendered is a text as Telegram stores and shows it.
type Rendered struct {
	Text string
	// Entities are the sender's that survived, ordered by offset, the longer first.
	Entities []Entity
	// Auto are those that Telegram added: links, mentions, commands, tags and card numbers.
	Auto []Entity
}

// Render does to a text what sendMessage does: it checks limits and offsets, cleans and trims,
// repairs nesting, drops the entities past 100, and finds the automatic ones. The error's text is
// Telegram's description. A text that needs none of this comes back equal, with no Auto.
func Render(text string, entities []Entity) (Rendered, error) {
	if err := checkRaw(text); err != nil {
		return Rendered{}, err
	}
	if err := checkEntityTypes(entities); err != nil {
		return Rendered{}, err
	}
	rendered, err := renderText(text, entities, "message is too long")
	if err != nil {
		return Rendered{}, err
	}
	return rendered, nil
}

func checkRaw(text string) *apiError {
	switch {
	case text == "":
		return badRequest("message text is empty")
	case len(text) > maxRawBytes:
		return badRequest("text is too long")
	}
	return nil
}

func renderText(text string, entities []Entity, tooLong string) (Rendered, *apiError) {
	rendered, err := format(text, entities)
	switch {
	case err != nil:
		return Rendered{}, err
	case blank(rendered.Text):
		return Rendered{}, badRequest("text must be non-empty")
	case utf8.RuneCountInString(rendered.Text) > maxTextRunes:
		return Rendered{}, badRequest("%s", tooLong)
	}
	return rendered, nil
}

func format(text string, entities []Entity) (Rendered, *apiError) {
	if !utf8.ValidString(text) {
		return Rendered{}, badRequest("strings must be encoded in UTF-8")
	}
	entities = slices.DeleteFunc(slices.Clone(entities), func(e Entity) bool {
		return kindOf(e) == automatic || e.Offset < 0 || e.Length <= 0
	})
	units := utf16.Encode([]rune(text))
	for _, e := range entities {
		if err := checkSpan(units, e); err != nil {
			return Rendered{}, err
		}
	}
	units, entities = trim(clean(units, entities))
	entities = repairNesting(entities)
	entities = entities[:min(len(entities), maxEntities)]
	text = string(utf16.Decode(units))
	return Rendered{Text: text, Entities: entities, Auto: findAutomatic(text, entities)}, nil
}

func checkSpan(units []uint16, e Entity) *apiError {
	splitsPair := func(i int) bool { return i < len(units) && units[i] >= 0xDC00 && units[i] <= 0xDFFF }
	bytesThrough := func(i int) int { return len(string(utf16.Decode(units[:i+1]))) }
	switch {
	case e.Offset > len(units):
		return badRequest("entity begins after the end of the text at UTF-16 offset %d", e.Offset)
	case splitsPair(e.Offset):
		return badRequest("entity begins in a middle of a UTF-16 symbol at byte offset %d", bytesThrough(e.Offset))
	case e.Length > len(units)-e.Offset:
		return badRequest("entity beginning at UTF-16 offset %d ends after the end of the text at UTF-16 offset %d", e.Offset, e.end())
	case splitsPair(e.end()):
		return badRequest("entity beginning at UTF-16 offset %d ends in a middle of a UTF-16 symbol at byte offset %d", e.Offset, bytesThrough(e.end()))
	}
	return nil
}

// clean removes and replaces the characters that Telegram does not keep, and moves entities to match.
func clean(units []uint16, entities []Entity) ([]uint16, []Entity) {
	kept := make([]uint16, 0, len(units))
	moved := make([]int, len(units)+1)
	for i, u := range units {
		switch {
		case u == '\r', u >= 0x2028 && u <= 0x202E, u == 0x030A, u == 0x0333, u == 0x033F:
		case u < ' ' && u != '\n':
			kept = append(kept, ' ')
		default:
			kept = append(kept, u)
		}
		moved[i+1] = len(kept)
	}
	directionMark := func(u uint16) bool { return u == 0x200E || u == 0x200F }
	for i := 1; i < len(kept); i++ {
		if directionMark(kept[i-1]) && directionMark(kept[i]) {
			kept[i-1] = 0x200C
		}
	}
	return kept, move(entities, func(i int) int { return moved[i] })
}

// trim drops trailing white space, and leading white space up to the first entity.
func trim(units []uint16, entities []Entity) ([]uint16, []Entity) {
	space := func(i int) bool { return units[i] == ' ' || units[i] == '\n' }
	start, end := 0, len(units)
	for end > 0 && space(end-1) {
		end--
	}
	firstEntity := end
	for _, e := range entities {
		firstEntity = min(firstEntity, e.Offset)
	}
	for start < firstEntity && space(start) {
		start++
	}
	return units[start:end], move(entities, func(i int) int { return min(i, end) - start })
}

// move maps both ends of each entity, and drops those left empty.
func move(entities []Entity, to func(int) int) []Entity {
	var kept []Entity
	for _, e := range entities {
		e.Offset, e.Length = to(e.Offset), to(e.end())-to(e.Offset)
		if e.Length > 0 {
			kept = append(kept, e)
		}
	}
	return kept
}

func blank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) && r != 0x2800 && r != 0xFFFC
	})
}
