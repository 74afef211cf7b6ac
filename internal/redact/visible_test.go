package redact_test

import (
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/assent/assent/internal/redact"
)

func TestVisibleEscapes(t *testing.T) {
	for _, tc := range []struct {
		input, want string
		escapes     int
	}{
		{"a\u202Eb", "a⟨U+202E⟩b", 1},
		{"a\tb\r\nc", "a⟨TAB⟩b⟨CR⟩\nc", 0},
		{"safe\rrm", "safe⟨CR⟩rm", 1},
		{"\x1b[2J\x00\x7f\u009b", "⟨U+001B⟩[2J⟨U+0000⟩⟨U+007F⟩⟨U+009B⟩", 4},
		{"\xff\xe2\x80", "⟨0xFF⟩⟨0xE2⟩⟨0x80⟩", 3},
		{"⟨TAB⟩", "⟨U+27E8⟩TAB⟩", 0},
		{"a\u030A\u0333\u033F\u2028", "a⟨U+030A⟩⟨U+0333⟩⟨U+033F⟩⟨U+2028⟩", 4},
		{"\u00A0\u3000\u3164\u2800\u034F", "⟨U+00A0⟩⟨U+3000⟩⟨U+3164⟩⟨U+2800⟩⟨U+034F⟩", 5},
		{"\uE000\U000E0041\U000E0100", "⟨U+E000⟩⟨U+E0041⟩⟨U+E0100⟩", 3},
		{"r\u200Dm\uFE0F1\uFE0F\u200Cx", "r⟨U+200D⟩m⟨U+FE0F⟩1⟨U+FE0F⟩⟨U+200C⟩x", 4},
		{"❤\uFE0F\uFE0F😀\u200D", "❤\uFE0F⟨U+FE0F⟩😀⟨U+200D⟩", 2},
	} {
		if got, escapes := redact.Visible(tc.input); got != tc.want || escapes != tc.escapes {
			t.Errorf("Visible(%q) = %q, %d; want %q, %d", tc.input, got, escapes, tc.want, tc.escapes)
		}
	}
	if got, want := redact.Line("a\r\nb"), "a⟨CR⟩⟨LF⟩b"; got != want {
		t.Errorf("Line = %q, want %q", got, want)
	}
}

func TestVisibleLeavesOrdinaryText(t *testing.T) {
	for _, text := range []string{
		"", "C:\\new\\u202E <&>\n", "Ångström, Привет, 日本語, שלום, ไทย, e\u0301, \uFFFD",
		"می\u200Cخواهم", "क्\u200Dष", "👍🏽 🇵🇹 ❤\uFE0F 1\uFE0F\u20E3 👩\u200D💻 🏳\uFE0F\u200D🌈",
	} {
		if got, escapes := redact.Visible(text); got != text || escapes != 0 {
			t.Errorf("Visible(%q) = %q, %d", text, got, escapes)
		}
	}
}

// unescape inverts Visible and Line, which shows that they are injective.
func unescape(t rapid.TB, shown string) string {
	parts := strings.Split(shown, "⟨")
	for i := 1; i < len(parts); i++ {
		name, rest, _ := strings.Cut(parts[i], "⟩")
		typed := map[string]string{"TAB": "\t", "CR": "\r", "LF": "\n"}[name]
		if typed == "" {
			code, err := strconv.ParseInt(name[2:], 16, 32)
			if err != nil {
				t.Fatalf("%q has an unknown escape: %v", shown, err)
			}
			if typed = string(rune(code)); name[0] == '0' {
				typed = string([]byte{byte(code & 0xFF)})
			}
		}
		parts[i] = typed + rest
	}
	return strings.Join(parts, "")
}

func checkVisible(t rapid.TB, s string) {
	shown, _ := redact.Visible(s)
	line := redact.Line(s)
	if unescape(t, shown) != s || unescape(t, line) != s {
		t.Fatalf("%q cannot be read back from %q and %q", s, shown, line)
	}
	unseen := func(r rune) bool {
		return r != ' ' && r != '\u200C' && r != '\u200D' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Z) ||
			strings.ContainsRune("\u030A\u0333\u033F", r)
	}
	if out := line + strings.ReplaceAll(shown, "\n", ""); !utf8.ValidString(out) || strings.ContainsFunc(out, unseen) {
		t.Fatalf("%q leaves an unseen character in %q or %q", s, shown, line)
	}
}

func TestVisibleOnTheFirstTwoPlanes(t *testing.T) {
	var text strings.Builder
	for r := range rune(0x20000) {
		text.WriteRune(r)
	}
	checkVisible(t, text.String())
}

func TestVisibleIsInjectiveAndSafe(t *testing.T) {
	piece := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		"⟨", "⟩", "TAB", "U+27E8", "\t", "\r", "\n", "\xff", "\xe2\x9f", "\xa8", "\u200D", "\uFE0F", "❤", "\u202E",
	}))
	forSeeds(t, rapid.SliceOfN(piece, 0, 12), func(pieces []string) { checkVisible(t, strings.Join(pieces, "")) })
}

func FuzzVisible(f *testing.F) {
	f.Add("a\u202E⟨TAB⟩\t\xff❤\uFE0F\u200D🔥")
	f.Fuzz(func(t *testing.T, s string) { checkVisible(t, s) })
}
