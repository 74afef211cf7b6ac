package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/test/check"
	"golang.org/x/text/encoding/unicode"
)

const botToken = "7000000001:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw0"

func load(t *testing.T, home Home, text string) (*Config, error) {
	t.Helper()
	check.NoError(t, os.WriteFile(home.ConfigFile(), []byte(text), 0o600))
	return Load(home)
}

func same(got *Config, want Config) bool {
	want.document = got.document
	return reflect.DeepEqual(*got, want)
}

// savedForms is a text as various editors and shells save it.
func savedForms(t *testing.T, text string) []string {
	t.Helper()
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	check.NoError(t, err)
	return []string{text, crlf, "\uFEFF" + crlf, utf16, strings.TrimSpace(text)}
}

func TestNoFileGivesTheDefaults(t *testing.T) {
	home := Home(filepath.Join(t.TempDir(), "absent"))
	c, err := Load(home)
	if err != nil || c.URL() != "http://127.0.0.1:7420" || c.Database != home.Resolve("assent.db") ||
		c.services["telegram"]["api_url"] != "https://api.telegram.org" {
		t.Fatalf("got %+v, %v", c, err)
	}
}

func TestEveryKeyLoadsHoweverItWasSaved(t *testing.T) {
	user, home := t.TempDir(), Home(t.TempDir())
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	want := Config{
		Home: home, Listen: "0.0.0.0:80", Database: filepath.Join(string(home), "data", "gate.db"),
		Expires: 90 * time.Second, CallerGrace: time.Minute, GrantExpires: 36 * time.Hour, PendingPerAgent: 2000, Queue: true,
		Remind: 45 * time.Second, ReplyWindow: 2 * time.Hour,
		services: withTelegram("api_url", "http://127.0.0.1:8081", "token_file", filepath.Join(user, "bot.token")),
	}
	for _, text := range savedForms(t, `listen = "0.0.0.0:80" # café
database = "data/gate.db"
[defaults]
expires = "90s"
caller_grace = "1m"
grant_expires = "1d12h"
remind = "45s"
reply_window = "2h"
[limits]
pending_per_agent = 2_000
[inbox]
queue = true
[telegram]
api_url = "http://127.0.0.1:8081/"
token_file = "~/bot.token"
mode = "poll"
`) {
		if got, err := load(t, home, text); err != nil || !same(got, want) || got.URL() != "http://127.0.0.1:80" {
			t.Errorf("%q\ngave %+v, %v", text, got, err)
		}
	}
}

func TestMistakesNameTheLineAndTheFixAndNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"\nlistn = 1":                                       "line 2: listn is not a known key; the file takes listen, database, public_url, retention, [defaults]",
		"[defaults]\nexpire = 1\nx = 2":                     "line 3: defaults.x is not a known key; [defaults] takes expires, caller_grace",
		"[inbox]\nlisten = ':1'":                            "line 2: inbox.listen is not a known key; move listen to the top",
		"queue = true":                                      "line 1: queue is not a known key; move queue under [inbox]",
		"[telegramm]\nmode = 'poll'":                        "line 1: telegramm is not a known key",
		"[telegram]\ntoken = '" + botToken + "'":            "line 2: telegram.token is not a known key; put the bot token in ASSENT_",
		"[telegram]\ntoken_file = '" + botToken + "'":       "line 2: telegram.token_file has a wrong value",
		"[telegram]\ntoken_file = " + botToken:              "line 2: this is not valid TOML",
		"'" + botToken + "' = 1":                            "line 1: ",
		"telegram.api_url = 'http://x/bot" + botToken + "'": "line 1: telegram.api_url has a wrong value",
		"telegram.api_url = 'api.telegram.org'":             "line 1: telegram.api_url has a wrong value",
		"telegram = {mode = 'push'}":                        `line 1: telegram.mode has a wrong value; it takes "poll"`,
		"telegram = true":                                   "line 1: telegram is a section",
		"[[telegram]]":                                      "line 1: telegram is a section",
		"listen = 7420":                                     "line 1: listen has a wrong value; it takes a host and port",
		"listen = 'http://localhost:7420'":                  "line 1: listen has a wrong value",
		"listen = ['a']":                                    "line 1: listen has a wrong value",
		"database = 'postgres:/u:hunter2@h/db'":             "line 1: database has a wrong value",
		"database = 'host=h password=hunter2'":              "line 1: database has a wrong value",
		"database = ''":                                     "line 1: database has a wrong value",
		"database = 5":                                      "line 1: database has a wrong value",
		"[defaults]\nexpires = 600":                         "line 2: defaults.expires has a wrong value; it takes a positive duration",
		"[defaults]\nexpires = {}":                          "line 2: defaults.expires has a wrong value",
		"[defaults]\nexpires = 10m":                         "line 2: this is not valid TOML",
		"[limits]\npending_per_agent = 0":                   "line 2: limits.pending_per_agent has a wrong value",
		"[inbox]\nqueue = 'yes'":                            "line 2: inbox.queue has a wrong value; it takes true or false",
		"listen = ':1'\nlisten = ':2'":                      "keep only one",
		`database = "C:\gate\assent.db"`:                    "single quotes",
		"listen =\u00a0':1'":                                "no-break space",
		"listen = “:1”":                                     "curly quote",
		"# a\rlisten = ':1'":                                "LF or CRLF",
		"# caf\xe9":                                         "save the file as UTF-8",
		strings.Repeat("#", maxFileSize+1):                  "larger than 1 MiB",
	} {
		_, err := load(t, Home(t.TempDir()), text)
		if err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), botToken[11:]) {
			t.Errorf("%.60q\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "30d": 720 * time.Hour, "1.5d": 36 * time.Hour, "1d30m": 24*time.Hour + 30*time.Minute,
		"": 0, "0s": 0, "0d": 0, "-1d": 0, "-5m": 0, "1d-1h": 0, "d": 0, "10": 0, "1h2d": 0, "1day": 0, "200000d": 0,
	} {
		if got, ok := ParseDuration(text); got != want || ok != (want > 0) {
			t.Errorf("%q gave %v, %v; want %v", text, got, ok, want)
		}
	}
}

