package autostart

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/assent/assent/internal/agent/hook/userfile"
	"github.com/assent/assent/internal/config"
)

const tokenFileName = "telegram.token"

// KeepBotToken makes the bot token reachable without the environment, which a service does not
// inherit. It returns the file that holds the token, or "" if there is none.
func KeepBotToken(c *config.Config) (file string, err error) {
	token, err := c.BotToken()
	if err != nil || token == "" {
		return "", err
	}
	own := c.Home.Resolve(tokenFileName)
	if theirs := c.TelegramTokenFile; theirs != "" && theirs != own {
		if saved, err := config.ReadTokenFile(theirs); err != nil || saved != token {
			return "", fmt.Errorf("the service would read the bot token from %s, which does not hold the one in %s; correct the file, or unset the variable",
				theirs, config.EnvBotToken)
		}
		return theirs, nil
	}
	if err := config.WritePrivate(own, token); err != nil || c.TelegramTokenFile == own {
		return own, err
	}
	return own, nameTokenFile(c.Home.ConfigFile())
}

// nameTokenFile adds one key to assent.toml. TOML has several ways to write a table, so each place
// is tried until the result reads back right.
func nameTokenFile(path string) error {
	data, err := userfile.Read(path)
	if err != nil {
		return err
	}
	text, newline := string(data), "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	line := fmt.Sprintf("token_file = %q%s", tokenFileName, newline)
	var attempts []string
	if header := regexp.MustCompile(`(?m)^[ \t]*\[[ \t]*telegram[ \t]*\].*\n`).FindStringIndex(text); header != nil {
		attempts = append(attempts, text[:header[1]]+line+text[header[1]:])
	}
	attempts = append(attempts, strings.TrimLeft(text+newline, "\r\n")+"[telegram]"+newline+line, "telegram."+line+text)
	for _, attempt := range attempts {
		var read struct {
			Telegram struct {
				TokenFile string `toml:"token_file"`
			} `toml:"telegram"`
		}
		if toml.Unmarshal([]byte(attempt), &read) == nil && read.Telegram.TokenFile == tokenFileName {
			return userfile.Replace(path, []byte(attempt))
		}
	}
	return fmt.Errorf("%s was left as it is; set telegram.token_file = %q in it, and try again", path, tokenFileName)
}
