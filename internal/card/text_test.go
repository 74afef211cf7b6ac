package card_test

import (
	"testing"

	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/test/check"
)

func TestText(t *testing.T) {
	for want, text := range map[string]*card.Text{
		"": new(card.Text).Code("").Pre(""),
		"🔐 *a* `😀⟨LF⟩⟨U+202E⟩` {soon}":        new(card.Text).Plain("🔐 ").Bold("a").Plain(" ").Code("😀\n\u202e").Plain(" ").Time(now, "soon"),
		"a\n«b\n⟨TAB⟩»\n«c»\nd":               new(card.Text).Plain("a").Pre("b\n\t").Pre("c").Plain("d"),
		"a\n«b»\nc":                           new(card.Text).Plain("a\n").Pre("b").Plain("\nc\n"),
		"` a `∎":                              new(card.Text).Code(" a ").Plain("\n"),
		"Zoë_2`a.io``@ana``4111111111111111`": new(card.Text).Name("Zoë_2").Name("a.io").Name("@ana").Name("4111111111111111"),
	} {
		check.DeepEqual(t, marked(text.String(), text.Spans()), want)
	}
}
