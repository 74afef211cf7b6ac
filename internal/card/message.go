package card

import (
	"slices"
	"strings"
	"unicode/utf16"
)

// Message is a card or a reply, for a chat service to lay out. It is no longer than 4096 UTF-16
// units, or about 8000 with entities for &, < and >, and has at most 100 spans.
type Message struct {
	Text    string
	Spans   []Span
	Buttons [][]Button
	// Silent asks for a new message to arrive without a sound, where its service can do that.
	Silent bool
}

// Message returns the text, with rows of buttons below it.
func (t *Text) Message(buttons ...[]Button) Message {
	return Message{Text: t.String(), Spans: t.Spans(), Buttons: buttons}
}

// Runs returns the whole text in stretches, each of one kind or of none. It leaves out a Quote: see IsQuote.
func (m Message) Runs() []Run {
	text := utf16.Encode([]rune(m.Text))
	var runs []Run
	done := 0
	add := func(span Span, end int) {
		if end > done {
			runs = append(runs, Run{Kind: span.Kind, Text: string(utf16.Decode(text[done:end])), Time: span.Time})
			done = end
		}
	}
	for _, span := range m.Spans {
		if span.Kind != Quote {
			add(Span{}, span.Offset)
			add(span, span.Offset+span.Length)
		}
	}
	add(Span{}, len(text))
	return runs
}

// IsQuote reports whether the whole message is someone else's words.
func (m Message) IsQuote() bool { return len(m.Spans) > 0 && m.Spans[0].Kind == Quote }

// ButtonData lists what the message's buttons send back.
func (m Message) ButtonData() []string {
	var data []string
	for _, button := range slices.Concat(m.Buttons...) {
		data = append(data, button.Data)
	}
	return data
}

// Prose adds the gate's own sentences, with what stands between backticks as code.
func (t *Text) Prose(sentences string) *Text {
	for i, part := range strings.Split(sentences, "`") {
		switch {
		case i%2 == 0:
			t.Plain(part)
		case strings.HasPrefix(part, "/"):
			t.Command(part)
		default:
			t.Code(part)
		}
	}
	return t
}
