package approval

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assent/assent/api"
)

// Limits on text, in characters.
const (
	MaxName    = 64  // a person, group or agent
	MaxLabel   = 256 // a tool, project, session, initiator, actor or idempotency key
	MaxCwd     = 4096
	MaxSummary = 4000
	MaxComment = 4096 // a whole message in a chat
	MaxResult  = 4000 // a longer result is shortened, since the run has already happened
)

// MaxAnnotations is the most that an MCP tool's annotations may take, in bytes.
const MaxAnnotations = 16 << 10

// CheckName accepts the name of a person, group or agent. Names appear bare in the gate's own
// sentences, so they are kept to characters that cannot be mistaken for anything else.
func CheckName(what, name string) error {
	odd := strings.ContainsFunc(name, func(c rune) bool {
		allowed := unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune("._-", c)
		return !allowed || unicode.In(c, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	})
	if name == "" || odd || strings.ContainsAny(name[:1], "._-") || utf8.RuneCountInString(name) > MaxName {
		return Refuse(api.CodeInvalid, "%s %q will not do: use up to %d letters, digits, dots, hyphens and underscores, "+
			"starting with a letter or digit", what, Shorten(name, MaxName), MaxName)
	}
	return nil
}

// CheckLabel accepts one line of at most limit characters.
func CheckLabel(what, label string, limit int) error {
	if strings.ContainsFunc(label, unicode.IsControl) {
		return Refuse(api.CodeInvalid, "%s holds a line break or another control character; send it as one plain line", what)
	}
	return CheckText(what, label, limit)
}

// CheckText accepts at most limit characters of UTF-8.
func CheckText(what, text string, limit int) error {
	if !utf8.ValidString(text) {
		return Refuse(api.CodeInvalid, "%s is not valid UTF-8; send it in that encoding", what)
	}
	if length := utf8.RuneCountInString(text); length > limit {
		return Refuse(api.CodeInvalid, "%s has %d characters; shorten it to %d", what, length, limit)
	}
	return nil
}

// Shorten cuts text to at most limit characters, and marks the cut.
func Shorten(text string, limit int) string {
	count, keep := 0, 0
	for offset := range text {
		count++
		switch count {
		case limit:
			keep = offset
		case limit + 1:
			return text[:keep] + "…"
		}
	}
	return text
}

// ShortenMiddle is Shorten for prose, whose last sentence often matters most.
func ShortenMiddle(text string, limit int) string {
	const mark = "\n[…]\n"
	characters := []rune(text)
	if len(characters) <= limit {
		return text
	}
	half := (limit - utf8.RuneCountInString(mark)) / 2
	return string(characters[:half]) + mark + string(characters[len(characters)-half:])
}
