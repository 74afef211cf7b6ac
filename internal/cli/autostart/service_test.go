//go:build unix

package autostart_test

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/cli/autostart"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/test/check"
)

const (
	awkwardHome = `/srv/a b/100% $HOME "q" \ <&>`
	botToken    = "7000000001:an-example-token-0123456789abcdefghij"
)

// standIn logs its calls, fails the one named in FAIL, and remembers whether launchd has the service.
const standIn = `#!/bin/sh
[ "$1" = print ] && { [ -s "$HOME/loaded" ]; exit; }
echo "$*" >> "$HOME/calls"
case "$*" in
  *"${FAIL:-nothing}"*) echo "no session bus" >&2; exit 1 ;;
  bootstrap*) echo yes > "$HOME/loaded" ;;
  bootout*) : > "$HOME/loaded" ;;
esac
`

func read(path string) string {
	text, _ := os.ReadFile(path) // an absent file is empty
	return string(text)
}

// scratch gives a test a home of its own, and a PATH that holds nothing but the stand-ins.
func scratch(t *testing.T, goos string) (s autostart.Service, home string) {
	t.Helper()
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	t.Setenv("PATH", home)
	t.Setenv("FAIL", "")
	for _, tool := range []string{"systemctl", "launchctl"} {
		check.NoError(t, os.WriteFile(filepath.Join(home, tool), []byte(standIn), 0o700))
	}
	s, err := autostart.For(goos)
	if err != nil || !strings.HasPrefix(s.Path, home) {
		t.Fatalf("the service would be at %s (%v)", s.Path, err)
	}
	return s, home
}

func TestInstallTwiceAndUninstallTwice(t *testing.T) {
	const systemdStart = "--user daemon-reload\n--user enable assent.service\n--user restart assent.service\n"
	const launchdStart, launchdStop = "enable GUI/assent.gate\nbootstrap GUI FILE\n", "bootout GUI/assent.gate\n"
	for goos, want := range map[string]string{
		"linux":  systemdStart + systemdStart + "--user disable --now assent.service\n--user daemon-reload\n",
		"darwin": launchdStart + launchdStop + launchdStart + launchdStop,
	} {
		s, home := scratch(t, goos)
		check.NoError(t, s.Install(t.Context(), "/bin/assent", "/old"))
		check.NoError(t, s.Install(t.Context(), "/bin/assent", "/new"))
		if text := read(s.Path); strings.Contains(text, "/old") || !strings.Contains(text, "/new") || s.Logs("/new") == "" {
			t.Errorf("%s: got %s", goos, text)
		}
		for _, wantRemoved := range []bool{true, false} {
			if removed, err := s.Uninstall(t.Context()); err != nil || removed != wantRemoved || read(s.Path) != "" {
				t.Errorf("%s: removed is %v (%v)", goos, removed, err)
			}
		}
		want = strings.NewReplacer("GUI", fmt.Sprint("gui/", os.Getuid()), "FILE", s.Path).Replace(want)
		if got := read(filepath.Join(home, "calls")); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", goos, got, want)
		}
	}
}

func TestPathsStayWholeInAUnit(t *testing.T) {
	s, _ := scratch(t, "linux")
	check.NoError(t, s.Install(t.Context(), "/opt/a b/5%$x/assent", awkwardHome))
	if want := `ExecStart="/opt/a b/5%%$x/assent" serve --home "/srv/a b/100%% $$HOME \"q\" \\ <&>"` + "\n"; !strings.Contains(read(s.Path), want) {
		t.Errorf("got %s", read(s.Path))
	}
}

