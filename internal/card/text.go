package card

import (
	"sort"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/assent/assent/internal/redact"
)

// Kind says how a span is shown.
type Kind int

// The kinds of span. A chat forms no link, mention or command inside Code or Pre.
const (
	Code Kind = iota + 1 // verbatim, within a line
	Pre                  // verbatim, as a block
	Bold
	Time    // a moment, which the reader's app words relative to the present
	Quote   // a whole message of someone else's words
	Command // as Code, and a command of the bot's, such as "/resume x", which a service may spell its own way
	Link    // an address of the gate's own, for the reader to open
)

// Span marks a part of a text. Offset and Length are in UTF-16 units. Only a Quote holds other spans.
type Span struct {
	Kind           Kind
	Offset, Length int
	Time           time.Time // only for the kind Time
}

// endMark follows a value whose trailing white space would otherwise be trimmed off a message.
const endMark = "∎"

// Text builds plain text plus spans. Plain, Bold and Time are for the gate's own words; anyone
// else's go through Code, Pre or Name, which escape them. The zero value is empty and ready.
type Text struct {
	parts []part
	units int
}

// part is a run of text of one kind, or of none.
type part struct {
	Span
	text string
}

// Plain adds the gate's own words.
func (t *Text) Plain(s string) *Text { return t.add(Span{}, s) }

// Bold adds the gate's own words, stressed.
func (t *Text) Bold(s string) *Text { return t.add(Span{Kind: Bold}, s) }

// Code adds foreign text, escaped and kept to one line.
func (t *Text) Code(s string) *Text { return t.add(Span{Kind: Code}, redact.Line(s)) }

// Command adds a command for the reader to copy. What follows its name may be foreign text.
func (t *Text) Command(s string) *Text { return t.add(Span{Kind: Command}, redact.Line(s)) }

// Link adds an address that the gate made. It is never for foreign text.
func (t *Text) Link(address string) *Text { return t.add(Span{Kind: Link}, address) }

// Pre adds foreign text, escaped, as a block that shares its lines with nothing else.
func (t *Text) Pre(s string) *Text { return t.add(Span{Kind: Pre}, visible(s)) }

// Time adds a moment. An app that cannot word it shows the fallback.
func (t *Text) Time(at time.Time, fallback string) *Text {
	return t.add(Span{Kind: Time, Time: at}, fallback)
}

// Name adds the name of a person or an agent: as Plain, unless a chat could make a link of it.
func (t *Text) Name(name string) *Text {
	if inert(name) {
		return t.Plain(name)
	}
	return t.Code(name)
}

// String returns the text, with no white space at its end for a chat to trim.
func (t *Text) String() string {
	var out strings.Builder
	marked := 0
	for _, p := range t.parts {
		out.WriteString(p.text)
		if p.Kind != 0 {
			marked = out.Len()
		}
	}
	text := strings.TrimRight(out.String(), " \n")
	if len(text) < marked {
		return out.String()[:marked] + endMark
	}
	return text
}

// Spans returns the spans of String, in order.
func (t *Text) Spans() []Span {
	var spans []Span
	for _, p := range t.parts {
		if p.Kind != 0 {
			spans = append(spans, p.Span)
		}
	}
	return spans
}

// Run is a stretch of a text that is all of one kind, or of none.
type Run struct {
	Kind Kind
	Text string
	Time time.Time // only for the kind Time
}

// IsCode reports whether the run is foreign text within a line.
func (r Run) IsCode() bool { return r.Kind == Code }

// IsBold reports whether the run is stressed.
func (r Run) IsBold() bool { return r.Kind == Bold }

// Runs returns the text in stretches, for a page to draw.
func (t *Text) Runs() []Run {
	runs := make([]Run, len(t.parts))
	for i, p := range t.parts {
		runs[i] = Run{Kind: p.Kind, Text: p.text}
	}
	return runs
}

func (t *Text) add(span Span, s string) *Text {
	if s == "" {
		return t
	}
	if len(t.parts) > 0 {
		last := t.parts[len(t.parts)-1]
		afterBlock := last.Kind == Pre && (span.Kind != 0 || s[0] != '\n')
		if afterBlock || span.Kind == Pre && !t.atLineStart() {
			t.Plain("\n")
		}
	}
	span.Offset, span.Length = t.units, units(s)
	t.parts = append(t.parts, part{span, s})
	t.units += span.Length
	return t
}

func (t *Text) atLineStart() bool {
	if len(t.parts) == 0 {
		return true
	}
	last := t.parts[len(t.parts)-1]
	return last.Kind == 0 && strings.HasSuffix(last.text, "\n")
}

// escapedUnits is the most that the text's length can be, with entities for &, < and >.
func (t *Text) escapedUnits() int {
	size := 0
	for _, p := range t.parts {
		size += escapedUnits(p.text)
	}
	return size
}

func escapedUnits(s string) int {
	return units(s) + (entityUnits-1)*(strings.Count(s, "&")+strings.Count(s, "<")+strings.Count(s, ">"))
}

// line starts a line with the gate's own words.
func (t *Text) line(s string) *Text {
	if !t.atLineStart() {
		t.Plain("\n")
	}
	return t.Plain(s)
}

// aside adds a further fact to a line.
func (t *Text) aside(s string) *Text { return t.Plain(" · " + s) }

// paragraph leaves a blank line.
func (t *Text) paragraph() *Text { return t.line("\n") }

// inert reports whether a name can stand bare: it is one word, and too poor in digits to be
// taken for a bank card or a phone.
func inert(name string) bool {
	const mostDigits = 4
	digits := 0
	for _, c := range name {
		switch {
		case unicode.IsDigit(c):
			digits++
		case !unicode.IsLetter(c) && c != '-' && c != '_':
			return false
		}
	}
	return digits <= mostDigits && redact.Line(name) == name
}

func visible(s string) string {
	shown, _ := redact.Visible(s)
	return shown
}

// units is the length of s in UTF-16 units, which is never below its length in characters.
func units(s string) int {
	n := 0
	for _, c := range s {
		n += utf16.RuneLen(c)
	}
	return n
}

// clip returns a start of s that is as long as fits in room, and whether that is all of s.
// Size measures the text as it will be shown, and counts every character as at least one.
func clip(s string, room int, size func(string) int) (start string, whole bool) {
	if len(s)/utf8.UTFMax <= room && size(s) <= room {
		return s, true
	}
	var ends []int
	for offset := range s {
		ends = append(ends, offset)
		if len(ends) > room {
			break
		}
	}
	over := sort.Search(len(ends), func(i int) bool { return size(s[:ends[i]]) > room })
	if over == 0 {
		return "", false
	}
	return s[:ends[over-1]], false
}

func unitsAsCode(s string) int { return units(redact.Line(s)) }
