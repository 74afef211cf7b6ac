package config

import (
	"os"
	"testing"

	"github.com/assent/assent/test/check"
)

func TestAMistakeInTheRulesDoesNotHideTheGate(t *testing.T) {
	for document, want := range map[string]string{
		"": "http://127.0.0.1:7420", "[[rules]]\neffect = 'alow'": "http://127.0.0.1:7420",
		"listen = ':1'\r\n  [[rules]]\r\nname = \"open":                              "http://127.0.0.1:1",
		"chat.command = [\n'a',\n]\nlisten = ':2'\n[x]":                              "http://127.0.0.1:2",
		"[tls] # ours\r\n\r\ncert_file = 'c'\r\n  key_file = 'k'\r\n [[rules]]\r\nx": "https://127.0.0.1:7420",
		"[[rules]]\nname = \"open\n[ tls ]\ncert_file = 'c'\nkey_file = 'k'":         "https://127.0.0.1:7420",
		"lisen = ':3'\n[[rules]]":                                                    "", "listen = :4\n[[rules]]": "",
	} {
		home := Home(t.TempDir())
		check.NoError(t, os.WriteFile(home.ConfigFile(), []byte(document), 0o600))
		if got, err := home.ListenURL(); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q and %v, want %q", document, got, err, want)
		}
	}
}