func TestRemindCanBeOffAndNeitherWaitTakesABadValue(t *testing.T) {
	home := Home(t.TempDir())
	check.Equal(t, check.Must(load(t, home, `defaults.remind = "off"`)).Remind < 0, true)

	bad := []string{`"0s"`, `"-1m"`, `""`, `"2"`, `"2 minutes"`, `"never"`, `"999999d"`, `120`, `0`, `false`, `["2m"]`}
	for _, value := range bad {
		_, err := load(t, home, "[defaults]\nremind = "+value)
		check.Contains(t, fmt.Sprint(err), "line 2: defaults.remind has a wrong value", `such as "2m", or "off"`)
	}
	for _, value := range append(bad, `"off"`) {
		_, err := load(t, home, "[defaults]\nreply_window = "+value)
		check.Contains(t, fmt.Sprint(err), "line 2: defaults.reply_window has a wrong value; it takes a positive duration")
	}
}

func TestBotToken(t *testing.T) {
	t.Setenv("ASSENT_TELEGRAM_TOKEN", "")
	home := Home(t.TempDir())
	c, err := load(t, home, "telegram.token_file = 'bot.token'")
	check.NoError(t, err)
	read := func(text string) (string, error) {
		check.NoError(t, os.WriteFile(home.Resolve("bot.token"), []byte(text), 0o600))
		return botTokenOf(c)
	}
	for _, text := range savedForms(t, botToken+"\n") {
		if got, err := read(text); got != botToken {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"\n": "is empty", "TOKEN=" + botToken: "more than a token", botToken[11:]: "@BotFather", "bot" + botToken: "@BotFather",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), botToken[11:]) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
	t.Setenv("ASSENT_TELEGRAM_TOKEN", botToken+"\n")
	if got, err := botTokenOf(c); got != botToken {
		t.Errorf("the environment gave %q, %v", got, err)
	}
}

func TestFindHome(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv(EnvHome, "from-env")
	for named, want := range map[string]string{"": "from-env", "named": "named"} {
		if got, err := FindHome(named); err != nil || string(got) != filepath.Join(dir, want) {
			t.Errorf("%q gave %q, %v", named, got, err)
		}
	}
}

func TestWritePrivateReplacesAndLeavesNothingElse(t *testing.T) {
	home := Home(filepath.Join(t.TempDir(), "new"))
	check.NoError(t, home.Create())
	for _, url := range []string{"http://127.0.0.1:1", "http://127.0.0.1:2"} {
		check.NoError(t, WritePrivate(home.URLFile(), url))
		if got, err := home.SavedURL(); got != url {
			t.Errorf("read back %q, %v", got, err)
		}
	}
	files, _ := os.ReadDir(string(home))
	info, err := os.Stat(home.URLFile())
	if err != nil || len(files) != 1 || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("left %v with %v, %v", files, info, err)
	}
}

func botTokenOf(c *Config) (string, error) {
	settings, err := c.ChatService(telegram.Kind())
	return settings.Tokens["token_file"], err
}

// withTelegram is the services' default sections, with two of Telegram's keys set.
func withTelegram(key, value, otherKey, otherValue string) map[string]map[string]string {
	sections := defaultServices()
	sections[telegram.Name][key], sections[telegram.Name][otherKey] = value, otherValue
	return sections
}
