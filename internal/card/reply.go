package card

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// A part of a reply stays inside a Message's limits.
	partUnits = 3900
	partSpans = 90
	maxParts  = 6
	// wordLength is the most characters in one piece, which then fits a part even when all are escaped.
	wordLength = 300
)

// QuoteReply shows an agent's text as it is, but sets as code each word of which a chat could make
// a command, a mention or a link. It splits between words, and reports whether all of it fitted.
// The gate never quotes its own words, so no part can pass for them.
func QuoteReply(reply string) (parts []Message, whole bool) {
	pieces := regexp.MustCompile(`\n| {1,300}|[^ \n]{1,300}`)
	tappable := regexp.MustCompile(`[/@#$]|\.[^.,;:!?)\]"'*]|\d{5}`)
	text, escaped := new(Text), 0
	long := false
	for _, piece := range pieces.FindAllString(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(reply), -1) {
		shown := visible(piece)
		full := text.units+units(shown) > partUnits || escaped+escapedUnits(shown) > maxEscaped || len(text.Spans()) == partSpans
		if full || (piece == "\n" && text.units > partUnits*9/10) {
			parts = append(parts, asQuote(text))
			text, escaped = new(Text), 0
		}
		if len(parts) == maxParts {
			return parts, false
		}
		escaped += escapedUnits(shown)
		blank := strings.Trim(piece, " \n") == ""
		continues := long // The last piece was only the start of a word.
		long = !blank && utf8.RuneCountInString(piece) == wordLength
		switch {
		case blank && text.units == 0:
		case !blank && (long || continues || shown != piece || tappable.MatchString(piece)):
			text.Code(piece)
		default:
			text.Plain(piece)
		}
	}
	if text.units > 0 {
		parts = append(parts, asQuote(text))
	}
	return parts, true
}

func asQuote(text *Text) Message {
	m := text.Message()
	m.Spans = slices.Insert(m.Spans, 0, Span{Kind: Quote, Length: units(m.Text)})
	return m
}