func TestPathsStayWholeInAPropertyList(t *testing.T) {
	s, _ := scratch(t, "darwin")
	check.NoError(t, s.Install(t.Context(), "/opt/it's/assent", awkwardHome))
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	check.NoError(t, xml.Unmarshal([]byte(read(s.Path)), &plist))
	if !slices.Equal(plist.Arguments, []string{"/opt/it's/assent", "serve", "--home", awkwardHome}) {
		t.Errorf("got %q", plist.Arguments)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	s, home := scratch(t, "linux")
	want := func(err error, cause string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	_, err := autostart.For("windows")
	want(err, "assent serve")
	want(s.Install(t.Context(), "/bin/assent", "/h\nExecStartPre=/bin/false"), "control characters")
	want(s.Check("/it's/assent", "/h"), "a quote")
	if read(s.Path)+read(filepath.Join(home, "calls")) != "" {
		t.Error("a refusal changed something")
	}

	t.Setenv("FAIL", "able")
	want(s.Install(t.Context(), "/bin/assent", "/h"), "no session bus")
	_, err = s.Uninstall(t.Context())
	want(err, "may still be running")

	const theirs = "[Service]\n"
	check.NoError(t, os.WriteFile(s.Path, []byte(theirs), 0o600))
	want(s.Install(t.Context(), "/bin/assent", "/h"), "not written by this command")
	_, err = s.Uninstall(t.Context())
	if want(err, "not written by this command"); read(s.Path) != theirs {
		t.Error("a person's own unit was changed")
	}

	check.NoError(t, os.Remove(filepath.Join(home, "systemctl")))
	want(s.Check("/bin/assent", "/h"), "no systemctl")
}

func homeWith(t *testing.T, text string) *config.Config {
	t.Helper()
	home := config.Home(t.TempDir())
	check.NoError(t, os.WriteFile(home.ConfigFile(), []byte(text), 0o600))
	c, err := config.Load(home)
	check.NoError(t, err)
	return c
}

func TestTheBotTokenMovesToAPrivateFile(t *testing.T) {
	const line = `token_file = "telegram.token"`
	for text, want := range map[string]string{
		"":                                      "[telegram]\n" + line + "\n",
		"# mine\n[inbox]\nqueue = true":         "# mine\n[inbox]\nqueue = true\n\n[telegram]\n" + line + "\n",
		"[telegram] # bot\r\nmode = 'poll'\r\n": "[telegram] # bot\r\n" + line + "\r\nmode = 'poll'\r\n",
		"\uFEFFtelegram.mode = 'poll'\n":        "telegram." + line + "\ntelegram.mode = 'poll'\n",
	} {
		c := homeWith(t, text)
		for _, token := range []string{botToken, botToken + "2"} { // a second install replaces the token
			t.Setenv("ASSENT_TELEGRAM_TOKEN", token)
			file, err := keepToken(c)
			check.NoError(t, err)
			t.Setenv("ASSENT_TELEGRAM_TOKEN", "")
			c, err = config.Load(c.Home)
			check.NoError(t, err)
			settings, err := c.ChatService(telegram.Kind())
			saved := settings.Tokens["token_file"]
			check.NoError(t, err)
			if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 || saved != token || read(c.Home.ConfigFile()) != want {
				t.Errorf("%q: got %q (%v)", text, read(c.Home.ConfigFile()), err)
			}
		}
	}
}

func TestAPersonsOwnTokenFileIsNeverOverwritten(t *testing.T) {
	c := homeWith(t, "telegram.token_file = 'mine'")
	check.NoError(t, os.WriteFile(c.ChatSettings(telegram.Kind()).Values["token_file"], []byte(botToken), 0o600))
	for token, conflict := range map[string]bool{"": false, botToken: false, botToken + "2": true} {
		t.Setenv("ASSENT_TELEGRAM_TOKEN", token)
		file, err := keepToken(c)
		if (err != nil) != conflict || (file == c.ChatSettings(telegram.Kind()).Values["token_file"]) == conflict || read(c.ChatSettings(telegram.Kind()).Values["token_file"]) != botToken || strings.Contains(fmt.Sprint(err), botToken) {
			t.Errorf("got %q and %v", file, err)
		}
	}
}

func TestAnInlineTableIsLeftToItsAuthor(t *testing.T) {
	const text = "telegram = {mode = 'poll'}\n"
	c := homeWith(t, text)
	t.Setenv("ASSENT_TELEGRAM_TOKEN", botToken)
	if _, err := keepToken(c); err == nil || !strings.Contains(err.Error(), "set telegram.token_file") || read(c.Home.ConfigFile()) != text {
		t.Errorf("got %v", err)
	}
}

func keepToken(c *config.Config) (file string, err error) {
	files, err := autostart.KeepTokens(c)
	return strings.Join(files, " "), err
}
