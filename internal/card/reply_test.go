package card_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/assent/assent/internal/card"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/redact"
)

func TestAnyReplyFitsWholeAndFormsNothingTappable(t *testing.T) {
	bits := rapid.SampledFrom([]string{
		" ", "\n", "\t", "word", "/pause", "@ben_1", "a.com", ".", "com", "#tag", "$USD", "tg://x", "😀", "\u202E", "\x00", "(", ",", "4111",
		strings.Repeat("x", 299), strings.Repeat("😀", 301), strings.Repeat("/a ", 120), strings.Repeat("long line ", 200), strings.Repeat("\u200B", 400),
	})
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for seed := range 300 {
		reply := strings.Join(rapid.SliceOfN(bits, 0, 40).Example(seed), "")
		parts, whole := card.QuoteReply(reply)
		var shown strings.Builder
		for _, part := range parts {
			var marked []tt.Entity
			for _, span := range part.Spans[1:] { // after the quote
				marked = append(marked, tt.Entity{Type: "code", Offset: span.Offset, Length: span.Length})
			}
			rendered, err := tt.Render(part.Text, marked)
			if err != nil || len(rendered.Auto) > 0 || len(marked) > 100 {
				t.Fatalf("%q gives %v with %d entities, %v", part.Text, rendered.Auto, len(marked), err)
			}
			shown.WriteString(rendered.Text)
		}
		want, _ := redact.Visible(strings.ReplaceAll(reply, "\t", " "))
		if got := squeeze(shown.String()); len(parts) > 6 || !strings.HasPrefix(squeeze(want), got) || (whole && got != squeeze(want)) {
			t.Fatalf("%d parts, whole is %v, and they say %q", len(parts), whole, got)
		}
	}
}
