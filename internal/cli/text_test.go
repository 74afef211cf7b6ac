package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/assent/assent/test/check"
)

func TestTerminalJSONKeepsTheValue(t *testing.T) {
	var all strings.Builder
	for c := range rune(unicode.MaxRune + 1) {
		if c < 0x3000 || unicode.Is(unicode.Cf, c) || c%101 == 0 {
			all.WriteRune(c)
		}
	}
	text, err := terminalJSON(all.String())
	var back string
	if err != nil || json.Unmarshal([]byte(text), &back) != nil || back != all.String() {
		t.Fatalf("the value changed: %v", err)
	}
	if i := strings.IndexFunc(strings.TrimSpace(text), func(c rune) bool { return unicode.In(c, unicode.Cc, unicode.Cf) }); i >= 0 {
		t.Errorf("%+.1q is not escaped", text[i:])
	}
	text, _ = terminalJSON(json.RawMessage("[12345678901234567890,\"<é\u009b\U000E0041\"]"))
	check.Equal(t, strings.Join(strings.Fields(text), ""), `[12345678901234567890,"<é\u009b\udb40\udc41"]`)
}
