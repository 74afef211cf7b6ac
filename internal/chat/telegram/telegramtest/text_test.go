package telegramtest_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
)

type spans = []telegramtest.Entity

func span(kind string, offset, length int) telegramtest.Entity {
	return telegramtest.Entity{Type: kind, Offset: offset, Length: length}
}

func covered(text string, entities spans) string {
	var parts []string
	for _, e := range entities {
		parts = append(parts, e.Type+"="+e.In(text))
	}
	return strings.Join(parts, "|")
}

func TestRenderCleansAndRepairs(t *testing.T) {
	const untouched = "a\u2066\u061c\u200b\ufeff\x7f\u0085\U000e0041b"
	for name, c := range map[string]struct {
		text         string
		entities     spans
		want, marked string
	}{
		"controls":              {"a\tb\x00c\r\nd", nil, "a b c\nd", ""},
		"deletions move spans":  {"\u202e\u2028😀\u030a x\u0333y", spans{span("pre", 6, 3)}, "😀 xy", "pre=xy"},
		"direction marks":       {"a\u200e\u200f\u200eb", nil, "a\u200c\u200c\u200eb", ""},
		"invisibles stay":       {untouched, nil, untouched, ""},
		"trim":                  {" \n a \n", nil, "a", ""},
		"trim stops at a span":  {"   a \n", spans{span("pre", 1, 5)}, "  a", "pre=  a"},
		"emptied span":          {"a\r", spans{span("code", 1, 1)}, "a", ""},
		"nothing inside code":   {"abcd", spans{span("code", 1, 2), span("pre", 0, 4), span("bold", 1, 1)}, "abcd", "pre=abcd"},
		"style around code":     {"abcd", spans{span("bold", 0, 4), span("code", 1, 2)}, "abcd", "bold=a|code=bc|bold=d"},
		"pre inside a quote":    {"ab", spans{span("pre", 0, 2), span("blockquote", 0, 2)}, "ab", "blockquote=ab|pre=ab"},
		"pre across a quote":    {"abc", spans{span("pre", 0, 2), span("blockquote", 1, 2)}, "abc", "blockquote=bc"},
		"quotes do not nest":    {"ab", spans{span("blockquote", 0, 2), span("expandable_blockquote", 1, 1)}, "ab", "blockquote=ab"},
		"automatic are ignored": {"ab", spans{span("url", 0, 2)}, "ab", ""},
		"4096 code points":      {strings.Repeat("😀", 4096) + "\r", nil, strings.Repeat("😀", 4096), ""},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := telegramtest.Render(c.text, c.entities)
			check.NoError(t, err)
			check.DeepEqual(t, got.Text, c.want)
			check.DeepEqual(t, covered(got.Text, got.Entities), c.marked)
		})
	}
}

func TestRenderRefuses(t *testing.T) {
	for _, c := range []struct {
		text     string
		entities spans
		want     string
	}{
		{"", nil, "Bad Request: message text is empty"},
		{" \t\u200b\u2800", nil, "text must be non-empty"},
		{strings.Repeat("a", 4097), nil, "message is too long"},
		{"a" + strings.Repeat("\r", 32768), nil, "text is too long"},
		{"\xff", nil, "strings must be encoded in UTF-8"},
		{"😀", spans{span("code", 1, 1)}, "entity begins in a middle of a UTF-16 symbol at byte offset 4"},
		{"😀", spans{span("code", 0, 1)}, "ends in a middle of a UTF-16 symbol"},
		{"😀", spans{span("code", 3, 1)}, "entity begins after the end of the text at UTF-16 offset 3"},
		{"😀", spans{span("code", 0, 4)}, "entity beginning at UTF-16 offset 0 ends after the end of the text at UTF-16 offset 4"},
		{"ab", spans{span("code", 1, math.MaxInt)}, "ends after the end"},
		{"a", spans{span("blink", 0, 1)}, "Unsupported type"},
		{"a", spans{span("text_link", 0, 1)}, `"url"`},
		{"a", spans{span("text_mention", 0, 1)}, `"user"`},
		{"a", spans{span("date_time", 0, 1)}, `"unix_time"`},
		{"a", spans{{Type: "date_time", Length: 1, UnixTime: 5, DateTimeFormat: "rt"}}, "date-time format"},
	} {
		_, err := telegramtest.Render(c.text, c.entities)
		failsWith(t, err, c.want)
	}
}

func TestAutomaticEntitiesFormOnlyOutsideCode(t *testing.T) {
	for text, want := range map[string]string{
		"😀 see https://example.com/a?b=1.":     "url=https://example.com/a?b=1",
		"(example.com/x) tg://resolve":         "url=example.com/x|url=tg://resolve",
		"ana@example.com or @ana_b":            "email=ana@example.com|mention=@ana_b",
		"/pause, then /deny@some_bot":          "bot_command=/pause|bot_command=/deny@some_bot",
		"#tag #12 $USD $usd":                   "hashtag=#tag|cashtag=$USD",
		"4242 4242 4242 4242":                  "bank_card_number=4242 4242 4242 4242",
		"4242 4242 4242 4241 a/b /usr/bin 1.5": "",
	} {
		length := len(utf16.Encode([]rune(text)))
		check.DeepEqual(t, covered(text, check.Must(telegramtest.Render(text, nil)).Auto), want)
		check.DeepEqual(t, covered(text, check.Must(telegramtest.Render(text, spans{span("blockquote", 0, length)})).Auto), want)
		check.DeepEqual(t, check.Must(telegramtest.Render(text, spans{span("pre", 0, length)})).Auto, nil)
	}
}

func TestEntityPastTheHundredthProtectsNothing(t *testing.T) {
	var entities spans
	for i := range 100 {
		entities = append(entities, span("code", 2*i, 1))
	}
	got := check.Must(telegramtest.Render(strings.Repeat("a ", 100)+"/pause", append(entities, span("pre", 200, 6))))
	check.DeepEqual(t, got.Entities, entities)
	check.DeepEqual(t, covered(got.Text, got.Auto), "bot_command=/pause")
}

func TestRenderedEntitiesAreAlwaysValid(t *testing.T) {
	pieces := []string{"a", " ", "\n", "\r", "\t", "😀", "\u202e", "\u200e", "/go", "x.io", "@name"}
	kinds := []string{"pre", "code", "bold", "blockquote"}
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0 //nolint:gosec // Seeded on purpose.
	for range 3000 {
		var text strings.Builder
		var entities spans
		for range 8 {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		for range 3 {
			entities = append(entities, span(kinds[random.IntN(len(kinds))], random.IntN(8), random.IntN(6)))
		}
		first, err := telegramtest.Render(text.String(), entities)
		if err != nil {
			continue
		}
		accepted++
		again, err := telegramtest.Render(first.Text, first.Entities)
		check.NoError(t, err)
		check.DeepEqual(t, strings.TrimLeft(again.Text, " \n"), strings.TrimLeft(first.Text, " \n"))
		check.DeepEqual(t, covered(again.Text, again.Entities), covered(first.Text, first.Entities))
	}
	if accepted < 1000 {
		t.Fatalf("only %d texts were accepted", accepted)
	}
}
